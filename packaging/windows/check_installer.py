"""Installs, runs, upgrades and uninstalls what is in dist/, on Windows or under Wine.

It installs for the current user, so it refuses to run where the app is installed already.
Run it from packaging/: python -m windows.check_installer
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from build_config import BUNDLE_DIRECTORY, NAME, PROJECT_SUFFIX, VERSION
from windows.executables import CONSOLE_EXE, WINDOWED_EXE
from windows.installers import SETUP_PATH, ZIP_PATH

assert sys.platform == "win32"

import winreg  # noqa: E402

UNINSTALL_KEY = rf"Software\Microsoft\Windows\CurrentVersion\Uninstall\{NAME}"
SUFFIX_KEY = rf"Software\Classes\{PROJECT_SUFFIX}"
SHORTCUT = Path(os.environ["APPDATA"], "Microsoft/Windows/Start Menu/Programs", f"{NAME}.lnk")


def main() -> None:
    report_check(read_registry(UNINSTALL_KEY, "InstallLocation") is None, f"{NAME} is not installed yet")
    with tempfile.TemporaryDirectory(prefix="Prüfung été ", ignore_cleanup_errors=True) as name:
        temporary_directory = Path(name)
        os.environ |= {"TRACEAUDIT_HOME": str(temporary_directory / "settings"), "TEMP": name, "TMP": name}
        first, second = temporary_directory / "first directory", temporary_directory / "second directory"
        try:
            check_install(first)
            check_executables(first)
            check_upgrade_refused_while_running(first)
            check_upgrade(first, second)
            check_uninstall(second)
        finally:
            if install_location := read_registry(UNINSTALL_KEY, "InstallLocation"):
                subprocess.run(f'"{install_location}\\Uninstall.exe" /S _?={install_location}')
        check_zip(temporary_directory / "portable")
    print("All checks of the installer passed.")


def check_install(directory: Path) -> None:
    report_check(run_installer(f"/D={directory}") == 0, "it installs silently")
    report_check(
        list_files(directory) == list_files(BUNDLE_DIRECTORY) | {"Uninstall.exe"}, "every file is installed"
    )
    report_check(SHORTCUT.exists(), "it is in the Start menu")
    report_check(
        read_registry(UNINSTALL_KEY, "DisplayVersion") == VERSION, "it is listed among the installed apps"
    )
    report_check(
        get_open_command() == f'"{directory / WINDOWED_EXE}" "%1"', "project files are associated with it"
    )


def check_executables(directory: Path) -> None:
    report_check(
        run_command(directory / CONSOLE_EXE, "self-test") == 0, "the console program passes the self-test"
    )
    # As from a double-click, with no standard streams: the layout child must still get its pipes.
    windowed = subprocess.run(
        [directory / WINDOWED_EXE, "self-test"], creationflags=subprocess.DETACHED_PROCESS
    )
    report_check(windowed.returncode == 0, "the windowed program passes the self-test")
    log = shutil.copy(next(directory.rglob("sample*.csv.gz")), directory.parent / "achats d’été.csv.gz")
    workbook = directory.parent / "résultats 1.xlsx"
    report_check(
        run_command(directory / CONSOLE_EXE, "detect", log, "--out", workbook) == 0,
        "the command line detects",
    )
    report_check(
        run_command(directory / CONSOLE_EXE, "verify", workbook, log) == 0, "the command line verifies"
    )


def check_upgrade_refused_while_running(directory: Path) -> None:
    original_files = list_files(directory)
    project = directory.parent / f"audit d’été{PROJECT_SUFFIX}"
    project.touch()
    # Not os.startfile: Wine's shell ignores the associations of a single user.
    process = subprocess.Popen(get_open_command().replace("%1", str(project)))
    try:
        report_check(
            run_installer() != 0 and list_files(directory) == original_files,
            "an upgrade changes nothing while it is open",
        )
    finally:
        process.kill()
        process.wait()


def check_upgrade(old: Path, new: Path) -> None:
    (old / "_internal" / "my notes.txt").touch()
    (old / CONSOLE_EXE).write_bytes(b"an older version")
    report_check(run_installer() == 0, "it upgrades where it is installed")
    report_check(
        (old / CONSOLE_EXE).read_bytes() == (BUNDLE_DIRECTORY / CONSOLE_EXE).read_bytes(),
        "the old files are replaced",
    )
    report_check(run_installer(f"/D={new}") == 0, "it upgrades into another directory")
    report_check(
        list_files(old) == {"_internal/my notes.txt"}, "the old version is gone, but not the user's file"
    )


def check_uninstall(directory: Path) -> None:
    (directory / "findings.xlsx").touch()
    subprocess.run(str(read_registry(UNINSTALL_KEY, "QuietUninstallString")), check=True)
    # The uninstaller returns at once, and a copy of it does the work.
    report_check(
        wait_until(lambda: read_registry(UNINSTALL_KEY, "InstallLocation") is None), "it uninstalls silently"
    )
    report_check(
        [path.name for path in directory.iterdir()] == ["findings.xlsx"], "only the user's file is left"
    )
    report_check(
        not SHORTCUT.exists() and read_registry(SUFFIX_KEY) is None,
        "the shortcut and the association are gone",
    )


def check_zip(directory: Path) -> None:
    with zipfile.ZipFile(ZIP_PATH) as archive:
        archive.extractall(directory)
    report_check(
        list_files(directory / BUNDLE_DIRECTORY.name) == list_files(BUNDLE_DIRECTORY),
        "the zip holds every file",
    )
    report_check(
        run_command(directory / BUNDLE_DIRECTORY.name / CONSOLE_EXE, "--version") == 0,
        "the portable program runs",
    )


def run_installer(options: str = "") -> int:
    # One string, as NSIS requires the directory unquoted even if it has spaces.
    return subprocess.run(f'"{SETUP_PATH}" /S {options}').returncode


def run_command(*command: str | Path) -> int:
    return subprocess.run(command).returncode


def get_open_command() -> str:
    return str(read_registry(rf"Software\Classes\{read_registry(SUFFIX_KEY)}\shell\open\command"))


def list_files(directory: Path) -> set[str]:
    return {path.relative_to(directory).as_posix() for path in directory.rglob("*") if path.is_file()}


def read_registry(key: str, value: str = "") -> object:
    try:
        with winreg.OpenKey(winreg.HKEY_CURRENT_USER, key) as handle:
            return winreg.QueryValueEx(handle, value)[0]
    except FileNotFoundError:
        return None


def wait_until(predicate: Callable[[], object]) -> bool:
    deadline = time.monotonic() + 120
    while not predicate() and time.monotonic() < deadline:
        time.sleep(0.5)
    return bool(predicate())


def report_check(passed: bool, description: str) -> None:
    print(f"{'ok    ' if passed else 'FAILED'}  {description}", flush=True)
    if not passed:
        sys.exit(1)


if __name__ == "__main__":
    main()
