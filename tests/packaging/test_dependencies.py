"""The declared dependencies and the modules that the bundle collects."""

import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]


def test_the_constraints_pin_every_requirement_of_the_build():
    lines = (ROOT / "constraints.txt").read_text("utf-8").splitlines()
    constraints = [Requirement(line) for line in lines if not line.startswith("#")]
    versions = {constraint.name: str(constraint.specifier).removeprefix("==") for constraint in constraints}
    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    requirements = [*pyproject["build-system"]["requires"], *pyproject["project"]["dependencies"]]
    for extra in ("test", "lint", "package"):
        requirements += pyproject["project"]["optional-dependencies"][extra]
    for requirement in map(Requirement, requirements):
        assert versions[canonicalize_name(requirement.name)] in requirement.specifier


def test_cython_is_not_a_runtime_dependency(import_build_module):
    dependencies = import_build_module("build_config").PROJECT["dependencies"]
    assert "cython" not in import_build_module("contents")._resolve_dependencies(dependencies)


def test_a_module_that_nothing_imports_is_collected(import_build_module, tmp_path, monkeypatch):
    package = tmp_path / "engine" / "formats"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "xes.py").touch()
    contents = import_build_module("contents")
    monkeypatch.setattr(contents, "ROOT", tmp_path)
    assert contents.list_project_modules() == ["engine.formats", "engine.formats.xes"]
