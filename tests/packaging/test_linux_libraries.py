"""The selection of shared libraries for the Linux bundle."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="requires ldd")


def compile_library(path, *linker_options):
    command = ["cc", "-shared", "-o", path, "-x", "c", "-", "-Wl,--no-as-needed", *linker_options]
    subprocess.run(command, input=b"int version;", check=True)
    return str(path)


@pytest.fixture
def select_sources(import_build_module, tmp_path):
    """Return a function that selects among entries, for an interpreter with its own libexpat."""
    compile_library(tmp_path / "libexpat.so.1", "-Wl,-soname,libexpat.so.1")
    options = [f"-L{tmp_path}", "-l:libexpat.so.1", f"-Wl,-rpath,{tmp_path}"]
    pyexpat = ("lib-dynload/pyexpat.so", compile_library(tmp_path / "pyexpat.so", *options), "EXTENSION")
    libraries = import_build_module("linux.libraries")
    return lambda entry: [source for _, source, _ in libraries.select_libraries([pyexpat, entry])[1:]]


def test_the_library_of_the_interpreter_replaces_the_system_copy(select_sources, tmp_path):
    entry = ("libexpat.so.1", "/lib/x86_64-linux-gnu/libexpat.so.1", "BINARY")
    assert select_sources(entry) == [str(tmp_path / "libexpat.so.1")]


@pytest.mark.parametrize(
    ("name", "directory", "is_selected"),
    [
        ("libfontconfig.so.1", "/lib/x86_64-linux-gnu", False),
        ("libstdc++.so.6", "/usr/lib64", False),
        ("libxcb-cursor.so.0", "/lib/x86_64-linux-gnu", True),
        ("numpy.libs/libopenblas.so", "/usr/lib/python3.14/site-packages", True),
        ("pygraphviz.libs/libjbig-2504a0c3.so.2.1", "/venv/site-packages", False),
    ],
)
def test_system_and_gd_libraries_are_removed(select_sources, name, directory, is_selected):
    source = f"{directory}/{name}"
    assert select_sources((name, source, "BINARY")) == ([source] if is_selected else [])
