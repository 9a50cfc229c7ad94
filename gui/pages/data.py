"""The Data page: the row reconciliation, the data checks and the import settings."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.log.data_checks import DataCheck, check_data
from engine.log.options import LIFECYCLES, ROLE_NAMES, ROLES, as_name_tuple
from engine.log.source import Source
from gui.commands.reread import change_import_settings, reread_log
from gui.pages.base import Page
from gui.pages.period_panel import PeriodPanel
from gui.session import Session
from gui.widgets.inputs import make_button
from gui.widgets.layouts import GAP, LayoutItem, ScrollArea, make_column, make_container, make_form, make_row
from gui.widgets.panels import Banner, Card, make_page_layout, make_separator
from gui.widgets.table_model import TableColumn
from gui.widgets.table_view import TableView
from gui.widgets.text import ElidedLabel, escape_mnemonics, make_label

_REJECTED_ROW_COLUMNS = (
    TableColumn("row", "Row", 84, is_numeric=True),
    TableColumn("reason", "Reason", 0),
    TableColumn("column", "Column", 120),
    TableColumn("value", "Value", 100),
)


class DataPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._is_current = False
        """Whether the page shows ``session.log``."""
        self.figures = {name: make_label("", "figure") for name in ("Rows read", "Used", "Set aside")}
        self._reasons = make_label("", "muted", wrap=True)
        self.rejected_rows = TableView(
            "Rows set aside", _REJECTED_ROW_COLUMNS, "Every row of the file was used."
        )
        self.checks, self._settings = ScrollArea(QWidget()), ScrollArea(QWidget())
        read, used, rejected = (
            make_column(make_label(name, "muted"), figure, spacing=0) for name, figure in self.figures.items()
        )
        equals, plus = (make_column(None, make_label(sign, "figure")) for sign in "=+")
        equation = make_row(read, equals, used, plus, rejected, None, spacing=20)
        rows_card = Card(equation, self._reasons, (self.rejected_rows, 1), title="Rows")
        checks_card = Card(self.checks, title="Data check")
        settings_card = Card(self._settings, title="How the file was read")
        period_card = Card(PeriodPanel(session), title="The extract’s period")
        right_column = make_column(period_card, (settings_card, 1), spacing=GAP)
        cards = make_row((rows_card, 7), (checks_card, 5), (right_column, 5), spacing=GAP)
        change_settings = partial(change_import_settings, session, self)
        button = self.change_button = make_button("Change import settings", change_settings, icon="settings")
        self.setLayout(
            make_page_layout("Data", "What was read from the file, and what was not.", cards, button)
        )

    def refresh_view(self) -> None:
        if self._is_current or (log := self.session.log) is None or (source := log.source) is None:
            return
        self._is_current = True
        counts = (source.rows_read, source.rows_used, len(source.set_aside))
        for figure, count in zip(self.figures.values(), counts, strict=True):
            figure.setText(f"{count:,}")
        self._reasons.setText(
            "\n".join(f"{text}: {count:,}" for text, count in source.rejection_counts.items())
        )
        self._reasons.setVisible(bool(source.rejection_counts))
        self.rejected_rows.frame_model.set_frame(source.set_aside)
        self._settings.set_content(_make_source_form(source))
        self.checks.set_content(make_container(make_label("Checking…", "muted"), None))
        self.jobs.start_job("check", partial(check_data, log), self._show_checks)

    def release_log(self) -> None:
        self._is_current = False
        self.rejected_rows.frame_model.clear_rows()

    def _show_checks(self, checks: tuple[DataCheck, ...]) -> None:
        items: list[LayoutItem] = []
        for check in checks:
            texts = (
                make_label(check.title, "strong", wrap=True),
                make_label(check.detail, "muted", wrap=True),
            )
            items += [make_separator(), make_column(*texts, spacing=4)]
            if fix := check.suggested_fix:
                apply_fix = partial(reread_log, self.session, self, fix.changes)
                items.append(make_row(make_button(escape_mnemonics(fix.label), apply_fix), None))
        items = items[1:] or [Banner("The checks found nothing that could cause false findings.", "good")]
        self.checks.set_content(make_container(*items, None))


def _make_source_form(source: Source) -> QWidget:
    options, form = source.options, make_form(3)
    values: dict[str, str | None] = {"File": source.path.name, "Folder": str(source.path.parent)}
    values |= {"In archive": options.member, "Sheet": options.sheet}
    values |= {ROLE_NAMES[role]: " + ".join(as_name_tuple(getattr(options, role))) for role in ROLES}
    values |= {
        "A step counts": options.lifecycle_column and LIFECYCLES[options.lifecycle],
        "Time zone": source.zone_description[:1].upper() + source.zone_description[1:],
        "Left out": ", ".join(options.ignore),
        "Merged": "Activity names that differ in letter case or spacing" if options.merge_names else "",
        "SHA-256": source.sha256,
    }
    for name, value in values.items():
        if value:
            is_phrase = name in ("A step counts", "Time zone", "Merged")
            form.addRow(
                make_label(name, "muted"), make_label(value, wrap=True) if is_phrase else ElidedLabel(value)
            )
    return make_container(*(make_label(note, wrap=True) for note in source.notes), form, None, spacing=6)
