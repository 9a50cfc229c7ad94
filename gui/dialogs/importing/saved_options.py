"""Stores the import options that the user last chose for files with the same header."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace

from engine.errors import SettingsError
from engine.log.options import ROLES, ReadOptions, with_file_options
from engine.storage.serialization import deserialize_settings, serialize_settings
from gui.settings import get_settings

_VERSION = 1


def save_options(header: Iterable[str], explicit: ReadOptions, resolved: ReadOptions) -> None:
    """Store the options in ``explicit``, except those that apply to this file only."""
    options = replace(with_file_options(explicit, ReadOptions()), set_aside=False, period=None)
    if options == ReadOptions():
        get_settings().remove(_make_key(header))
    else:
        options = replace(options, **{role: getattr(resolved, role) for role in ROLES}, recognise=False)
        get_settings().setValue(
            _make_key(header), json.dumps({"version": _VERSION, "options": serialize_settings(options)})
        )


def load_options(header: Iterable[str], explicit: ReadOptions) -> ReadOptions | None:
    """Return the stored options, with the ``FILE_OPTIONS`` of ``explicit``."""
    try:
        stored = json.loads(str(get_settings().value(_make_key(header))))
        options = (
            deserialize_settings(ReadOptions, stored["options"]) if stored["version"] == _VERSION else None
        )
    except ValueError, KeyError, TypeError, SettingsError:
        return None
    return options and with_file_options(options, explicit)


def _make_key(header: Iterable[str]) -> str:
    return "mappings/" + hashlib.sha256(json.dumps(sorted(header)).encode()).hexdigest()[:24]
