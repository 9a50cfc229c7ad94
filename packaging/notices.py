"""Formats the third-party licence notices that are distributed with the application."""

from collections.abc import Iterable

from build_config import NAME, VERSION
from contents import TocEntry
from licensing import LICENCE_DIRECTORY, Component, identify_components

_RULE = "=" * 100
_PREFACE = f"""\
Third-party software in {NAME} {VERSION}

Part 1 lists the components, with the licence under which each is used. Part 2 gives the licences' texts.

The libraries under the GNU LGPL, such as Qt and PySide6, and Graphviz, under the Eclipse Public License,
are unchanged and are separate files in the program's folder. You may replace them with versions of your
own, and reverse-engineer the program to debug such a change. Their source code is available under the
same licences at the addresses below. The LGPL version 3 is written as an addition to the GPL version 3,
which is why that text is here too.
"""


def format_notices(entries: Iterable[TocEntry]) -> str:
    components = identify_components(entries)
    names_by_text: dict[str, list[str]] = {}
    for component in components:
        catalogued = [(LICENCE_DIRECTORY / f"{name}.txt").read_text("utf-8") for name in component.texts]
        for text in dict.fromkeys(text.strip("\n") for text in (*catalogued, *component.distribution_texts)):
            names_by_text.setdefault(text, []).append(component.name)
    return "\n".join(
        [
            _PREFACE,
            _format_heading("Part 1: components"),
            *map(_format_summary, components),
            _format_heading("Part 2: licence texts"),
            *(
                f"{_format_heading('For ' + ', '.join(names))}\n{text}\n"
                for text, names in names_by_text.items()
            ),
        ]
    )


def _format_heading(title: str) -> str:
    return f"{_RULE}\n{title}\n{_RULE}\n"


def _format_summary(component: Component) -> str:
    source = [f"Source code: {component.source}"] if component.source else []
    lines = [component.name, f"Licence: {component.licence}", *source, *component.notice.splitlines()]
    return "\n    ".join(lines) + "\n"
