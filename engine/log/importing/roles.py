"""Detects each column's role, by name and then by values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import filterfalse, islice
from typing import Any, NamedTuple

from engine.errors import LogError, SuggestedFix
from engine.formatting import format_list, quote_excerpt, quote_excerpts
from engine.log.importing.column_names import ROLE_COLUMN_NAMES, WEAK_COLUMN_NAMES, normalize_name
from engine.log.importing.date_formats import is_date, is_time_of_day
from engine.log.importing.lifecycle import COMPLETE, START, UNKNOWN, classify_transition
from engine.log.importing.raw_table import RawTable
from engine.log.importing.timestamp_roles import find_timestamp_columns, matches_majority
from engine.log.numbers import BLANK_NUMBER
from engine.log.options import ROLES, Names, ReadOptions, as_name_tuple

_ROLE_LABELS = {"case": "the case id", "activity": "the activity", "timestamp": "the time"}
_COUNTER_NAMES = ("step", "event", "schritt", "processstep")
_AMOUNT_WORDS = re.compile("amount|betrag|networth|netvalue")
_LETTER = re.compile(r"[^\W\d]")
_NUMBER = re.compile(r"[-+(]?\D{0,4}\d[\d.,'’\s]*(e[-+]?\d+)?\D{0,4}", re.IGNORECASE)


class DetectedRoles(NamedTuple):
    options: ReadOptions
    """With all detected roles set."""
    notes: tuple[str, ...]
    ambiguity_error: LogError | None
    """The first ambiguity that the user must resolve."""


def find_roles(table: RawTable, options: ReadOptions) -> DetectedRoles:
    detector = _RoleDetector(table, options)
    if options.recognise:
        detector.detect_roles()
    for role in ("case", "activity"):
        if not detector.assigned.get(role):
            detector.add_question(role, detector.list_free_columns())
    columns: dict[str, Any] = {role: detector.assigned.get(role) or (None,) for role in ROLES}
    columns = {role: names[0] if len(names) == 1 else names for role, names in columns.items()}
    columns["currency"] = columns["currency"] or options.currency
    resolved = replace(options, **columns, recognise=False)
    return DetectedRoles(resolved, tuple(detector.notes), next(iter(detector.questions), None))


def _is_measurement(text: str) -> bool:
    return is_date(text) or is_time_of_day(text) or bool(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", text))


class _RoleDetector:
    def __init__(self, table: RawTable, options: ReadOptions) -> None:
        self.sample = table.sample_columns()
        self.notes: list[str] = []
        self.questions: list[LogError] = []
        self._classifier = list(table.classifier)
        self._is_xes = table.kind == "xes"
        self._ignored = options.ignore
        self._detected: set[str] = set()
        self._normalized = {name: normalize_name(name) for name in self.sample}
        named = {role: names for role in ROLES if (names := getattr(options, role)) is not None}
        self.assigned = {role: self._resolve_names(role, names) for role, names in named.items()}

    def detect_roles(self) -> None:
        self._assign_role("case", lambda: self._match_names("case")[:1])
        self._assign_role("lifecycle_column", self._find_lifecycle)
        self._assign_role("activity", self._find_activity)
        self._assign_role("timestamp", self._find_timestamp)
        self._assign_role("person", lambda: self._match_names("person")[:1])
        self._assign_role("amount", self._find_amount)
        if not self._is_xes:
            self._assign_role("case", self._infer_case)
            self._assign_role("activity", self._infer_activity)
        for role in _ROLE_LABELS:
            for name in self.assigned.get(role, ()):
                cells = self.sample[name]
                if name in self._detected and self.sample.get(f"{name} (2)", cells) != cells:
                    self.add_question(role, [name, f"{name} (2)"])

    def list_free_columns(self) -> list[str]:
        taken = {name for names in self.assigned.values() for name in names}.union(self._ignored)
        return [name for name in self.sample if name not in taken]

    def add_question(self, role: str, names: list[str], prefix: str = "") -> None:
        question = f"Which column is {_ROLE_LABELS[role]}? " if role in _ROLE_LABELS else ""
        fixes = [SuggestedFix(name, {role: name}) for name in names]
        if role == "timestamp":
            fixes.append(SuggestedFix("None: use the order of the rows", {role: ""}))
        columns = quote_excerpts(names or self.sample)
        self.questions.append(LogError(f"{prefix}{question}The choice is between {columns}.", fixes))

    def _resolve_names(self, role: str, names: Names) -> tuple[str, ...]:
        """Return the columns that match ``names``, exactly or else after normalisation."""
        columns = []
        for name in as_name_tuple(names):
            similar = [column for column in self.sample if self._normalized[column] == normalize_name(name)]
            matches = [name] if name in self.sample else similar
            if len(matches) == 1:
                columns += matches
            else:
                self.add_question(role, list(self.sample), f"There is no column {quote_excerpt(name)}. ")
        return tuple(columns)

    def _assign_role(self, role: str, find: Callable[[], Iterable[str]]) -> None:
        if role not in self.assigned and (names := tuple(find())):
            self.assigned[role] = names
            self._detected.update(names)

    def _match_names(self, role: str, names: dict[str, list[str]] = ROLE_COLUMN_NAMES) -> list[str]:
        """Return the unassigned columns that have a known name for ``role``, best first."""
        ranks = {name: rank for rank, name in reversed(list(enumerate(names[role])))}
        known = [name for name in self.list_free_columns() if self._normalized[name] in ranks]
        return sorted(known, key=lambda name: (not self._get_values(name), ranks[self._normalized[name]]))

    def _get_values(self, name: str) -> list[str]:
        return [text for text in self.sample[name] if text]

    def _matches_majority(self, name: str, predicate: Callable[[str], object]) -> bool:
        return matches_majority(self._get_values(name)[:200], predicate)

    def _find_activity(self) -> list[str]:
        """Prefer the XES classifier. A numeric column named like "Step" is a counter, not the activity."""
        names = self._match_names("activity")
        if (keys := self._classifier) and keys != names[:1] and set(keys) <= set(self.list_free_columns()):
            prefix = f"The log's classifier names each activity by {format_list(keys, 'and')}"
            if not names or names[0] in keys:
                self.notes.append(f"{prefix}, so that was used.")
                return keys
            if [self.sample[key] for key in keys] != [self.sample[names[0]]]:
                self.notes.append(f"{prefix}. To use it, choose that as the activity.")
        numeric = filterfalse(self._has_letters, names)
        if counters := [name for name in numeric if self._normalized[name] in _COUNTER_NAMES]:
            others = set(self._list_candidates()) - set(self._match_names("person"))
            if any(map(self._has_letters, others)):
                names = [name for name in names if name not in counters]
        return names[:1]

    def _has_letters(self, name: str) -> bool:
        return self._matches_majority(name, _LETTER.search)

    def _find_lifecycle(self) -> list[str]:
        """The standard name suffices. Any other name needs values such as start and complete."""
        known = self._match_names("lifecycle_column")
        for name in known + self.list_free_columns():
            kinds = set(map(classify_transition, islice(dict.fromkeys(self._get_values(name)), 50)))
            if self._normalized[name].startswith("lifecycle") and name in known:
                return [name]
            has_activity = set(self._match_names("activity")) - {name} or self.assigned.get("activity")
            if not has_activity or not kinds or UNKNOWN in kinds:
                continue
            # The status of a whole case can be "Started", "Completed" or "Cancelled" too.
            if name in known or ({START, COMPLETE} <= kinds and self._varies_within_cases(name)):
                return [name]
        return []

    def _varies_within_cases(self, name: str) -> bool:
        case_column = self.assigned.get("case") or self._match_names("case", WEAK_COLUMN_NAMES)
        cases = self.sample[case_column[0]] if case_column else [""] * len(self.sample[name])
        return len(set(zip(cases, self.sample[name], strict=True))) > len(set(cases))

    def _find_timestamp(self) -> list[str]:
        known = self._match_names("timestamp")
        if self._is_xes:
            standard_names = ROLE_COLUMN_NAMES["timestamp"][:2]
            return [name for name in known if self._normalized[name] in standard_names][:1]
        sample = {name: self._get_values(name)[:200] for name in self.list_free_columns()}
        names, candidates = find_timestamp_columns(sample, known)
        if candidates:
            self.add_question("timestamp", candidates)
        return self._note_inference("timestamp", names) if set(known).isdisjoint(names) else names

    def _find_amount(self) -> list[str]:
        others = [name for name in self.list_free_columns() if _AMOUNT_WORDS.search(self._normalized[name])]
        for name in self._match_names("amount") + others:
            values = [text for text in self.sample[name] if not re.match(f"{BLANK_NUMBER}|^#", text)]
            if matches_majority(values[:200], _NUMBER.fullmatch):
                return [name]
        return []

    def _list_candidates(self) -> list[str]:
        """Return the unassigned, mostly nonblank columns that hold neither timestamps nor decimals."""
        filled_counts = {name: len(self._get_values(name)) for name in self.sample}
        min_count = 0.8 * max(1, *filled_counts.values())
        filled = [name for name in self.list_free_columns() if filled_counts[name] >= min_count]
        return [name for name in filled if not self._matches_majority(name, _is_measurement)]

    def _infer_case(self) -> list[str]:
        distinct_counts = {name: len(set(self._get_values(name))) for name in self._list_candidates()}
        repeating = [name for name, count in distinct_counts.items() if count < len(self._get_values(name))]
        named = [name for name in self._match_names("case", WEAK_COLUMN_NAMES) if name in repeating]
        ids = [name for name in repeating if self._matches_majority(name, re.compile(r"\S*\d\S*").fullmatch)]
        max_count = max((distinct_counts[name] for name in ids), default=0)
        ids = [name for name in ids if 2 * distinct_counts[name] >= max_count]
        return self._note_inference("case", named[:1] or (ids if len(ids) == 1 else []))

    def _infer_activity(self) -> list[str]:
        textual = [name for name in self._list_candidates() if self._has_letters(name)]
        if not (case := self.assigned.get("case")):
            return []
        cases = self.sample[case[0]]
        varying = list(filter(self._varies_within_cases, textual))
        named = [name for name in self._match_names("activity", WEAK_COLUMN_NAMES) if name in varying]
        named = [name for name in varying if re.search("activit|aktivit", self._normalized[name])] or named
        if not named and len(varying) > 1 and len(set(cases)) >= 20:
            # Most cases start with the same activity, but not with the same resource or location.
            first_rows = {case_id: row for row, case_id in reversed(list(enumerate(cases)))}.values()
            counts = {name: Counter(self.sample[name][row] for row in first_rows) for name in varying}
            varying = [name for name in varying if max(counts[name].values()) > 0.8 * len(first_rows)]
        return self._note_inference("activity", named[:1] or (varying if len(varying) == 1 else []))

    def _note_inference(self, role: str, names: list[str]) -> list[str]:
        for name in map(quote_excerpt, names):
            self.notes.append(f"The column {name} was taken as {_ROLE_LABELS[role]}, from its values.")
        return names
