"""Searches and sorts cases and variants. These functions run in worker threads."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, Mask
from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.log.event_log import EventLog
from engine.progress import Progress

_REASON_BATCH_SIZE = 20_000


def match_substring(texts: Sequence[str] | object, query: str) -> Mask:
    """Return the mask of ``texts`` that contain ``query``, ignoring case."""
    array = pa.array(texts, pa.large_string(), from_pandas=True)
    matches = pc.match_substring(array, query, ignore_case=query.lower() != query.upper())
    return np.asarray(matches.fill_null(False))


def match_variant_activities(log: EventLog, query: str) -> Mask:
    variants = log.variants
    return np.logical_or.reduceat(
        match_substring(log.activities, query)[variants.codes], variants.offsets[:-1]
    )


def search_variants(log: EventLog, query: str) -> Mask:
    """Return the mask of variants with ``query`` in an activity name or a case id."""
    matches = match_variant_activities(log, query)
    matches[log.variants.variant_of_case[match_substring(log.case_ids, query)]] = True
    return matches


def search_cases(audit: Audit, reviews: Reviews, cases: Ints, query: str, progress: Progress) -> Ints:
    """Return the ``cases`` with ``query`` in their id, an activity, a person, the reason or the note."""
    log = audit.result.log
    matches = match_substring(log.case_ids.take(cases), query)
    matches |= match_variant_activities(log, query)[log.variants.variant_of_case[cases]]
    person = log.read_options.person
    progress(0, "Searching")
    if person is not None and person in log.attributes:
        people = log.attributes[person]
        person_matches = np.append(match_substring(people.categories, query), False)
        if person_matches.any():
            matches |= np.logical_or.reduceat(person_matches[people.codes], log.offsets[:-1])[cases]
    if len(reviews):
        matches |= match_substring(reviews.build_table(log, cases)["note"], query)
    # A numeric query is an id. In reasons it would match the counts.
    remaining = np.flatnonzero(~matches & audit.is_finding[cases] & (not query.isdigit()))
    for start in range(0, len(remaining), _REASON_BATCH_SIZE):
        progress(start / len(remaining), "Searching")
        batch = remaining[start : start + _REASON_BATCH_SIZE]
        matches[batch] = match_substring(audit.explain_cases(cases[batch]), query)
    return cases[matches]


def sort_by_score(audit: Audit, cases: Ints) -> Ints:
    return cases[np.argsort(-audit.result.scores[cases], kind="stable")]
