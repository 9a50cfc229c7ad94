"""The dialog that edits the ``DetectOptions``."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QSpinBox, QTreeWidget, QTreeWidgetItem, QWidget

from engine.detection.case_scores import MAX_SEGMENTS
from engine.detection.methods import METHODS
from engine.detection.options import DetectOptions
from engine.detection.scorers.attributes.selection import select_attributes
from engine.log.event_log import EventLog
from gui.dialogs.base import Dialog
from gui.jobs import JobRunner
from gui.session import Session
from gui.widgets.checklist import to_check_state
from gui.widgets.inputs import ComboBox, make_button, with_name
from gui.widgets.layouts import GAP, make_column, make_form, make_row
from gui.widgets.text import escape_tooltip, make_label

_MAX_SPIN_VALUE = 2**31 - 1


def describe_options(options: DetectOptions) -> str:
    """Return the settings that the selected method uses, on one line."""
    phrases = {
        "sample_share": f"sample of {options.sample_share * 100:g}%",
        "cost_limit": f"cost above {options.cost_limit}",
        "frequent_share": f"frequent from {options.frequent_share * 100:g}%",
        "seed": f"seed {options.seed}",
    }
    return ", ".join(
        text for name, text in phrases.items() if name in METHODS[options.method].settings
    ).capitalize()


class AttributeSelector(QWidget):
    """Lists the columns that a method can score, each with its exclusion reason if it has one."""

    def __init__(self, log: EventLog, names: tuple[str, ...] | None) -> None:
        super().__init__()
        self._initial_names = names
        self._items: dict[str, QTreeWidgetItem] = {}
        self._usable_names: list[str] = []
        self.automatic = QCheckBox("Choose the columns for me")
        self.automatic.setChecked(names is None)
        self.automatic.toggled.connect(lambda is_on: self._set_checked(self._usable_names) if is_on else None)
        self.list = with_name(QTreeWidget(), "Columns")
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["Column", "Suitable?"])
        self.list.setColumnWidth(0, 190)
        self.list.setMinimumHeight(190)
        self.list.itemChanged.connect(lambda: self.automatic.setChecked(False))
        self._note = make_label("Looking through the columns…", "muted")
        header = make_row(make_label("Columns to judge", "heading"), None, self.automatic)
        self.setLayout(make_column(header, self.list, self._note))
        JobRunner(self).start_job("select", partial(select_attributes, log), self._show_columns)

    def get_selected_names(self) -> tuple[str, ...] | None:
        if self.automatic.isChecked():
            return None
        names = (name for name, item in self._items.items() if item.checkState(0) == Qt.CheckState.Checked)
        return tuple(names) if self._items else self._initial_names

    def _show_columns(self, exclusion_reasons: dict[str, str]) -> None:
        for name, reason in sorted(exclusion_reasons.items(), key=lambda pair: bool(pair[1])):
            item = self._items[name] = QTreeWidgetItem([name, f"No. {reason}" if reason else "Yes"])
            for column in (0, 1):
                item.setToolTip(column, escape_tooltip(item.text(column)))
            self.list.addTopLevelItem(item)
        self._usable_names = [name for name, reason in exclusion_reasons.items() if not reason]
        self._set_checked(self._usable_names if self.automatic.isChecked() else self._initial_names or ())
        self._note.setText(
            "The order of steps is always judged." if self._items else "This log has no other columns."
        )

    def _set_checked(self, names: Sequence[str]) -> None:
        with QSignalBlocker(self.list):
            for name, item in self._items.items():
                item.setCheckState(0, to_check_state(name in names))


def list_segment_options(log: EventLog) -> dict[str | None, str]:
    """Return the label of each value of ``DetectOptions.segment`` that ``log`` supports."""
    names = (name for name, column in log.attributes.items() if 0 < len(column.categories) <= MAX_SEGMENTS)
    return {None: "Compare all cases together", **{name: f"Compare within each {name}" for name in names}}


class DetectionDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget | None = None) -> None:
        super().__init__(parent, "Detection settings", 680)
        self._session, options = session, session.plan.detection
        assert session.log is not None
        self.method = ComboBox("Method", {name: name.title() for name in METHODS})
        self._description = make_label(role="muted", wrap=True)
        self.spin_boxes = {
            "sample_share": QSpinBox(minimum=1, maximum=100, suffix="% of cases"),
            "cost_limit": QSpinBox(minimum=0, maximum=9999),
            "frequent_share": QSpinBox(minimum=1, maximum=100, suffix="% of cases"),
            "seed": QSpinBox(minimum=0, maximum=_MAX_SPIN_VALUE),
        }
        self.spin_boxes["seed"].setToolTip("The same seed gives the same findings.")
        self._form = make_form()
        self._form.addRow("&Method", self.method)
        self._form.addRow("", self._description)
        titles = ("Sample si&ze", "Flag a &cost above", "&Never flag a variant with", "&Seed")
        for title, box in zip(titles, self.spin_boxes.values(), strict=True):
            box.setMaximumWidth(160)
            self._form.addRow(title, box)
        self.segment = ComboBox("Segments", list_segment_options(session.log))
        self._form.addRow("Se&gments", self.segment)
        scoped_log = session.audit.result.log if session.audit else session.log
        self.attributes = AttributeSelector(scoped_log, options.attributes)
        self.spare = QCheckBox("Do not flag a case for steps that fall &outside the extract’s period")
        self.spare.setEnabled(session.log.timestamps is not None)
        content = make_column(self._form, self.spare, (self.attributes, 100), None, spacing=GAP)
        reset_button = make_button("Restore defaults", self._restore_defaults, "quiet")
        buttons = (reset_button, None, make_button("Cancel", self.reject))
        self.set_content(content, make_button("Apply", self.accept, "primary"), *buttons)
        self.method.currentIndexChanged.connect(self._show_method)
        self._show_options(options)

    def accept(self) -> None:
        self._session.set_detection(
            "Change the detection settings",
            merge=False,
            method=self.method.current_value,
            attributes=self.attributes.get_selected_names(),
            segment=self.segment.current_value,
            spare_incomplete=self.spare.isChecked(),
            **{
                name: box.value() / 100 if box.suffix() else box.value()
                for name, box in self.spin_boxes.items()
            },
        )
        super().accept()

    def _restore_defaults(self) -> None:
        self._show_options(DetectOptions())
        self.attributes.automatic.setChecked(True)

    def _show_options(self, options: DetectOptions) -> None:
        self.method.select_value(options.method)
        for name, box in self.spin_boxes.items():
            box.setValue(min(round(getattr(options, name) * (100 if box.suffix() else 1)), _MAX_SPIN_VALUE))
        self.segment.select_value(options.segment, f"Compare within each {options.segment}")
        self.spare.setChecked(options.spare_incomplete)
        self._show_method()

    def _show_method(self) -> None:
        method = METHODS[self.method.current_value]
        self._description.setText(method.description)
        for name, box in self.spin_boxes.items():
            self._form.setRowVisible(box, name in method.settings)
        self.attributes.setVisible("attributes" in method.settings)
        self.fit_height()
