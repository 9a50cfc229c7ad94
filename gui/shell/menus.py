"""The menu bar and the window-wide shortcuts."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QUndoGroup
from PySide6.QtWidgets import QMainWindow, QMenu

from engine.version import NAME
from gui import theme
from gui.dialogs.about import AboutDialog
from gui.dialogs.base import open_dialog
from gui.dialogs.guide import GuideWindow
from gui.jobs import Callback
from gui.settings import get_recent_files
from gui.shell.start_screen import StartScreen
from gui.widgets.text import escape_mnemonics
from resources import SAMPLE_LOG

if TYPE_CHECKING:
    from gui.shell.workspace import Workspace

type Command = Callable[[Workspace], object]
Key = QKeySequence.StandardKey


class Menus:
    """The menus exist before the workspace does, so its commands go through ``dispatch``."""

    def __init__(
        self, window: QMainWindow, dispatch: Callable[[Command], None], start: StartScreen, stop: Callback
    ) -> None:
        self._window, self._dispatch, self._start_screen = window, dispatch, start
        self._log_actions: list[QAction] = []
        self._audit_actions: list[QAction] = []
        self.undo_group = QUndoGroup(window)
        titles = ("&File", "&Edit", "&View", "&Detection", "&Help")
        file_menu, edit_menu, self._view_menu, run_menu, help_menu = map(window.menuBar().addMenu, titles)
        self._fill_file_menu(file_menu)
        self._fill_edit_menu(edit_menu)
        _fill_theme_menu(self._view_menu.addMenu("&Theme"))
        self._log_actions += [
            self._add_command(run_menu, "&Settings…", lambda w: w.method_bar.edit_settings(), "Ctrl+,"),
            self._add_command(run_menu, "&Run again", lambda w: w.session.start_audit(), "F5"),
            _add_action(run_menu, "S&top", stop, "Ctrl+."),
        ]
        _add_action(help_menu, "&User guide", self._show_guide, "F1")
        about = _add_action(help_menu, f"&About {NAME}", lambda: open_dialog(AboutDialog(window), True))
        about.setMenuRole(QAction.MenuRole.AboutRole)
        self.enable_actions(False, False)

    def enable_actions(self, has_log: bool, has_audit: bool) -> None:
        for action in self._log_actions:
            action.setEnabled(has_log)
        for action in self._audit_actions:
            action.setEnabled(has_audit)

    def add_pages(self, page_actions: list[QAction]) -> None:
        theme_action = self._view_menu.actions()[0]
        self._view_menu.insertActions(theme_action, page_actions)
        self._view_menu.insertSeparator(theme_action)
        self._log_actions += page_actions

    def _fill_file_menu(self, menu: QMenu) -> None:
        add_command = partial(self._add_command, menu)
        _add_action(menu, "&Open…", self._start_screen.ask_for_file, Key.Open)
        recent_menu = menu.addMenu("Open &recent")
        recent_menu.aboutToShow.connect(partial(self._fill_recent_menu, recent_menu))
        add_command("Open the sa&mple (made up)", lambda w: w.projects.open_file(SAMPLE_LOG))
        self._log_actions.append(add_command("&Close", lambda w: w.close_log(), "Ctrl+W"))
        menu.addSeparator()
        self._log_actions += [
            add_command("&Save project", lambda w: w.projects.save_project(), Key.Save),
            add_command("Save project &as…", lambda w: w.projects.save_as(), "Ctrl+Shift+S"),
            add_command("Use a &newer extract…", lambda w: w.projects.ask_for_extract()),
        ]
        menu.addSeparator()
        self._audit_actions.append(
            add_command("&Export findings…", lambda w: w.exports.ask_and_export(), "Ctrl+E")
        )
        add_command("&Verify a workbook…", lambda w: w.exports.ask_and_verify())
        menu.addSeparator()
        _add_action(menu, "E&xit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_edit_menu(self, menu: QMenu) -> None:
        undo, redo = (
            self.undo_group.createUndoAction(menu, "&Undo"),
            self.undo_group.createRedoAction(menu, "&Redo"),
        )
        undo.setShortcuts(Key.Undo)
        redo_keys = {key.toString() for key in QKeySequence.keyBindings(Key.Redo)} | {"Ctrl+Y"}
        redo.setShortcuts([QKeySequence(key) for key in sorted(redo_keys)])
        menu.addActions([undo, redo])
        menu.addSeparator()
        self._audit_actions.append(self._add_command(menu, "&Find", lambda w: w.focus_search(), Key.Find))

    def _fill_recent_menu(self, menu: QMenu) -> None:
        menu.clear()
        paths, open_file = get_recent_files(), self._start_screen.file_requested.emit
        for path in paths:
            _add_action(menu, escape_mnemonics(str(path)), partial(open_file, path))
        menu.addSeparator()
        _add_action(menu, "Clear this list", self._start_screen.clear_recent).setEnabled(bool(paths))

    def _add_command(self, menu: QMenu, text: str, command: Command, keys: Key | str = "") -> QAction:
        return _add_action(menu, text, partial(self._dispatch, command), keys)

    def _show_guide(self) -> None:
        guide = self._window.findChild(GuideWindow) or GuideWindow(self._window)
        guide.show()
        guide.raise_()
        guide.activateWindow()


def _fill_theme_menu(menu: QMenu) -> None:
    group = QActionGroup(menu)
    for mode, text in zip(theme.MODES, ("As the &system", "&Light", "&Dark"), strict=True):
        action = group.addAction(_add_action(menu, text, partial(theme.set_mode, mode)))
        action.setCheckable(True)
        action.setChecked(mode == theme.get_mode())


def _add_action(menu: QMenu, text: str, callback: Callback, keys: Key | str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcut(QKeySequence(keys))
    # Otherwise macOS moves actions to its application menu by matching their text.
    action.setMenuRole(QAction.MenuRole.NoRole)
    action.triggered.connect(lambda: callback())
    return action
