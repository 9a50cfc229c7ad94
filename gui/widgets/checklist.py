"""A searchable list of names with check boxes and case counts."""

from collections.abc import Callable, Iterable, Sequence

import pandas as pd
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from engine.formatting import format_count
from gui.jobs import JobRunner
from gui.widgets.inputs import make_button, make_search_box, with_name
from gui.widgets.layouts import make_column, make_row
from gui.widgets.text import escape_tooltip, make_label

_MAX_LISTED_NAMES = 300


def make_zero_counts(names: Sequence[str]) -> pd.Series[int]:
    return pd.Series(0, pd.Index(list(names), dtype="str"))


def to_check_state(is_checked: bool) -> Qt.CheckState:
    return Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked


class Checklist(QWidget):
    """Lists the ``_MAX_LISTED_NAMES`` most frequent names that match the search text."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._checked: dict[str, None] = {}
        self._counts = self._matching = make_zero_counts(())
        self.jobs = JobRunner(self)
        self.search, self._status = make_search_box(f"Search {name}"), make_label(role="caption")
        self.list = with_name(QListWidget(), name)
        self.list.setMinimumHeight(130)
        self.list.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._all_button = make_button(
            "All", lambda: self.set_checked([*self._checked, *self._matching.index]), "quiet"
        )
        none_button = make_button("None", lambda: self.set_checked(()), "quiet")
        top_row = make_row(self.search, self._all_button, none_button, spacing=2)
        self.setLayout(make_column(top_row, self.list, self._status, spacing=4))
        self.search.textChanged.connect(self._apply_search)
        # The whole row toggles its box, so the items are not user-checkable and Space is handled here.
        self.list.itemPressed.connect(self._toggle_current)
        shortcut = QShortcut(QKeySequence("Space"), self.list, self._toggle_current)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def checked_names(self) -> tuple[str, ...]:
        return tuple(self._checked)

    def load_names(self, count: Callable[[], pd.Series[int]], checked_names: Sequence[str] = ()) -> None:
        """``count`` returns the case count of each name. It runs in a worker thread."""
        self._checked = dict.fromkeys(checked_names)
        self.list.clear()
        self._status.setText("Counting…")

        def count_names(_: object) -> pd.Series[int]:
            counts = count()
            known = set(counts.index[counts.index.isin(checked_names)])
            return pd.concat(
                [make_zero_counts([name for name in checked_names if name not in known]), counts]
            )

        self.jobs.cancel_jobs()
        self.jobs.start_job("count", count_names, self._set_counts)

    def set_checked(self, names: Iterable[str]) -> None:
        self._checked = dict.fromkeys(names)
        self._show_check_states()
        self.changed.emit()

    def _set_counts(self, counts: pd.Series[int]) -> None:
        self._counts = counts
        self._apply_search()

    def _apply_search(self) -> None:
        counts, query = self._counts, self.search.text().strip()

        def filter_names(_: object) -> pd.Series[int]:
            return counts[counts.index.str.contains(query, case=False, regex=False)] if query else counts

        self.jobs.start_job("search", filter_names, self._show_names)

    def _show_names(self, matching: pd.Series[int]) -> None:
        self._matching = matching
        self.list.clear()
        for name, case_count in matching.head(_MAX_LISTED_NAMES).items():
            item = QListWidgetItem(f"{name or '(blank)'}   ·   {format_count(case_count)}", self.list)
            item.setFlags(Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable)
            item.setToolTip(escape_tooltip(str(name)))
        self._all_button.setEnabled(len(matching) <= _MAX_LISTED_NAMES)
        self._show_check_states()

    def _toggle_current(self) -> None:
        if self.list.currentRow() >= 0:
            name = self._matching.index[self.list.currentRow()]
            others = [other for other in self._checked if other != name]
            self.set_checked(others if name in self._checked else [*others, name])

    def _show_check_states(self) -> None:
        for row, name in enumerate(self._matching.index[: self.list.count()]):
            self.list.item(row).setCheckState(to_check_state(name in self._checked))
        hidden_count = len(self._matching) - self.list.count()
        hint = f" Search to reach the {hidden_count:,} that are not listed." if hidden_count else ""
        self._status.setText(f"{len(self._checked):,} of {len(self._counts):,} ticked.{hint}")
