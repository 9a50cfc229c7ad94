"""Control sets: controls saved for use on other logs."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from engine.audit.controls import Control
from engine.storage.documents import DocumentFormat

SUFFIX = ".controls"
_FORMAT = DocumentFormat("control set", max_megabytes=16)


class _StoredControlSet(Struct):
    controls: tuple[Control, ...]


def save_controls(controls: Sequence[Control], path: Path) -> None:
    _FORMAT.write_document(path, {}, "controls", controls)


def load_controls(path: Path) -> tuple[Control, ...]:
    with _FORMAT.read_document(path, _StoredControlSet) as stored:
        return stored.controls
