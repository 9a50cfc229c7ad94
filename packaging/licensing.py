"""Maps each bundled file to its component, and checks that its licence permits distribution.

The check is an allowlist: a file that belongs to no known component fails the build.
"""

import json
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.utils import canonicalize_name

from build_config import COMMAND, PACKAGES, PACKAGING_DIRECTORY, ROOT, WORK_DIRECTORY, BuildError
from contents import TocEntry

LICENCE_DIRECTORY = PACKAGING_DIRECTORY / "licences"
_CATALOGUE_PATH = LICENCE_DIRECTORY / "catalogue.toml"
_PROJECT_PATHS = (
    *(ROOT / package for package in PACKAGES),
    ROOT / "main.py",
    PACKAGING_DIRECTORY,
    WORK_DIRECTORY,
)
_GPL_MODULES = ("readline", "_gdbm")
"""Standard library modules that may link to GPL code."""


@dataclass(frozen=True)
class Component:
    name: str
    licence: str
    source: str = ""
    notice: str = ""
    texts: list[str] = field(default_factory=list)
    """Files in licences/, without their suffix."""
    libraries: list[str] = field(default_factory=list)
    vendored: dict[str, list[str]] = field(default_factory=dict)
    """Library patterns that apply only to the files of one distribution, by its name."""
    packages: list[str] = field(default_factory=list)
    embeds: list[str] = field(default_factory=list)
    """Other components that are compiled into this one."""
    distribution_texts: list[str] = field(default_factory=list)
    """The licence texts from the metadata of an installed distribution."""


_catalogue = tomllib.loads(_CATALOGUE_PATH.read_text("utf-8"))
CATALOGUE = {name: Component(name, **fields) for name, fields in _catalogue["components"].items()}


def is_licence_accepted(expression: str) -> bool:
    """Return whether the SPDX `expression` can be satisfied with accepted licences only."""
    accepted = _catalogue["accepted"]
    if group := re.search(r"\(([^()]*)\)", expression):
        substitute = accepted[0] if is_licence_accepted(group[1]) else "refused"
        return is_licence_accepted(expression[: group.start()] + substitute + expression[group.end() :])
    return any(
        all(term.strip() in accepted for term in alternative.split(" AND "))
        for alternative in expression.split(" OR ")
    )


def identify_components(entries: Iterable[TocEntry]) -> list[Component]:
    """Return the third-party components of `entries`. Raise BuildError for an unknown or rejected one."""
    # PyInstaller's bootloader is part of the executable, so it has no entry.
    components = {name: CATALOGUE[name] for name in ("Python", "PyInstaller")}
    errors = []
    for name, source, typecode in entries:
        # A namespace package has no file.
        if typecode == "SYMLINK" or source in (None, "-"):
            continue
        owners = _find_owners(name, source, typecode)
        if owners is None:
            errors.append(f"{name}: no licence is known for {source}")
        for owner in owners or ():
            components |= {part.name: part for part in (owner, *(CATALOGUE[name] for name in owner.embeds))}
    errors += [
        f"{component.name}: its licence, {component.licence!r}, is not accepted"
        for component in components.values()
        if not is_licence_accepted(component.licence)
    ]
    errors += [
        f"{name}: it is built into this Python" for name in _GPL_MODULES if name in sys.builtin_module_names
    ]
    if errors:
        suggested_fix = f"Exclude these files or, if their licences allow it, add them to {_CATALOGUE_PATH}."
        raise BuildError("\n".join(["The licence check failed:", *errors, suggested_fix]))
    return sorted(components.values(), key=lambda component: component.name.casefold())


def normalize_library_name(file_name: str) -> str:
    """Remove the prefix, suffix, hash, version, architecture and separators from `file_name`.

    libgvc-ae99f8ab.so.7, libgvc.7.dylib and gvc-b7fdaeb5.dll all give "gvc". A "*" is kept, for patterns.
    """
    stem = Path(file_name).name.lower().removeprefix("lib").partition(".")[0]
    return re.sub(r"-[0-9a-f]{8,}\b|-(x|arm)64\b|[^a-z*]", "", stem)


def _is_library_of(component: Component, file_name: str, distribution: str) -> bool:
    patterns = [*component.libraries, *component.vendored.get(distribution, ())]
    library = normalize_library_name(file_name)
    return any(fnmatchcase(library, normalize_library_name(pattern)) for pattern in patterns)


def _find_owners(name: str, source: str, typecode: str) -> list[Component] | None:
    """Return the components that a file belongs to: [] for a project file, None for an unknown file."""
    path = Path(source).resolve()
    distribution = _index_installed_files().get(os.path.normcase(path), "")
    if typecode == "BINARY":
        # A wheel's licence does not cover the libraries vendored in it.
        return [owner for owner in CATALOGUE.values() if _is_library_of(owner, name, distribution)] or None
    if Path(name).name.partition(".")[0] in _GPL_MODULES:
        return None
    if distribution:
        return _describe_distribution(distribution)
    if any(path.is_relative_to(project_path) for project_path in _PROJECT_PATHS):
        return []
    installed = {"site-packages", "dist-packages"}.intersection(path.parts)
    return (
        [CATALOGUE["Python"]]
        if path.is_relative_to(Path(sys.base_prefix).resolve()) and not installed
        else None
    )


@cache
def _index_installed_files() -> dict[str, str]:
    files: dict[str, str] = {}
    for package in metadata.distributions():
        name, directory = canonicalize_name(package.name), Path(str(package.locate_file(""))).resolve()
        if name != COMMAND:
            files |= {os.path.normcase(directory / file): str(name) for file in package.files or ()}
    return files


@cache
def _describe_distribution(name: str) -> list[Component]:
    package = metadata.distribution(name)
    texts = [
        file.read_text("utf-8")
        for file in package.files or ()
        if file.parts[0].endswith(".dist-info") and re.search("licen[cs]e|copying|notice", str(file), re.I)
    ]
    title = f"{package.name} {package.version}"
    for component in CATALOGUE.values():
        if name in component.packages:
            return [component, Component(title, component.licence, distribution_texts=texts)]
    fields = package.metadata.json
    licence = str(fields.get("license_expression") or fields.get("license") or "unstated")
    component = Component(title, licence.strip().splitlines()[0], distribution_texts=texts)
    crates = list(_list_rust_crates(package))
    return [replace(component, texts=["MIT", "Apache-2.0"]) if crates else component, *crates]


def _list_rust_crates(package: metadata.Distribution) -> Iterator[Component]:
    """Yield the Rust crates that the wheel's CycloneDX bill of materials lists."""
    for file in package.files or ():
        if "sboms" in file.parts and file.name.endswith(".cyclonedx.json"):
            for part in json.loads(file.read_text("utf-8")).get("components", ()):
                if part.get("purl", "").startswith("pkg:cargo/"):
                    licences = [licence.get("expression", "unstated") for licence in part.get("licenses", ())]
                    yield Component(
                        f"{package.name}: {part['name']} {part['version']}",
                        " OR ".join(licences),
                        notice=f"By {part['author']}" if part.get("author") else "",
                    )
