"""The auditor's reviews. They are keyed by case id, so they persist across runs, scopes and extracts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from numpy.typing import NDArray

from engine.arrays import Ints, Mask, create_empty_indices
from engine.audit.filtering import get_unfiltered
from engine.audit.fingerprints import compute_extract_key, compute_fingerprints, select_fingerprint_columns
from engine.log.event_log import EventLog

_MAX_GROUP_SIZE = 10_000
"""Larger groups are split, so that serializing one never holds the GIL for long."""


class Status(StrEnum):
    OPEN = "open"
    FINDING = "finding"
    EXPLAINED = "explained"


class Review(Struct, frozen=True, rename={"marked_at": "time", "extract_key": "extract"}):
    """A record shared by all the cases that were marked together."""

    status: Status = Status.OPEN
    note: str = ""
    reviewer: str = ""
    marked_at: str = ""
    """On the reviewer's clock, with its offset: 2025-03-31 14:05:09+02:00."""
    extract_key: str = ""
    columns: tuple[str, ...] = ()
    """The columns included in the cases' fingerprints."""


@dataclass(frozen=True)
class ReviewSummary:
    status_counts: dict[Status, int]
    """The number of cases with each status that occurs. Unmarked cases are open."""
    note: str | None
    """The note that they all have, or ``None`` if their notes differ."""
    shared: Review | None
    """The record, if they were all marked together."""
    changed_count: int


