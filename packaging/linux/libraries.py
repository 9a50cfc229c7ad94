"""Selects the shared libraries of the Linux bundle."""

import fnmatch
import re
from pathlib import Path

from build_config import PACKAGING_DIRECTORY, BuildError, create_work_directory, run_tool
from contents import TocEntry

_XCB_LIBRARIES = tuple(
    f"libxcb-{name}." for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")
)
"""Qt needs these, and a desktop may lack them."""

_SYSTEM_PREFIXES = ("/lib", "/usr/lib")
_GD_PLUGIN = "libgvplugin_gd-"
_GD_DEPENDENCIES = ("libgd-", "libjbig-", "libjpeg-", "libtiff-", "libwebp-", "libXpm-")


def prepare_libraries(entries: list[TocEntry]) -> list[TocEntry]:
    """Return `entries` with the libraries selected, the interpreter stripped and the GD plugin replaced."""
    names = [name for name, _, _ in entries]
    if missing := [f"{prefix}so" for prefix in _XCB_LIBRARIES if not fnmatch.filter(names, f"{prefix}*")]:
        # PyInstaller only warns, and the window would not open on a desktop that lacks them too.
        raise BuildError(f"Install {', '.join(missing)} first: .ci/run lists the Debian packages.")
    work_directory = create_work_directory("libraries")
    prepared_entries = []
    for name, source, typecode in select_libraries(entries):
        file_name = Path(name).name
        output_path = str(work_directory / file_name)
        if file_name.startswith(_GD_PLUGIN):
            stub_source = PACKAGING_DIRECTORY / "linux" / "empty_gd_plugin.c"
            run_tool("cc", "-shared", "-fPIC", f"-Wl,-soname,{file_name}", "-o", output_path, stub_source)
            source = output_path
        elif _is_interpreter_binary(name):
            # Python often comes with debug symbols. Wheels are not stripped: strip breaks some of them.
            run_tool("strip", "--strip-unneeded", "-o", output_path, source)
            source = output_path
        prepared_entries.append((name, source, typecode))
    return prepared_entries


def select_libraries(entries: list[TocEntry]) -> list[TocEntry]:
    """Keep the libraries that the interpreter links to, and remove the system's others except XCB's.

    PyInstaller keeps the first library that it finds under each name, such as the system's libexpat for
    Fontconfig, although the interpreter may need its own, newer copy. The system's other libraries (X11,
    fonts, GLib, the C++ runtime) must match the user's drivers and settings.
    """
    interpreter_binaries = {name: source for name, source, _ in entries if _is_interpreter_binary(name)}
    ldd_output = run_tool("ldd", *interpreter_binaries.values())
    interpreter_paths = interpreter_binaries | dict(re.findall(r"(\S+) => (/.*) \(0x", ldd_output))
    selected_entries = []
    for name, source, typecode in entries:
        # Each wheel finds its own libraries without symlinks, which become copies on a FAT file system.
        if typecode == "SYMLINK" or Path(name).name.startswith(_GD_DEPENDENCIES):
            continue
        is_system_library = typecode == "BINARY" and "/" not in name and source.startswith(_SYSTEM_PREFIXES)
        if not is_system_library or name in interpreter_paths or name.startswith(_XCB_LIBRARIES):
            selected_entries.append((name, interpreter_paths.get(name, source), typecode))
    return selected_entries


def _is_interpreter_binary(name: str) -> bool:
    return "lib-dynload" in name or name.startswith("libpython")
