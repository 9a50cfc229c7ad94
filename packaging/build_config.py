"""The names, paths and helpers that the spec and the installers share."""

import runpy
import shutil
import subprocess
import tomllib
from pathlib import Path

PACKAGING_DIRECTORY = Path(__file__).resolve().parent
ROOT = PACKAGING_DIRECTORY.parent
WORK_DIRECTORY = ROOT / "build" / "packaging"
DIST_DIRECTORY = ROOT / "dist"

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
_version = runpy.run_path(str(ROOT / "engine" / "version.py"))
NAME: str = _version["NAME"]
VERSION: str = _version["VERSION"]
COMMAND: str = PROJECT["name"]
PACKAGES = ("cli", "engine", "gui", "resources")
PROJECT_SUFFIX = ".traceaudit"

BUNDLE_DIRECTORY = DIST_DIRECTORY / COMMAND
ICON_PATH = ROOT / "resources" / "icons" / "traceaudit.svg"
NOTICES_FILE_NAME = "third-party-licences.txt"


class BuildError(SystemExit):
    """Ends the build with a message and no traceback."""


def run_tool(*command: str | Path, cwd: Path = ROOT) -> str:
    """Run `command` and return its standard output. Standard error is inherited."""
    tool = Path(command[0]).name
    try:
        process = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, errors="replace")
    except FileNotFoundError:
        raise BuildError(f"The build needs {tool}, which is not installed. See docs/installing.md.") from None
    if process.returncode:
        raise BuildError(f"{process.stdout}{tool} exited with status {process.returncode}.")
    return process.stdout.strip()


def get_artifact_path(suffix: str) -> Path:
    """Return the output path of the installer or archive whose name ends with `suffix`."""
    return DIST_DIRECTORY / f"{NAME}-{VERSION}-{suffix}"


def create_work_directory(name: str) -> Path:
    """Return an empty subdirectory of `WORK_DIRECTORY`, deleting any previous contents."""
    directory = WORK_DIRECTORY / name
    if directory.exists():
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
    return directory


def measure_bundle_bytes() -> int:
    return sum(path.lstat().st_size for path in BUNDLE_DIRECTORY.rglob("*") if not path.is_dir())
