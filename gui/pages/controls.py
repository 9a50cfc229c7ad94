"""The Controls page: the auditor's tests with their results, and suggestions for more."""

from collections.abc import Sequence
from copy import replace
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QAbstractButton

from engine.audit import control_sets
from engine.audit.control_results import ControlResult
from engine.audit.controls import Control
from engine.audit.run import get_censoring
from engine.audit.suggestions import suggest_controls
from engine.errors import TraceAuditError
from engine.log.event_log import EventLog
from gui.dialogs.base import open_dialog
from gui.dialogs.control_editor import ControlEditor, get_result_tone
from gui.dialogs.errors import show_error
from gui.dialogs.files import ask_open_path, ask_save_path
from gui.pages.base import Page
from gui.session import Session
from gui.widgets.entry_list import EntryList, ListEntry
from gui.widgets.inputs import make_button, make_tool_button
from gui.widgets.layouts import GAP, ScrollArea, make_row
from gui.widgets.panels import Card, make_page_layout
from gui.widgets.text import make_label

_NAME_FILTER = f"Control sets (*{control_sets.SUFFIX})"

_NO_CONTROLS_TEXT = (
    "There are none yet. A violation that is common never looks unusual, so test the rules that you "
    "know: an approval before every payment, say, or two people for ordering and approving."
)
_SUGGESTIONS_TEXT = "Rules that these cases nearly always obey. They show habit; you know which are policy."


