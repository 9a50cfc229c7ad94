"""The one record of everything that is found, by any detection method or control."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.arrays import Floats, Ints, Mask, find_run_starts
from engine.errors import SettingsError
from engine.log.amounts import compute_case_amounts
from engine.log.event_log import EventLog


class DeviationKind(StrEnum):
    MISSING = "missing"
    ORDER = "out of order"
    REPEATED = "repeated"
    UNEXPECTED = "unexpected"
    VALUE = "unusual value"
    CONTROL = "control breach"


@dataclass(frozen=True, order=True)
class DeviationKey:
    """The identity of a deviation. It has no prose and no codes, so it is equal across runs and extracts."""

    kind: DeviationKind
    subtype: str = ""
    activities: tuple[str, ...] = ()
    column: str = ""
    control: str = ""
    segment: tuple[str, ...] = ()
    """The segment's column and value, if cases are compared within segments."""

    def __str__(self) -> str:
        """Return the stored form: a JSON list of the fields, without trailing empty ones."""
        values = list(astuple(self))
        while not values[-1]:
            values.pop()
        return json.dumps(values, ensure_ascii=False)


class PatternText(NamedTuple):
    title: str
    topic: str
    """A more general title, for when two keys yield the same one."""
    evidence: str


@dataclass(frozen=True, eq=False)
class Pattern:
    """The cases whose strongest deviation has one key."""

    key: DeviationKey
    title: str
    evidence: str
    cases: Ints
    """Most unusual first."""
    score: float
    """The sum of the cases' scores, by which patterns are ranked."""

    @property
    def kind(self) -> DeviationKind:
        return self.key.kind


@dataclass(frozen=True, eq=False)
class Deviations:
    """Columns with a row for each case and key, most severe case first. Text is rendered on demand."""

    keys: tuple[DeviationKey, ...]
    key_indices: Ints
    cases: Ints
    source_rows: Ints
    """Two columns: the source rows of the events that delimit the deviation, or 0 for none."""
    scores: Floats
    evidence: Ints
    """Two columns: a count and the total that it is out of, or a control's measured value and its limit."""
    is_primary: Mask
    """Whether the row is its case's strongest deviation in this record."""
    explain_rows: Callable[[Ints], pa.Array]
    describe_pattern: Callable[[Ints], PatternText]
    """Takes rows that share a key."""
    score_floor: float = 0.0
    """Subtracted from ``scores`` in ranking patterns, so that every case adds to its pattern's score."""

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        groups = self.group_rows(np.flatnonzero(self.is_primary))
        texts = [self.describe_pattern(rows) for rows in groups]
        title_counts = Counter(text.title for text in texts)
        patterns = []
        for rows, text in zip(groups, texts, strict=True):
            key = self.keys[self.key_indices[rows[0]]]
            title = text.title if title_counts[text.title] == 1 else text.topic
            score = round(float((self.scores[rows] - self.score_floor).sum()), 4)
            patterns.append(Pattern(key, title, text.evidence, self.cases[rows], score))
        return tuple(sorted(patterns, key=lambda pattern: (-pattern.score, -len(pattern.cases), pattern.key)))

    def group_rows(self, rows: Ints) -> list[Ints]:
        rows = rows[np.argsort(self.key_indices[rows], kind="stable")]
        return np.split(rows, find_run_starts(self.key_indices[rows]))[1:]


def build_deviation_table(log: EventLog, records: Sequence[Deviations]) -> pd.DataFrame:
    """Render ``records`` as the public table. A case in several currencies has a blank amount."""
    table = pd.concat([_render_records(log, record) for record in records], ignore_index=True)
    cases = np.concatenate([record.cases for record in records])
    with suppress(SettingsError):
        if amounts := compute_case_amounts(log):
            table["amount"], table["currency"] = amounts.get_single_amounts(cases)
    return table


def _render_records(log: EventLog, records: Deviations) -> pd.DataFrame:
    rows, titles = np.arange(len(records.cases)), {pattern.key: pattern.title for pattern in records.patterns}
    for group in records.group_rows(rows):
        if (key := records.keys[records.key_indices[group[0]]]) not in titles:
            titles[key] = records.describe_pattern(group).topic

    def expand_texts(format_key: Callable[[DeviationKey], str]) -> pd.Index:
        return pd.Index([format_key(key) for key in records.keys], dtype="str").take(records.key_indices)

    columns = {
        "case_id": log.case_ids.take(records.cases),
        "kind": expand_texts(lambda key: key.kind.value),
        "pattern": expand_texts(lambda key: titles.get(key, "")),
        "score": records.scores,
        "flagged": np.ones(len(rows), bool),
        "amount": np.full(len(rows), np.nan),
        "reason": pd.array(records.explain_rows(rows), dtype="str"),
        "currency": expand_texts(lambda key: ""),
        "key": expand_texts(str),
        **dict(zip(("first_row", "last_row"), records.source_rows.T, strict=True)),
        **dict(zip(("count", "total"), records.evidence.T, strict=True)),
    }
    return pd.DataFrame(columns)
