"""Digests that detect whether a case has changed since it was reviewed.

Project files hold them, so the arithmetic here is part of the file format.
"""

import hashlib
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from engine.arrays import Ints, compute_offsets, concatenate_ranges, repeat_values
from engine.log.event_log import EventLog
from engine.storage.serialization import serialize_settings

Digests = NDArray[np.uint64]


def compute_extract_key(log: EventLog) -> str:
    """Return a digest of the file and its import settings, or "" without a file."""
    if log.source is None:
        return ""
    identity = json.dumps([log.source.sha256, serialize_settings(log.source.options)], sort_keys=True)
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def select_fingerprint_columns(log: EventLog) -> tuple[str, ...]:
    """Return all attributes but row numbers, which are assigned afresh in each extract."""
    roles = (log.read_options.person, log.read_options.amount)
    return tuple(name for name in log.attributes if name in roles or not _holds_row_numbers(log, name))


def _holds_row_numbers(log: EventLog, name: str) -> bool:
    """Return whether the values are distinct integers that do not exceed the file's row count."""
    texts = pa.array(log.attributes[name].categories)
    if len(texts) < log.event_count or not pc.all(pc.match_substring_regex(texts, r"^\d{1,9}$")).as_py():
        return False
    row_count = max(int(log.source_rows.max()), log.source.rows_read + 1 if log.source else 0)
    return bool(pc.max(texts.cast(pa.int64())).as_py() <= row_count)


def compute_fingerprints(log: EventLog, cases: Ints, columns: tuple[str, ...]) -> Digests:
    """Return each case's digest of its activities, their order, their times and their ``columns``."""
    lengths = log.case_lengths[cases]
    events = concatenate_ranges(log.offsets[cases], lengths)
    digests = (events - repeat_values(log.offsets[cases], lengths) + 1).astype(np.uint64)
    activity_hashes = _hash_texts(pd.Index(log.activities), log.activity_codes[events])
    digests = _mix_bits(_mix_bits(digests) ^ activity_hashes)
    if log.timestamps is not None:
        digests = _mix_bits(digests ^ log.timestamps[events].view(np.uint64))
    for name in columns:
        if (values := log.attributes.get(name)) is not None:  # A missing column counts as blank.
            digests ^= _hash_texts(values.categories, values.codes[events])
        digests = _mix_bits(digests)
    return np.add.reduceat(digests, compute_offsets(lengths)[:-1])


def _hash_texts(texts: pd.Index, codes: NDArray[np.integer]) -> Digests:
    is_used = np.zeros(len(texts) + 1, bool)
    is_used[codes] = True
    used_codes = np.flatnonzero(is_used[:-1])
    table = np.zeros(len(texts) + 1, np.uint64)
    used_texts = texts.take(used_codes).to_numpy(object)
    table[used_codes] = pd.util.hash_array(used_texts, hash_key="traceaudit case ", categorize=False)
    return table[codes]


def _mix_bits(values: Digests) -> Digests:
    """Apply the SplitMix64 finalizer, in which each input bit affects every output bit."""
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        values = (values ^ (values >> np.uint64(shift))) * np.uint64(factor)
    return values
