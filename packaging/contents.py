"""Selects the modules and files of the bundle."""

import sys
import sysconfig
from importlib import metadata
from pathlib import Path, PurePath

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from build_config import COMMAND, PACKAGES, PROJECT, ROOT

type TocEntry = tuple[str, str, str]
"""An entry of PyInstaller's table of contents: destination name, source path and typecode."""

UNUSED_PYARROW_MODULES = tuple(
    f"pyarrow.{name}"
    for name in (
        *("_azurefs", "_gcsfs", "_hdfs", "_s3fs", "_flight", "flight"),  # network clients
        *("_cuda", "cuda", "_dataset_orc", "_orc", "orc", "_substrait", "substrait", "cffi", "jvm"),
        *("_pyarrow_cpp_tests", "benchmark", "conftest", "tests"),
    )
)
_UNUSED_MODULES = (
    *("readline", "_gdbm", "_dbm"),  # these link to libraries under copyleft licences
    "PySide6.QtNetwork",  # the app opens no connection
    *("curses", "_curses", "sqlite3", "_sqlite3", "tkinter", "_tkinter", "_uuid", "pydoc_data", "test"),
    "lxml.isoschematron",  # some of its stylesheets have no licence
    "lxml.html",  # an optional import of pandas
    *UNUSED_PYARROW_MODULES,
)
_UNUSED_FILES = (
    "*.qm",  # Qt's translations: the app is in English
    "opengl32sw.dll",  # it draws without OpenGL
    f"{COMMAND}*-info/*",  # pip's record of the checkout, if that is installed
)

# The stock Qt hook collects every plugin, and with them GTK, QML and the virtual keyboard, which is GPL-only.
_QT_PLUGINS = {
    *("qcocoa", "qoffscreen", "qwindows", "qxcb"),
    *("qsvg", "qsvgicon"),
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin", "qxdgdesktopportal"),
}


def list_project_modules() -> list[str]:
    """Return all modules of the application, because static analysis misses those imported by name."""
    return sorted(
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        for package in ("cli", "engine", "gui")
        for path in (ROOT / package).rglob("*.py")
    )


def list_resource_files() -> list[tuple[str, str]]:
    return [
        (str(path), str(path.parent.relative_to(ROOT)))
        for path in sorted((ROOT / "resources").rglob("*"))
        if path.is_file() and path.suffix not in (".py", ".pyc")
    ]


def list_excluded_modules() -> list[str]:
    """Return the unused modules, and the installed packages that are not run-time dependencies.

    pandas and networkx have many optional imports, so the bundle would otherwise vary by machine.
    """
    required = _resolve_dependencies(PROJECT["dependencies"])
    unrelated_modules = {
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and required.isdisjoint(map(canonicalize_name, owners))
    }
    return sorted(unrelated_modules - {"main", *PACKAGES, *sys.stdlib_module_names} | {*_UNUSED_MODULES})


def is_required_qt_plugin(source: str) -> bool:
    return PurePath(source).stem.removeprefix("lib") in _QT_PLUGINS


def remove_unused_files(entries: list[TocEntry]) -> list[TocEntry]:
    return [entry for entry in entries if not any(map(PurePath(entry[0]).match, _UNUSED_FILES))]


def remove_eager_import_hooks(scripts: list[TocEntry]) -> list[TocEntry]:
    """Remove the runtime hooks that would load Graphviz and Qt into every process.

    The two crash together on X11, and the command line needs neither. Qt finds its plugins without its hook,
    except perhaps in a macOS app, whose files PyInstaller rearranges.
    """
    hooks = {"pyi_rth_pygraphviz"} | (set() if sys.platform == "darwin" else {"pyi_rth_pyside6"})
    return [entry for entry in scripts if entry[0] not in hooks]


def find_outdated_kernels() -> list[Path]:
    """Return the kernels whose extension module for this interpreter is missing or older than its sources."""
    header_mtimes = [path.stat().st_mtime for path in (ROOT / "engine").rglob("*.pxd")]
    outdated = []
    for kernel in sorted((ROOT / "engine").rglob("*_kernel.py")):
        compiled = kernel.with_suffix(sysconfig.get_config_var("EXT_SUFFIX"))
        # setuptools copies a file with its mtime truncated to whole seconds.
        source_mtime = int(max([kernel.stat().st_mtime, *header_mtimes]))
        if not compiled.exists() or compiled.stat().st_mtime < source_mtime:
            outdated.append(kernel)
    return outdated


def _resolve_dependencies(requirements: list[str]) -> set[str]:
    names: set[str] = set()
    pending = list(requirements)
    while pending:
        requirement = Requirement(pending.pop())
        name = canonicalize_name(requirement.name)
        if name not in names and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            names.add(name)
            pending += metadata.requires(name) or []
    return names
