"""Non-blocking dialogs that ask for a file to open or to save."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from gui.dialogs.base import open_dialog
from gui.dialogs.messages import ask_choice

ALL_FILES = "All files (*)"


def _resolve_path(path: Path) -> str:
    """Resolve a relative ``path`` against the user's documents directory."""
    return str(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation) / path)


def ask_open_path(
    parent: QWidget, title: str, name_filter: str, default: Path, on_selected: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(parent, title, _resolve_path(default), name_filter)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    dialog.accepted.connect(lambda: on_selected(Path(dialog.selectedFiles()[0])))
    open_dialog(dialog, outlives_log=True)


def ask_save_path(
    parent: QWidget,
    title: str,
    suffixes: Mapping[str, str],
    default: Path,
    on_selected: Callable[[Path, str], object],
) -> None:
    """Call ``on_selected(path, name_filter)``. ``suffixes`` maps each name filter to its suffix.

    ``path`` always ends in one of ``suffixes``, so that no other type of file can be overwritten.
    """
    dialog = QFileDialog(parent, title, _resolve_path(default), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)

    def on_accepted() -> None:
        typed_path = path = Path(dialog.selectedFiles()[0])
        name_filter = dialog.selectedNameFilter()
        suffix = suffixes.get(name_filter, default.suffix)
        if path.suffix.lower() not in suffixes.values():
            path = path.with_name(path.name + suffix)
        elif path.name == default.name:
            # Not every platform's dialog updates the default name when the filter changes.
            path = path.with_suffix(suffix)
        save = partial(on_selected, path, name_filter)
        # The dialog has confirmed overwriting typed_path only.
        if path != typed_path and path.exists():
            ask_choice(
                parent, "Replace the file?", f"{path.name} is already in this folder.", {"Replace": save}
            )
        else:
            save()

    dialog.accepted.connect(on_accepted)
    open_dialog(dialog)
