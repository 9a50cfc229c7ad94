"""The per-user installer and the portable zip."""

import os
import shutil
import subprocess
from pathlib import Path, PureWindowsPath

from build_config import (
    BUNDLE_DIRECTORY,
    DIST_DIRECTORY,
    NAME,
    PROJECT_SUFFIX,
    VERSION,
    WORK_DIRECTORY,
    get_artifact_path,
    measure_bundle_bytes,
    run_tool,
)
from windows.executables import CONSOLE_EXE, WINDOWED_EXE

SETUP_PATH = get_artifact_path("windows-x64-setup.exe")
ZIP_PATH = get_artifact_path("windows-x64.zip")


def build_installers() -> list[Path]:
    sign_command = os.environ.get("TRACEAUDIT_SIGN_COMMAND")
    if sign_command:
        for executable in (CONSOLE_EXE, WINDOWED_EXE):
            subprocess.run(f'{sign_command} "{BUNDLE_DIRECTORY / executable}"', shell=True, check=True)
    removals = WORK_DIRECTORY / "removals.nsh"
    removals.write_text(format_removal_script(BUNDLE_DIRECTORY), "utf-8")
    values = {
        "NAME": NAME,
        "VERSION": VERSION,
        "WINDOWED": WINDOWED_EXE,
        "CONSOLE": CONSOLE_EXE,
        "SUFFIX": PROJECT_SUFFIX,
        "KILOBYTES": measure_bundle_bytes() // 1024,
        "FILES": BUNDLE_DIRECTORY / "*",
        "REMOVALS": removals,
        "ICON": WORK_DIRECTORY / "icon.ico",
        "PANEL": WORK_DIRECTORY / "side-panel.bmp",
        "SETUP": SETUP_PATH,
    } | ({"SIGN": sign_command} if sign_command else {})
    defines = [f"-D{name}={value}" for name, value in values.items()]
    script = Path(__file__).with_name("installer.nsi")
    run_tool(_find_makensis(), "-V2", "-WX", "-INPUTCHARSET", "UTF8", *defines, script)
    shutil.make_archive(str(ZIP_PATH.with_suffix("")), "zip", DIST_DIRECTORY, BUNDLE_DIRECTORY.name)
    return [SETUP_PATH, ZIP_PATH]


def format_removal_script(directory: Path) -> str:
    """Return NSIS commands that delete each installed file by name, and each directory if it is empty."""
    lines = []
    for path in sorted(directory.rglob("*"), reverse=True):
        name = str(PureWindowsPath(path.relative_to(directory))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def _find_makensis() -> str:
    """Return the path of makensis, which the NSIS installer does not add to PATH."""
    return shutil.which("makensis", path=Path(os.environ.get("PROGRAMFILES(X86)", ""), "NSIS")) or "makensis"
