"""Build the bundle, dist/traceaudit/, and then this platform's installers from it."""

import argparse
import sys
from importlib import import_module

import contents
from build_config import (
    BUNDLE_DIRECTORY,
    DIST_DIRECTORY,
    PACKAGING_DIRECTORY,
    WORK_DIRECTORY,
    BuildError,
    measure_bundle_bytes,
    run_tool,
)

SYSTEMS = {"linux": "linux", "win32": "windows", "darwin": "macos"}
MAX_BUNDLE_BYTES = 400_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    mode_group = parser.add_mutually_exclusive_group()
    mode_group.add_argument("--folder-only", action="store_true", help="build only the bundle")
    mode_group.add_argument(
        "--installers-only",
        choices=SYSTEMS.values(),
        help="build the installers from an existing bundle for this platform",
    )
    args = parser.parse_args()
    if not args.installers_only:
        build_bundle()
    if not args.folder_only:
        installers = import_module(f"{args.installers_only or SYSTEMS[sys.platform]}.installers")
        for path in installers.build_installers():
            print(f"{path}: {path.stat().st_size / 1e6:.0f} MB")


def build_bundle() -> None:
    if contents.find_outdated_kernels():
        run_tool(sys.executable, "setup.py", "--quiet", "build_ext", "--inplace", "--force")
    options = [
        "--noconfirm",
        "--clean",
        "--log-level=WARN",
        f"--distpath={DIST_DIRECTORY}",
        f"--workpath={WORK_DIRECTORY}",
    ]
    run_tool(sys.executable, "-m", "PyInstaller", *options, PACKAGING_DIRECTORY / "traceaudit.spec")
    size = measure_bundle_bytes()
    print(f"{BUNDLE_DIRECTORY}: {size / 1e6:.0f} MB")
    if size > MAX_BUNDLE_BYTES:
        raise BuildError(f"The bundle is {size / 1e6:.0f} MB; the limit is {MAX_BUNDLE_BYTES / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
