"""The event log in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Codes, Floats, Ints, Mask, Times, compute_offsets, repeat_values
from engine.errors import LogError, SettingsError
from engine.formatting import quote_name
from engine.log.options import ReadOptions
from engine.log.period import ExtractPeriod, estimate_period
from engine.log.schema import AttributeColumn, ColumnType
from engine.log.source import Source
from engine.log.variants import Variants, find_variants

_NO_TIMESTAMPS = "This log has no dates or times."


@dataclass(frozen=True, eq=False)
class EventLog:
    """Events sorted by case, then in event order: case ``i`` is ``offsets[i]:offsets[i + 1]``.

    Every case has at least one event. Cases are in the order of their first row in the file.
    """

    case_ids: pd.Index
    offsets: Ints
    activities: tuple[str, ...]
    """The distinct activity names, sorted."""
    activity_codes: Codes
    """Each event's index into ``activities``."""
    source_rows: Ints
    """Each event's row number as in a spreadsheet, or its event number in XES."""
    timestamps: Times | None = None
    """Each event's local time in microseconds: as the file wrote it, or in ``ReadOptions.zone``."""
    attributes: Mapping[str, AttributeColumn] = field(default_factory=dict)
    source: Source | None = None
    utc_offsets: Codes | None = None
    """Each timestamp's UTC offset in seconds. ``None`` if the offsets are unknown or all equal."""

    @classmethod
    def from_traces(cls, traces: Iterable[Sequence[str]]) -> Self:
        """Build a log with a case for each trace, named 1, 2, 3 and so on."""
        cases = [list(trace) for trace in traces]
        if not all(cases):
            raise LogError(f"Trace {cases.index([]) + 1} has no steps. Every case needs at least one.")
        activities = pd.Categorical([str(activity) for case in cases for activity in case])
        return cls(
            case_ids=pd.Index([str(index + 1) for index in range(len(cases))], dtype="str"),
            offsets=compute_offsets(np.array([len(case) for case in cases], np.int64)),
            activities=tuple(activities.categories),
            activity_codes=activities.codes.astype(np.int32),
            source_rows=np.arange(1, len(activities) + 1),
        )

    @property
    def case_count(self) -> int:
        return len(self.case_ids)

    @property
    def event_count(self) -> int:
        return len(self.activity_codes)

    @property
    def read_options(self) -> ReadOptions:
        """The resolved import settings, which name the role columns; the defaults without a source."""
        return self.source.options if self.source else ReadOptions()

    @property
    def schema(self) -> dict[str, ColumnType]:
        return {name: column.schema.type for name, column in self.attributes.items()}

    @cached_property
    def case_lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def case_of_event(self) -> Codes:
        return repeat_values(np.arange(self.case_count, dtype=np.int32), self.case_lengths)

    @cached_property
    def extract_period(self) -> ExtractPeriod | None:
        """The period of the import settings, or else an estimate. ``None`` without timestamps."""
        if self.timestamps is None or not self.event_count:
            return None
        days = self.read_options.period
        return ExtractPeriod.from_days(*days) if days else estimate_period(self.timestamps)

    @cached_property
    def variants(self) -> Variants:
        return find_variants(self.activities, self.activity_codes, self.offsets)

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row an event: case_id, activity, timestamp if any, source_row, then the attributes as text."""
        columns: dict[str, object] = {"case_id": self.case_ids.take(self.case_of_event)}
        columns["activity"] = pd.Index(self.activities, dtype="str").take(self.activity_codes)
        if self.timestamps is not None:
            columns["timestamp"] = self.timestamps
        columns["source_row"] = self.source_rows
        for name, column in self.attributes.items():
            columns[f"{name} (attribute)" if name in columns else name] = column.to_categorical()
        return pd.DataFrame(columns)

    def get_event_slice(self, case: int) -> slice:
        return slice(int(self.offsets[case]), int(self.offsets[case + 1]))

    def find_cases_with(self, event_mask: Mask) -> Mask:
        """Return the mask of cases that have at least one event in ``event_mask``."""
        return np.logical_or.reduceat(event_mask, self.offsets[:-1])

    def require_timestamps(self) -> Times:
        if self.timestamps is None:
            raise SettingsError(_NO_TIMESTAMPS)
        return self.timestamps

    def require_period(self) -> ExtractPeriod:
        if self.extract_period is None:
            raise SettingsError(_NO_TIMESTAMPS)
        return self.extract_period

    def require_column(self, name: str) -> AttributeColumn:
        if name not in self.attributes:
            raise SettingsError(f"This log has no column {quote_name(name)}.")
        return self.attributes[name]

    def get_instants(self, events: Ints | slice = slice(None)) -> Times:
        """Return the times of ``events`` on one continuous clock, so that differences are elapsed time."""
        local = self.require_timestamps()[events]
        return local if self.utc_offsets is None else local - self.utc_offsets[events].astype("m8[s]")

    def get_numbers(self, name: str, events: Ints | slice = slice(None)) -> Floats:
        """Return the column ``name`` for ``events``, NaN where blank. Raise if it is not all numbers."""
        column = self.require_column(name)
        values, is_invalid, _ = column.schema.parsed_numbers
        if is_invalid.any() and (invalid := np.append(is_invalid, False)[column.codes]).any():
            event = int(invalid.argmax())
            row, text = self.source_rows[event], column.get_text(event)
            raise SettingsError(f"The column “{name}” is not all numbers: row {row} has “{text}”.")
        return np.append(values, np.nan)[column.codes[events]]

    def get_timestamps(self, name: str) -> Times:
        """Return the column ``name`` as local times, NaT where blank or unreadable."""
        column = self.require_column(name)
        return np.append(column.schema.parsed_timestamps, np.datetime64("NaT", "us"))[column.codes]

    def get_first_codes(self, codes: NDArray[np.signedinteger]) -> Ints:
        """Return each case's first non-negative entry of the per-event ``codes``, or -1."""
        filled = np.flatnonzero(codes >= 0)[::-1]
        first_codes = np.full(self.case_count, -1)
        first_codes[self.case_of_event[filled]] = codes[filled]
        return first_codes

    def with_period(self, days: tuple[date, date] | None) -> Self:
        """Return the log as if read with ``period=days``."""
        assert self.source is not None
        return replace(self, source=replace(self.source, options=replace(self.source.options, period=days)))

    def keep_events(self, event_mask: Mask) -> Self:
        """Return the log with only these events. Cases left empty are dropped; activity codes are kept."""
        if event_mask.all():
            return self
        lengths = np.add.reduceat(event_mask, self.offsets[:-1], dtype=np.int64)
        events = np.flatnonzero(event_mask)
        return replace(
            self,
            case_ids=self.case_ids[lengths > 0],
            offsets=compute_offsets(lengths[lengths > 0]),
            activity_codes=self.activity_codes[events],
            source_rows=self.source_rows[events],
            timestamps=None if self.timestamps is None else self.timestamps[events],
            utc_offsets=None if self.utc_offsets is None else self.utc_offsets[events],
            attributes={name: column.take_events(events) for name, column in self.attributes.items()},
        )

    def keep_cases(self, case_mask: Mask) -> Self:
        return self if case_mask.all() else self.keep_events(repeat_values(case_mask, self.case_lengths))
