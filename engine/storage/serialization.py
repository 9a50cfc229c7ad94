"""Conversion between settings and JSON values, validated against the settings' type annotations."""

from collections.abc import Iterator
from typing import Any

import msgspec

from engine.errors import SettingsError


def serialize_settings(settings: object) -> Any:
    return msgspec.to_builtins(settings)


def deserialize_settings[T](settings_type: type[T], data: object, key: str = "") -> T:
    """Raise ``SettingsError`` naming the first invalid or unknown key. ``key`` is the path of ``data``."""
    try:
        settings = msgspec.convert(data, settings_type)
    except UnicodeEncodeError as error:
        raise SettingsError(f"The value {error.object!a:.60} is not valid text.") from error
    except msgspec.ValidationError as error:
        message, _, path = str(error).partition(" - at `$")
        path = path.removesuffix("`")
        if isinstance(error.__cause__, SettingsError):
            message, path = error.__cause__.message, ".".join((path, *error.__cause__.settings[:1]))
        if path := f"{key}{path}".strip("."):
            message = f"The key '{path}' is not valid. {message}"
        raise SettingsError(message.replace("`", "'").removesuffix(".") + ".") from error
    for path in _iter_unknown_keys(data, serialize_settings(settings), key):
        raise SettingsError(f"The key {path.strip('.')!r:.200} is not known.")
    return settings


def _iter_unknown_keys(data: object, known: Any, path: str) -> Iterator[str]:
    """msgspec ignores keys that a dataclass lacks, which would drop a misspelt setting silently."""
    if isinstance(data, dict):
        for name, value in data.items():
            if name not in known:
                yield f"{path}.{name}"
            yield from _iter_unknown_keys(value, known[name], f"{path}.{name}")
    elif isinstance(data, list) and data and isinstance(data[0], dict):
        for index, value in enumerate(data):
            yield from _iter_unknown_keys(value, known[index], f"{path}[{index}]")
