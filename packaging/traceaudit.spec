"""The PyInstaller spec for all three systems. build.py compiles the kernels and then runs it."""

import os
import shutil
import sys

sys.path.insert(0, SPECPATH)

import contents
import notices
from build_config import (
    COMMAND,
    NAME,
    NOTICES_FILE_NAME,
    PACKAGING_DIRECTORY,
    ROOT,
    VERSION,
    WORK_DIRECTORY,
    BuildError,
)
from icons import render_icon, write_side_panel
from linux import libraries
from macos import bundle
from windows.executables import CONSOLE_EXE, WINDOWED_EXE, create_version_resource

LINUX, WINDOWS, MACOS = (sys.platform == name for name in ("linux", "win32", "darwin"))

if contents.find_outdated_kernels():
    raise BuildError("The kernels are not compiled. Run packaging/build.py, which compiles them first.")

analysis = Analysis(
    [str(ROOT / "main.py")],
    datas=contents.list_resource_files(),
    # zoneinfo looks for tzdata by name, on a system that has no time zones of its own.
    hiddenimports=[*contents.list_project_modules(), "tzdata"],
    excludes=contents.list_excluded_modules(),
    hookspath=[str(PACKAGING_DIRECTORY / "hooks")],
    runtime_hooks=[str(PACKAGING_DIRECTORY / "linux" / "restore_environment.py")] if LINUX else [],
)
scripts = contents.remove_eager_import_hooks(analysis.scripts)
files = contents.remove_unused_files([*analysis.binaries, *analysis.datas])
if LINUX:
    files = libraries.prepare_libraries(files)

# This fails the build if anything in the bundle has an unknown or unacceptable licence.
WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
(WORK_DIRECTORY / NOTICES_FILE_NAME).write_text(
    notices.format_notices([*scripts, *analysis.pure, *files]), "utf-8"
)
files.append((f"resources/{NOTICES_FILE_NAME}", str(WORK_DIRECTORY / NOTICES_FILE_NAME), "DATA"))

modules = PYZ(analysis.pure)


def create_executable(name, **settings):
    # UPX slows the start and triggers virus scanners.
    return EXE(modules, scripts, name=name, exclude_binaries=True, upx=False, **settings)


if WINDOWS:
    icon = render_icon(".ico")
    write_side_panel(icon)
    executables = [
        create_executable(
            WINDOWED_EXE, console=False, icon=str(icon), version=create_version_resource(WINDOWED_EXE, NAME)
        ),
        # With no icon, it is clear which of the two to double-click.
        create_executable(
            CONSOLE_EXE, icon="NONE", version=create_version_resource(CONSOLE_EXE, f"{NAME} command line")
        ),
    ]
elif MACOS:
    identity = os.environ.get("TRACEAUDIT_SIGN_IDENTITY") or None
    executables = [create_executable(COMMAND, console=False, codesign_identity=identity)]
else:
    executables = [create_executable(COMMAND)]

collection = COLLECT(*executables, files, name=COMMAND, upx=False)
shutil.copy(WORK_DIRECTORY / NOTICES_FILE_NAME, collection.name)

if MACOS:
    BUNDLE(
        collection,
        name=f"{NAME}.app",
        icon=str(render_icon(".icns")),
        bundle_identifier=bundle.IDENTIFIER,
        version=VERSION,
        info_plist=bundle.INFO_PLIST,
    )
