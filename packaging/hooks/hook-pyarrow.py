"""Overrides the stock hook, which also collects the headers, the tests and the cloud storage libraries."""

from PyInstaller.utils.hooks import collect_submodules

from contents import UNUSED_PYARROW_MODULES

# Imports between extension modules are not detected. The libarrow files are libraries, not modules.
hiddenimports = collect_submodules(
    "pyarrow",
    filter=lambda name: name not in UNUSED_PYARROW_MODULES and not name.startswith("pyarrow.libarrow"),
)
# pyarrow.fs imports ssl when it loads, even for local files.
hiddenimports.append("ssl")
