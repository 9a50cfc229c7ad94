"""The engine's exceptions. Messages are written for the user; suggested fixes are data."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

_MAX_LISTED_FIXES = 3


class SuggestedFix(NamedTuple):
    """A change of import settings that resolves an error: a button in the window, a flag in the CLI."""

    label: str
    changes: Mapping[str, Any]
    """Values by ``ReadOptions`` field name."""


class TraceAuditError(Exception):
    """An error that the user can correct.

    ``fixes`` are complete alternatives. ``settings`` names the ``ReadOptions`` fields for which only the user
    can supply a value. ``str(error)`` appends both to ``message`` as keyword arguments.
    """

    def __init__(
        self, message: str, fixes: Iterable[SuggestedFix] = (), settings: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.message = message
        self.fixes = tuple(fixes)
        self.settings = tuple(settings)
        self.file_name = ""
        """The input file, if ``message`` does not name it."""

    @property
    def full_message(self) -> str:
        """``message`` prefixed with ``file_name``, without any fix."""
        return f"{self.file_name}: {self.message}" if self.file_name else self.message

    def format_message(self, format_setting: Callable[[str, Any], str]) -> str:
        """Append the fixes, rendered by ``format_setting(name, value)``. ``...`` stands for any value."""
        fixes, settings = self.fixes, self.settings
        if len(fixes) > _MAX_LISTED_FIXES:
            settings = (*(name for fix in fixes for name in fix.changes), *settings)
            fixes = ()
        options = [" ".join(format_setting(*change) for change in fix.changes.items()) for fix in fixes]
        options += [format_setting(name, ...) for name in dict.fromkeys(settings)]
        return f"{self.full_message} Use {' or '.join(options)}." if options else self.full_message

    def __str__(self) -> str:
        return self.format_message(lambda name, value: f"{name}={'...' if value is ... else repr(value)}")


class LogError(TraceAuditError):
    """An input cannot be read. The message names the file, the position and the value."""


class SettingsError(TraceAuditError, ValueError):
    """A setting is out of range or does not apply to the log."""


class SaveError(TraceAuditError):
    """A file could not be written. Its previous content is unchanged."""


class Cancelled(Exception):
    """Raised by a progress callback to cancel the operation that calls it."""


def validate_setting(name: str, is_valid: bool, message: str) -> None:
    if not is_valid:
        raise SettingsError(message, settings=[name])


def validate_settings(options: object, checks: Mapping[str, tuple[bool, str]]) -> None:
    """Raise for the first failed check. ``checks`` maps a field of ``options`` to (is valid, expectation)."""
    for name, (is_valid, expected) in checks.items():
        if not is_valid:
            raise SettingsError(
                f"The setting '{name}' must be {expected}, not {getattr(options, name)!r:.60}."
            )
