"""Selects one event per activity instance from its XES lifecycle transitions or BPAF states."""

import re

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from engine.arrays import Codes, Ints, Mask
from engine.log.importing.raw_table import EncodedColumn

UNKNOWN, START, COMPLETE, INTERMEDIATE, ABORT, _RUNNING = range(6)
# The first pattern that matches a whole value applies. Values have no case or punctuation.
_PATTERNS = {
    START: "start(ed)?|begin",
    COMPLETE: "(closed)?complete(d|dsuccess)?|end(ed)?|finish(ed)?|closed",
    ABORT: "(ate|pi)?abort(ed)?|withdrawn?|(auto|manual)?skip(ped)?|terminated?|((closed)?completed)?failed"
    "|(closed)?cancel(l?ed)?(aborted|error|exited|obsolete|terminated)?",
    _RUNNING: "openrunning(inprogress)?",
    INTERMEDIATE: r"scheduled?|(re)?assign(ed)?|suspend(ed)?|resumed?|open((not)?running\w*)?",
}


def classify_transition(text: str) -> int:
    name = re.sub(r"[\W_]", "", text.lower())
    return next((kind for kind, pattern in _PATTERNS.items() if re.fullmatch(pattern, name)), UNKNOWN)


def select_counted_events(
    cases: Codes, activities: Codes, transitions: EncodedColumn, lifecycle: str
) -> tuple[Mask, Mask]:
    """Return the masks of the counted events and of the events of aborted instances, given in event order.

    With ``lifecycle="complete"``, complete events count, and so do start events that are neither completed
    nor aborted. Intermediate transitions count only for an activity or case that would otherwise vanish.
    An event with a blank or unknown transition is an instance of its own.
    """
    kinds = np.array([*map(classify_transition, transitions.values.to_pylist()), UNKNOWN], np.int8)
    kinds = kinds[transitions.codes]
    primary, secondary = (COMPLETE, START) if lifecycle == "complete" else (START, COMPLETE)
    is_counted, is_aborted = (kinds == primary) | (kinds == UNKNOWN), kinds == ABORT
    if is_counted.all():
        return is_counted, is_aborted

    pairs = pa.array(cases.astype(np.int64) << 32 | activities).dictionary_encode().indices.to_numpy()
    if (kinds == _RUNNING).any():
        # BPAF repeats the running state whenever work resumes.
        events = _sort_by_pair((kinds != INTERMEDIATE) & (kinds != UNKNOWN), pairs)
        is_repeat = (kinds[events[1:]] == _RUNNING) & (kinds[events[:-1]] == _RUNNING)
        kinds[events[1:][is_repeat & (np.diff(pairs[events]) == 0)]] = INTERMEDIATE
        kinds[kinds == _RUNNING] = START
    if is_aborted.any():
        kinds[_find_aborted_starts(kinds, pairs)] = ABORT
    is_counted, is_aborted = (kinds == primary) | (kinds == UNKNOWN), kinds == ABORT

    events = _sort_by_pair(kinds == secondary, pairs)
    ranks = np.arange(len(events)) - np.searchsorted(pairs[events], pairs[events])
    primary_counts = np.bincount(pairs[kinds == primary], minlength=pairs.max() + 1)
    is_counted[events[ranks >= primary_counts[pairs[events]]]] = True
    is_aborted |= _broadcast_any(is_aborted, pairs) & ~_broadcast_any(is_counted, pairs)
    for groups in (activities, cases):
        is_counted |= ~_broadcast_any(is_counted, groups) & ~is_aborted
    return is_counted, is_aborted


def _find_aborted_starts(kinds: NDArray[np.int8], pairs: Codes) -> Ints:
    """Match starts with completions and aborts as nested brackets, and return the starts that are aborted."""
    events = _sort_by_pair(np.isin(kinds, (START, COMPLETE, ABORT)), pairs)
    is_start = kinds[events] == START
    levels = np.cumsum(np.where(is_start, 1, -1)) + ~is_start
    order = np.argsort(levels, kind="stable")
    opening, closing = events[order[:-1]], events[order[1:]]
    is_match = (np.diff(levels[order]) == 0) & (pairs[opening] == pairs[closing])
    return opening[is_match & (kinds[opening] == START) & (kinds[closing] == ABORT)]


def _sort_by_pair(mask: Mask, pairs: Codes) -> Ints:
    events = np.flatnonzero(mask)
    return events[np.argsort(pairs[events], kind="stable")]


def _broadcast_any(mask: Mask, groups: Codes) -> Mask:
    """Return, for each event, whether any event of its group is in ``mask``."""
    has_any = np.zeros(groups.max() + 1, bool)
    has_any[groups[mask]] = True
    return has_any[groups]
