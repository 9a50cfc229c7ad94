"""The disk image: the app, beside a link to Applications to drag it onto."""

import platform
from pathlib import Path

from build_config import DIST_DIRECTORY, NAME, create_work_directory, get_artifact_path, run_tool


def build_installers() -> list[Path]:
    volume = create_work_directory("dmg")
    # ditto keeps the links and attributes that the app's signature covers.
    run_tool("ditto", DIST_DIRECTORY / f"{NAME}.app", volume / f"{NAME}.app")
    (volume / "Applications").symlink_to("/Applications")
    target = get_artifact_path(f"macos-{platform.machine()}.dmg")
    format_options = ["-volname", NAME, "-fs", "HFS+", "-format", "ULFO"]
    run_tool("hdiutil", "create", "-ov", *format_options, "-srcfolder", volume, target)
    return [target]
