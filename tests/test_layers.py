"""Checks the direction of imports, including those inside functions and under ``TYPE_CHECKING``."""

import ast
import re
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import takewhile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["log", "mining", "detection", "audit", "export"]


@cache
def list_imports(package):
    """Return ``(importing module, imported name)`` for every import statement in ``package``."""
    imports = []
    for path in (ROOT / package.replace(".", "/")).rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imports += [(module, alias.name) for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{module} has a relative import"
                imports += [(module, f"{node.module}.{alias.name}") for alias in node.names]
    return imports


def find_imports(package, *targets):
    prefixes = tuple(f"{target}." for target in targets)
    return [(module, name) for module, name in list_imports(package) if f"{name}.".startswith(prefixes)]


def find_cycle(imports):
    """Return a cycle among the modules and subpackages of one package, or ``None``.

    An import is an edge between the two siblings at which the names diverge, so a cycle between modules
    is a cycle here too.
    """
    graph = defaultdict(set)
    for module, name in imports:
        source, target = module.split("."), name.split(".")
        depth = len(list(takewhile(bool, map(str.__eq__, source, target, strict=False)))) + 1
        if source[:depth] != target[:depth]:
            graph[".".join(source[:depth])].add(".".join(target[:depth]))
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_engine_imports_no_user_interface():
    assert find_imports("engine", "PySide6", "gui", "cli") == []


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_engine_layers_import_only_earlier_layers(layer):
    later_layers = (f"engine.{name}" for name in LAYERS[LAYERS.index(layer) + 1 :])
    assert find_imports(f"engine.{layer}", *later_layers) == []


def test_engine_root_and_storage_import_no_layer():
    # engine/__init__.py is the public API, which loads names from the layers on first use.
    exempt = {*LAYERS, "__init__"}
    imports = find_imports("engine", *(f"engine.{layer}" for layer in LAYERS))
    assert [(module, name) for module, name in imports if module.split(".")[1] not in exempt] == []


def test_gui_has_no_import_cycle():
    assert find_cycle(list_imports("gui")) is None


def test_cycle_between_packages_is_detected():
    assert set(find_cycle([("gui.a.x", "gui.b.y.Name"), ("gui.b.z", "gui.a.w.Name")])) == {"gui.a", "gui.b"}


def test_widgets_and_diagrams_do_not_import_session():
    assert find_imports("gui.widgets", "gui.session") + find_imports("gui.diagram", "gui.session") == []


@pytest.mark.parametrize("package", ["cli", "engine", "gui"])
def test_no_network_library_is_imported(package):
    assert find_imports(package, "socket", "http", "urllib.request", "requests", "PySide6.QtNetwork") == []


def test_gui_runs_no_nested_event_loop():
    """A nested loop inside a job's callback blocks the delivery of the jobs that it waits for."""
    pattern = r"(?<!app)\.exec\(|processEvents|QEventLoop|Q\w+Dialog\.get|QMessageBox\.[a-z]"
    paths = (ROOT / "gui").rglob("*.py")
    assert [path.name for path in paths if re.search(pattern, path.read_text(encoding="utf-8"))] == []
