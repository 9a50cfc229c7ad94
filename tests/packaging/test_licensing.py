"""The licence check and the third-party notices."""

import json
from pathlib import Path

import numpy
import pytest
from lxml import etree


@pytest.fixture
def licensing(import_build_module):
    return import_build_module("licensing")


@pytest.fixture
def install_file(licensing, tmp_path, monkeypatch):
    """Return a function that installs a distribution of one file, and returns that file's path."""

    def install_distribution(distribution, file_name, licence="MIT"):
        dist_info = tmp_path / f"{distribution}-1.dist-info"
        dist_info.mkdir()
        metadata = f"Name: {distribution}\nVersion: 1\nLicense-Expression: {licence}\n"
        (dist_info / "METADATA").write_text(metadata, "utf-8")
        (dist_info / "RECORD").write_text(f"{file_name},,\n", "utf-8")
        (tmp_path / file_name).touch()
        monkeypatch.syspath_prepend(tmp_path)
        licensing._index_installed_files.cache_clear()
        return str(tmp_path / file_name)

    yield install_distribution
    licensing._index_installed_files.cache_clear()


def create_library_entry(name, source=None):
    return (name, source or f"/libraries/{name}", "BINARY")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("MIT", True),
        ("LGPL-3.0-only OR GPL-2.0-only OR GPL-3.0-only", True),
        ("(Apache-2.0  OR  GPL-2.0-only) AND BSD-3-Clause", True),
        ("GPL-3.0-or-later WITH GCC-exception-3.1", True),
        ("GPL-3.0-or-later", False),
        ("AGPL-3.0-only", False),
        ("MIT AND GPL-2.0-only", False),
        ("(MIT OR Zlib) AND (GPL-2.0-only OR AGPL-3.0-only)", False),
        ("", False),
    ],
)
def test_a_licence_is_accepted_only_if_it_can_be_satisfied_without_the_gpl(licensing, expression, expected):
    assert licensing.is_licence_accepted(expression) is expected


@pytest.mark.parametrize(
    "name",
    [
        "libreadline.so.8",
        "pygraphviz.libs/libjbig-2504a0c3.so.2.1",
        "PySide6/Qt/lib/libQt6VirtualKeyboard.so.6",
        "PySide6/Qt6Charts.dll",
        "PySide6/plugins/platforminputcontexts/qtvirtualkeyboardplugin.dll",
    ],
)
def test_a_gpl_library_fails_the_build(licensing, name):
    with pytest.raises(SystemExit, match=Path(name).name):
        licensing.identify_components([create_library_entry(name)])


@pytest.mark.parametrize("module", ["readline", "_gdbm"])
def test_a_standard_library_module_that_links_to_gpl_code_fails_the_build(licensing, module):
    name = f"lib-dynload/{module}.cpython-314-x86_64-linux-gnu.so"
    with pytest.raises(SystemExit, match=module):
        licensing.identify_components([(name, str(Path(json.__file__).parents[1] / name), "EXTENSION")])


def test_an_agpl_package_fails_the_build(licensing, install_file, import_build_module):
    source = install_file("peer", "peer.py", "AGPL-3.0-only")
    with pytest.raises(SystemExit, match=r"peer 1.*AGPL"):
        licensing.identify_components([("peer", source, "PYMODULE")])
    assert "peer" in import_build_module("contents").list_excluded_modules()


def test_an_unknown_file_fails_the_build(licensing, tmp_path):
    with pytest.raises(SystemExit, match="unknown_module"):
        licensing.identify_components([("unknown_module", str(tmp_path / "unknown_module.py"), "PYMODULE")])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pygraphviz.libs/libgvc-ae99f8ab.so.7.0.9", "Graphviz"),
        ("pygraphviz.libs/gvc-b7fdaeb5b24a19d48c27bedaafefe97d.dll", "Graphviz"),
        ("pygraphviz/.dylibs/libgvc.7.dylib", "Graphviz"),
        ("libmpdec.so.4", "mpdecimal"),
        ("libmpdec-4.dll", "mpdecimal"),
        ("libzstd.so.1", "Zstandard"),
        ("libcrypto-4-arm64.dll", "OpenSSL"),
        ("libpng18-ebd1fa42.so.18", "libpng"),
        ("PySide6/Qt/lib/QtCore.framework/Versions/A/QtCore", "Qt and PySide6"),
    ],
)
def test_a_library_is_identified_whatever_its_platform_and_version(licensing, name, expected):
    components = licensing.identify_components([create_library_entry(name)])
    assert expected in [component.name for component in components]


@pytest.mark.parametrize(
    ("distribution", "name", "expected"),
    [
        ("numpy", "libscipy_openblas64_-e63a137d.so", "OpenBLAS"),
        ("numpy", "scipy_openblas_64-741ecb88fe06ba79bde4f626bc72b069.dll", "OpenBLAS"),
        ("numpy", "libopenblasp-r0-741ecb88.3.31.so", "OpenBLAS"),
        ("pyarrow", "libarrow_kernels.so.2800", "Apache Arrow"),
    ],
)
def test_a_renamed_library_of_a_known_package_is_identified(
    licensing, install_file, distribution, name, expected
):
    components = licensing.identify_components([create_library_entry(name, install_file(distribution, name))])
    assert expected in [component.name for component in components]


@pytest.mark.parametrize(
    ("distribution", "name"), [("numpy", "libfftw3-741ecb88.so.3"), ("peer", "libgslcblas.so.0")]
)
def test_an_unknown_vendored_library_fails_the_build(licensing, install_file, distribution, name):
    with pytest.raises(SystemExit, match=name):
        licensing.identify_components([create_library_entry(name, install_file(distribution, name))])


def test_the_notices_contain_only_the_texts_of_bundled_components(import_build_module):
    entries = [
        ("json", json.__file__, "PYMODULE"),
        ("numpy", numpy.__file__, "PYMODULE"),
        create_library_entry("PySide6/Qt/lib/libQt6Core.so.6"),
    ]
    text = import_build_module("notices").format_notices(entries)
    for expected in ("PYTHON SOFTWARE FOUNDATION", "NumPy Developers", "GNU LESSER", "The FreeType Project"):
        assert expected in text
    assert "Brotli" not in text


def test_the_notices_cover_the_libraries_that_lxml_links_statically(import_build_module):
    text = import_build_module("notices").format_notices([("lxml.etree", etree.__file__, "EXTENSION")])
    for expected in ("GNU libiconv", "Version 2.1, February 1999", "Daniel Veillard"):
        assert expected in text


def test_the_catalogue_and_its_texts_match(licensing):
    components = licensing.CATALOGUE.values()
    text_names = {path.stem for path in licensing.LICENCE_DIRECTORY.glob("*.txt")}
    assert {name for component in components for name in component.texts} == text_names
    for component in components:
        assert licensing.is_licence_accepted(component.licence)
        assert component.source or not ("GPL" in component.licence or "EPL" in component.licence)
        assert set(component.embeds) <= licensing.CATALOGUE.keys()