@dataclass(frozen=True, eq=False)
class Reviews:
    """The arrays have an entry for each reviewed case, whether or not the current log contains it."""

    records: tuple[Review, ...] = ()
    case_ids: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))
    record_indices: Ints = field(default_factory=create_empty_indices)
    digests: NDArray[np.uint64] = field(default_factory=lambda: np.empty(0, np.uint64))

    def __len__(self) -> int:
        return len(self.case_ids)

    def build_table(self, log: EventLog, cases: Ints) -> pd.DataFrame:
        """Return status, note, reviewer, reviewed_at and changed for each case. An unmarked case is open."""
        cases = np.asarray(cases, np.int64)
        entries = self._find_entries(log, cases)
        records, indices = self._get_records(entries)
        rows = [(str(review.status), review.note, review.reviewer, review.marked_at) for review in records]
        table = pd.DataFrame(rows, columns=["status", "note", "reviewer", "reviewed_at"], dtype="str")
        changed = self._find_changed(log, cases, entries, records, indices)
        return table.take(indices).reset_index(drop=True).assign(changed=changed)

    def get_statuses(self, log: EventLog, cases: Ints) -> NDArray[np.int8]:
        """Return each case's status as an index into ``Status``. Much faster than ``build_table``."""
        status_indices = [list(Status).index(review.status) for review in (*self.records, Review())]
        entry_statuses = np.array(status_indices, np.int8)[np.append(self.record_indices, -1)]
        return entry_statuses[self._find_entries(log, cases)]

    def summarize_cases(self, log: EventLog, cases: Ints) -> ReviewSummary:
        entries = self._find_entries(log, cases)
        records, indices = self._get_records(entries)
        statuses: Counter[Status] = Counter()
        for review, count in zip(records, np.bincount(indices).tolist(), strict=True):
            statuses[review.status] += count
        notes = {review.note for review in records}
        return ReviewSummary(
            dict(statuses),
            notes.pop() if len(notes) == 1 else None,
            records[0] if len(records) == 1 and records[0].marked_at else None,
            int(self._find_changed(log, cases, entries, records, indices).sum()),
        )

    def mark_cases(
        self, log: EventLog, cases: Ints, status: str | None, note: str | None, reviewer: str, time: datetime
    ) -> Reviews:
        """Return a copy with ``cases`` marked. A ``status`` or ``note`` of ``None`` is left unchanged."""
        cases = pd.unique(np.asarray(cases, np.int64))
        if not len(cases):
            return self
        entries = self._find_entries(log, cases)
        old_records, indices = self._get_records(entries)
        unfiltered, origins = get_unfiltered(log, cases)
        timestamp = (time if time.tzinfo else time.astimezone()).isoformat(" ", "seconds")
        extract, columns = compute_extract_key(unfiltered), select_fingerprint_columns(unfiltered)
        new_records: dict[Review, int] = {}
        record_indices = []
        for old in old_records:
            new_note = old.note if note is None else note
            new = Review(Status(status or old.status), new_note, reviewer, timestamp, extract, columns)
            record_indices.append(len(self.records) + new_records.setdefault(new, len(new_records)))
        is_kept = np.ones(len(self), bool)
        is_kept[entries[entries >= 0]] = False
        return Reviews(
            self.records + tuple(new_records),
            self.case_ids[is_kept].append(log.case_ids.take(cases)),
            np.concatenate([self.record_indices[is_kept], np.array(record_indices)[indices]]),
            np.concatenate([self.digests[is_kept], compute_fingerprints(unfiltered, origins, columns)]),
        )

    def select_open_or_matching(self, log: EventLog, cases: Ints, status: Status) -> Ints:
        """Return those of ``cases`` that are open or already have ``status``."""
        records, indices = self._get_records(self._find_entries(log, cases))
        return cases[np.array([review.status in (Status.OPEN, status) for review in records], bool)[indices]]

    def count_absent_cases(self, log: EventLog) -> int:
        """Count the reviewed cases that ``log`` lacks. Their reviews are kept."""
        return len(self) - int((self._find_entries(log, np.arange(log.case_count)) >= 0).sum())

    def iter_groups(self) -> Iterator[tuple[Review, list[str], NDArray[np.uint64]]]:
        """Yield each record that is still in use, oldest first, with its cases' ids and fingerprints."""
        order = np.argsort(self.record_indices, kind="stable")
        record_indices, starts = np.unique(self.record_indices[order], return_index=True)
        case_ids, digests = pa.array(self.case_ids.take(order)), self.digests[order]
        for index, (start, stop) in zip(record_indices, pairwise([*starts.tolist(), len(self)]), strict=True):
            for first in range(start, stop, _MAX_GROUP_SIZE):
                batch = slice(first, min(first + _MAX_GROUP_SIZE, stop))
                yield self.records[index], case_ids[batch].to_pylist(), digests[batch]

    def _find_entries(self, log: EventLog, cases: Ints) -> Ints:
        """Return each case's index into the arrays, or -1."""
        if not len(self):
            return np.full(len(cases), -1)
        requested, reviewed = pa.array(log.case_ids.take(cases)), pa.array(self.case_ids)
        if len(requested) >= len(reviewed):
            return np.asarray(pc.index_in(requested, reviewed).fill_null(-1), np.int64)
        # Hashing costs more than looking up, so the longer list is only scanned.
        matches = np.flatnonzero(np.asarray(pc.is_in(reviewed, requested)))
        indices = pc.index_in(requested, reviewed.take(matches)).fill_null(-1)
        return np.append(matches, -1)[np.asarray(indices)]

    def _get_records(self, entries: Ints) -> tuple[list[Review], Ints]:
        """Return the distinct records of ``entries``, and each entry's index among them."""
        record_indices = np.full(len(entries), -1)
        record_indices[entries >= 0] = self.record_indices[entries[entries >= 0]]
        indices, records = pd.factorize(record_indices)
        return [self.records[index] if index >= 0 else Review() for index in records], indices

    def _find_changed(
        self, log: EventLog, cases: Ints, entries: Ints, records: list[Review], indices: Ints
    ) -> Mask:
        unfiltered, origins = get_unfiltered(log, cases)
        key = compute_extract_key(unfiltered)
        compared = [review.columns if not key or review.extract_key != key else None for review in records]
        changed = np.zeros(len(cases), bool)
        for columns in {columns for columns in compared if columns is not None}:
            rows = np.array([other == columns for other in compared])[indices] & (entries >= 0)
            digests = compute_fingerprints(unfiltered, origins[rows], columns)
            changed[rows] = digests != self.digests[entries[rows]]
        return changed
