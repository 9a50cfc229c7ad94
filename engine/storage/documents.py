"""Versioned JSON documents: the envelope of project files and control sets."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import SettingsError, TraceAuditError
from engine.storage.atomic import write_atomically
from engine.storage.serialization import deserialize_settings, serialize_settings
from engine.version import NAME, VERSION


class DocumentError(TraceAuditError):
    """A project file or control set cannot be opened."""


@dataclass(frozen=True)
class DocumentFormat:
    name: str
    max_megabytes: int
    migrations: tuple[Callable[[dict[str, Any]], None], ...] = ()
    """Entry ``i`` upgrades the JSON of version ``i + 1`` in place."""

    @property
    def current_version(self) -> int:
        return len(self.migrations) + 1

    def write_document(self, path: Path, settings: dict[str, Any], key: str, records: Iterable[Any]) -> None:
        """Write ``settings`` indented, then the list ``key`` with one of ``records`` a line."""
        envelope = {"format": f"{NAME} {self.name}", "version": self.current_version, "written_by": VERSION}
        header = json.dumps(envelope | serialize_settings(settings), ensure_ascii=False, indent=2)
        # A lone surrogate, as in some file names, becomes the JSON escape that reads back as itself.
        with (
            write_atomically(path) as temporary_path,
            temporary_path.open("w", encoding="utf-8", errors="backslashreplace") as file,
        ):
            file.write(header.removesuffix("\n}") + f',\n  "{key}": [')
            for index, record in enumerate(map(serialize_settings, records)):
                file.write(f"{',' if index else ''}\n    {json.dumps(record, ensure_ascii=False)}")
            file.write("\n  ]\n}\n")

    @contextmanager
    def read_document[T](self, path: Path, content_type: type[T]) -> Iterator[T]:
        """Yield the migrated and validated content. A ``SettingsError`` in the block counts as damage."""
        label, advice = f"{NAME} {self.name}", "Open an earlier copy, if you have one."
        damaged = f"{path.name} is damaged, or is not a {label}."
        try:
            if path.stat().st_size > self.max_megabytes << 20:
                raise DocumentError(f"{path.name} is not a {label}. It exceeds {self.max_megabytes:,} MB.")
            data = json.loads(path.read_bytes())
        except OSError as error:
            raise DocumentError(f"{path.name} cannot be opened. {error.strerror}.") from error
        except json.JSONDecodeError as error:
            message = f"{damaged} It cannot be read past line {error.lineno:,}. {advice}"
            raise DocumentError(message) from error
        except (ValueError, RecursionError) as error:
            raise DocumentError(f"{damaged} {advice}") from error
        if not isinstance(data, dict) or data.pop("format", None) != label:
            raise DocumentError(f"{path.name} is not a {label}.")
        data.pop("written_by", None)
        try:
            version = deserialize_settings(int, data.pop("version", None), "version")
            if version > self.current_version:
                raise DocumentError(f"{path.name} was saved by a newer {NAME}. Update {NAME} to open it.")
            if version < 1:
                raise SettingsError(f"The key 'version' must be at least 1, not {version}.")
            for migrate in self.migrations[version - 1 :]:
                migrate(data)
            yield deserialize_settings(content_type, data)
        except SettingsError as error:
            raise DocumentError(f"{path.name} is damaged. {error.message} {advice}") from error
