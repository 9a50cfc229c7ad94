"""The Debian package and the portable archive."""

import platform
import shutil
from pathlib import Path

from build_config import (
    BUNDLE_DIRECTORY,
    COMMAND,
    DIST_DIRECTORY,
    ICON_PATH,
    NOTICES_FILE_NAME,
    VERSION,
    create_work_directory,
    get_artifact_path,
    measure_bundle_bytes,
    run_tool,
)

_LINUX_DIRECTORY = Path(__file__).parent
_CONTROL = """\
Package: {command}
Version: {version}
Architecture: {architecture}
Maintainer: TraceAudit maintainers <maintainers@traceaudit.invalid>
Installed-Size: {kilobytes}
Depends: {libraries}, fontconfig-config
Recommends: xdg-utils
Section: misc
Priority: optional
Description: find the unusual cases in an event log
 TraceAudit shows auditors which cases depart from how a process normally
 runs, and why, and exports them to a spreadsheet. It works offline.
"""


def build_installers() -> list[Path]:
    return [_build_deb(), _build_archive()]


def _build_archive() -> Path:
    target = get_artifact_path(f"linux-{platform.machine()}.tar.gz")
    owner_options = ["--owner=0", "--group=0", "--mode=u=rwX,go=rX"]
    run_tool(
        "tar", "--create", "--gzip", *owner_options, "-f", target, "-C", DIST_DIRECTORY, BUNDLE_DIRECTORY.name
    )
    return target


def _build_deb() -> Path:
    work_directory = create_work_directory("deb")
    package_root = work_directory / "debian" / COMMAND
    bundle = shutil.copytree(BUNDLE_DIRECTORY, package_root / "opt" / COMMAND)
    for source, destination in {
        _LINUX_DIRECTORY / "traceaudit.desktop": "applications/traceaudit.desktop",
        _LINUX_DIRECTORY / "traceaudit.xml": "mime/packages/traceaudit.xml",
        ICON_PATH: "icons/hicolor/scalable/apps/traceaudit.svg",
        BUNDLE_DIRECTORY / NOTICES_FILE_NAME: f"doc/{COMMAND}/copyright",
    }.items():
        target = package_root / "usr" / "share" / destination
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    (package_root / "usr" / "bin").mkdir()
    (package_root / "usr" / "bin" / COMMAND).symlink_to(f"/opt/{COMMAND}/{COMMAND}")

    (package_root / "DEBIAN").mkdir()
    architecture = run_tool("dpkg", "--print-architecture")
    control = _CONTROL.format(
        command=COMMAND,
        version=VERSION,
        architecture=architecture,
        kilobytes=measure_bundle_bytes() // 1024,
        libraries=_compute_depends(work_directory, bundle),
    )
    (package_root / "DEBIAN" / "control").write_text(control, "utf-8")
    # Whatever the builder's umask, every user must be able to run it.
    run_tool("chmod", "-R", "u=rwX,go=rX", package_root)
    package = DIST_DIRECTORY / f"{COMMAND}_{VERSION}_{architecture}.deb"
    run_tool("dpkg-deb", "--root-owner-group", "-Zzstd", "-z10", "--build", package_root, package)
    shutil.rmtree(work_directory)
    return package


def _compute_depends(work_directory: Path, bundle: Path) -> str:
    """Return the Depends field: the packages of the libraries that `bundle` links to but omits."""
    # dpkg-shlibdeps works only in what looks like a source package.
    (work_directory / "debian" / "control").write_text(f"Source: {COMMAND}\n", "utf-8")
    libraries = sorted(bundle.rglob("*.so*"))
    # Attribute the bundled system libraries to this package: an offline machine cannot fetch theirs.
    bundled = (path.name.partition(".so.") for path in bundle.glob("_internal/*.so.*"))
    shlibs = "".join(f"{name} {version} {COMMAND}\n" for name, _, version in bundled)
    (work_directory / "debian" / "shlibs.local").write_text(shlibs, "utf-8")
    search_options = sorted({f"-l{path.parent}" for path in libraries})
    command = [
        "dpkg-shlibdeps",
        "-O",
        "--warnings=0",
        "--ignore-missing-info",
        f"-x{COMMAND}",
        *search_options,
    ]
    output = run_tool(*command, bundle / COMMAND, *libraries, cwd=work_directory)
    return output.removeprefix("shlibs:Depends=")
