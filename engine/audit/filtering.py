"""Application of a scope to a log, with an account of what each filter removed."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import Ints, Mask
from engine.audit.scope import Scope
from engine.errors import SettingsError
from engine.log.event_log import EventLog
from engine.log.period import ExtractPeriod
from engine.progress import Progress, no_progress

_STAGE = "Applying the scope"


@dataclass(frozen=True, eq=False, kw_only=True)
class ScopedLog(EventLog):
    """A subset of a log with a reference to all of it, for whatever must not depend on the scope."""

    unfiltered: EventLog
    origins: Ints
    """Each case's index in ``unfiltered``."""

    @cached_property
    def extract_period(self) -> ExtractPeriod | None:
        return self.unfiltered.extract_period

    def keep_events(self, event_mask: Mask) -> Self:
        if (subset := super().keep_events(event_mask)) is self:
            return self
        return replace(subset, origins=self.origins[self.find_cases_with(event_mask)])


def get_unfiltered(log: EventLog, cases: Ints) -> tuple[EventLog, Ints]:
    """Return the log before any filter, and the indices of ``cases`` in it."""
    return (log.unfiltered, log.origins[cases]) if isinstance(log, ScopedLog) else (log, cases)


@dataclass(frozen=True)
class FilterResult:
    description: str
    removed_case_count: int = 0
    removed_event_count: int = 0
    note: str = ""
    """Names that the filter has and the log lacks. The filter was still applied."""
    error: str = ""
    """Why the filter could not be applied, or that it leaves no case. This stops the audit."""


@dataclass(frozen=True, eq=False)
class Population:
    """The cases in scope, and the result of each filter."""

    log: EventLog
    filter_results: tuple[FilterResult, ...]

    def require_usable(self) -> None:
        for number, result in enumerate(self.filter_results, 1):
            if result.error:
                message = f"Filter {number} ({result.description}) cannot be used. {result.error}"
                raise SettingsError(f"{message} Change or remove it under Scope.")


def apply_scope(log: EventLog, scope: Scope, progress: Progress = no_progress) -> Population:
    """Apply the filters in order. One with an error is skipped, so that the others can still be shown."""
    if not scope.filters:
        return Population(log, ())
    columns = {field.name: getattr(log, field.name) for field in fields(EventLog)}
    remaining = ScopedLog(**columns, unfiltered=log, origins=np.arange(log.case_count))
    results = []
    for index, scope_filter in enumerate(scope.filters):
        progress(index / len(scope.filters), _STAGE)
        try:
            event_mask, note = scope_filter.match_events(remaining), scope_filter.describe_missing(log)
            if not event_mask.any():
                raise SettingsError(f"{note} It leaves no cases.".lstrip())
        except SettingsError as error:
            results.append(FilterResult(scope_filter.description, error=error.message))
            continue
        progress((index + 0.3) / len(scope.filters), _STAGE)
        previous, remaining = remaining, remaining.keep_events(event_mask)
        removed = previous.case_count - remaining.case_count, previous.event_count - remaining.event_count
        results.append(FilterResult(scope_filter.description, *removed, note))
    return Population(remaining, tuple(results))
