"""Per-user settings that persist between runs."""

import os
from pathlib import Path

from PySide6.QtCore import QSettings, QStandardPaths

from engine.version import NAME

_MAX_RECENT_FILES = 8


def get_data_directory() -> Path:
    """Return the directory for settings, recovery files and the error log. It may not exist yet."""
    if override := os.environ.get("TRACEAUDIT_HOME"):
        return Path(override)
    return Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)) / NAME


def get_settings() -> QSettings:
    return QSettings(str(get_data_directory() / "settings.ini"), QSettings.Format.IniFormat)


def get_recent_files() -> list[Path]:
    """Return the most recently opened logs and projects, newest first."""
    store = get_settings()
    names = (store.value(f"recent/{index}") for index in range(_MAX_RECENT_FILES))
    return [Path(str(name)) for name in names if name]


def set_recent_files(paths: list[Path]) -> None:
    store = get_settings()
    store.remove("recent")
    for index, path in enumerate(list(dict.fromkeys(paths))[:_MAX_RECENT_FILES]):
        store.setValue(f"recent/{index}", str(path))


def add_recent_file(path: Path) -> None:
    set_recent_files([path.absolute(), *get_recent_files()])