class ControlsPage(Page):
    def __init__(self, session: Session) -> None:
        super().__init__(session, session.plan_changed, session.run_changed)
        self._suggestion_key: tuple[EventLog, bool] | None = None
        self._suggestion_results: tuple[ControlResult, ...] = ()
        self._offered: list[Control] = []
        self.controls = EntryList(self._make_row_buttons, _NO_CONTROLS_TEXT)
        self.suggestions = EntryList(self._make_suggestion_buttons)
        self._save_button = make_button("&Save set…", self._ask_to_save, icon="save")
        ask_to_load = partial(ask_open_path, self, "Load a control set", _NAME_FILTER, Path(), self.load_set)
        load_button = make_button("&Load set…", ask_to_load, icon="open")
        add_button = make_button("&Add control", self.add_control, "primary", "add")
        controls_card = Card((ScrollArea(self.controls), 1), title="Your control tests")
        explanation = make_label(_SUGGESTIONS_TEXT, "muted", wrap=True)
        suggestions_card = Card(explanation, (ScrollArea(self.suggestions), 1), title="Suggestions")
        cards = make_row((controls_card, 3), (suggestions_card, 2), spacing=GAP)
        detail = "Test known rules on every case in scope. Breaches appear among the findings."
        self.setLayout(
            make_page_layout("Controls", detail, cards, load_button, self._save_button, add_button)
        )

    def _make_suggestion_buttons(self, index: int) -> dict[str, QAbstractButton]:
        return {"add": make_button("Add", lambda: self.append_controls([self._offered[index]]), "quiet")}

    def _make_row_buttons(self, index: int) -> dict[str, QAbstractButton]:
        return {
            "undecided": make_button("Undecided", partial(self._list_cases, index, undecided=True), "quiet"),
            "breaches": make_button("Breaches", partial(self._list_cases, index, undecided=False), "quiet"),
            "edit": make_tool_button("edit", "Change this control", partial(self.edit_control, index)),
            "remove": make_tool_button("remove", "Remove this control", partial(self.remove_control, index)),
        }

    def refresh_view(self) -> None:
        self._save_button.setEnabled(bool(self._plan_controls))
        results = list(map(self._get_result, self._plan_controls))
        pending_text = (
            "Testing…" if self.session.is_running else "Not tested. The audit has not been run with it."
        )
        entries = []
        for control, result in zip(self._plan_controls, results, strict=True):
            detail, tone = (result.summary, get_result_tone(result)) if result else (pending_text, "waiting")
            entries.append(ListEntry(control.description, detail, tone))
        self.controls.show_entries(entries)
        for row, result in zip(self.controls.rows, results, strict=True):
            row.buttons["breaches"].setVisible(result is not None and len(result.breaches) > 0)
            row.buttons["undecided"].setVisible(result is not None and len(result.undecided) > 0)
        self._update_suggestions()

    def append_controls(self, controls: Sequence[Control]) -> None:
        self._replace_control(len(self._plan_controls), "Add control" + "s" * (len(controls) > 1), *controls)

    def add_control(self) -> ControlEditor:
        editor = self._open_editor(None)
        editor.saved.connect(lambda control: self.append_controls([control]))
        return editor

    def edit_control(self, index: int) -> ControlEditor:
        editor = self._open_editor(self._plan_controls[index])
        editor.saved.connect(partial(self._replace_control, index, "Change control"))
        return editor

    def remove_control(self, index: int) -> None:
        self._replace_control(index, "Remove control")

    def load_set(self, path: Path) -> None:
        """Append the controls that are stored in ``path``."""
        try:
            self.append_controls(control_sets.load_controls(path))
        except TraceAuditError as error:
            show_error(error, self)

    def save_set(self, path: Path) -> None:
        try:
            control_sets.save_controls(self._plan_controls, path)
        except TraceAuditError as error:
            show_error(error, self)

    @property
    def _plan_controls(self) -> tuple[Control, ...]:
        return self.session.plan.controls

    def _replace_control(self, index: int, text: str, *new: Control) -> None:
        controls = dict.fromkeys((*self._plan_controls[:index], *new, *self._plan_controls[index + 1 :]))
        self.session.set_plan(replace(self.session.plan, controls=tuple(controls)), text)

    def _get_result(self, control: Control) -> ControlResult | None:
        """Return the result of ``control``, unless the audit is of another scope."""
        audit = self.session.audit
        results = audit.controls if audit and audit.plan.scope == self.session.plan.scope else ()
        return next((result for result in results if result.control == control), None)

    def _list_cases(self, index: int, undecided: bool) -> None:
        if result := self._get_result(self._plan_controls[index]):
            title = f"{'Undecided' if undecided else 'In breach'}: {result.description}"
            self.session.show_cases(title, result.undecided if undecided else result.breaches)

    def _open_editor(self, old: Control | None) -> ControlEditor:
        audit, log = self.session.audit, self.session.log
        assert log is not None
        cases, censoring = (audit.result.log, get_censoring(audit.result)) if audit else (log, None)
        return open_dialog(ControlEditor(self, cases, censoring, old))

    def _update_suggestions(self) -> None:
        audit = self.session.audit
        key = (audit.result.log, audit.result.options.spare_incomplete) if audit else None
        if key != self._suggestion_key:
            self.jobs.cancel_jobs()
            self._suggestion_key, self._suggestion_results = key, ()
            if audit:
                task = partial(suggest_controls, audit.result.log, get_censoring(audit.result))
                self.jobs.start_job("suggest", task, self._set_suggestions)
        existing = {replace(control, name="") for control in self._plan_controls}
        results = [result for result in self._suggestion_results if result.control not in existing]
        self._offered = [result.control for result in results]
        self.suggestions.show_entries(
            [ListEntry(item.description, item.summary, "suggested") for item in results]
        )
        empty_text = "There is nothing more to suggest." if audit else "They appear once the audit has run."
        self.suggestions.empty_label.setText("Looking…" if self.jobs.is_running() else empty_text)

    def _set_suggestions(self, suggested: tuple[ControlResult, ...]) -> None:
        self._suggestion_results = suggested
        self.invalidate_view()

    def _ask_to_save(self) -> None:
        suffixes, default = {_NAME_FILTER: control_sets.SUFFIX}, Path(f"Controls{control_sets.SUFFIX}")
        ask_save_path(self, "Save the control set", suffixes, default, lambda path, _: self.save_set(path))
