# cython: infer_types=True, annotation_typing=False
"""Evaluates the sequence model along a path. The .pxd file declares the C types and describes the fields."""

from typing import TYPE_CHECKING

import cython
import numpy as np
from cython.cimports.libc.math import log

from engine.arrays import Ints
from engine.detection.scorers.views import allocate_views, get_views

if TYPE_CHECKING:
    from engine.detection.scorers.control_flow.feature_index import FeatureIndex, Keys
    from engine.detection.scorers.control_flow.sequence_model import SequenceModel

# The second name of a constant is a C variable, which Python cannot import.
CONTEXT_COUNT = CONTEXTS = 7
RECENCY_COUNT = RECENCIES = 6
"""An activity has not occurred, occurred 1 to 4 events ago, or occurred earlier."""
HISTORY_LENGTH = HISTORY = 4
"""The path is padded with this many boundary codes, so that every position has a full history."""
LEVELS = 9
KEY_ROLE_COUNT = 8
SEEN, NEWEST, LAST, SECOND, THIRD, FOURTH, WHOLE, NEXT = range(KEY_ROLE_COUNT)
"""Zobrist hashing: a context's key is the XOR of a random number for each activity in each of these roles."""
PLAUSIBLE_PROB = 0.02
"""Context can make a pair of activities normal if its base probability is at least this."""


class ContextEncoder:
    """Computes the keys and features of each position of a path. An instance serves one thread."""

    def __init__(self, index: FeatureIndex, max_length: int) -> None:
        self.keys, self.table, self.columns = get_views(index.keys, index.table, index.columns)
        self.slot_offsets, self.slot_activities = get_views(index.slot_offsets, index.slot_activities)
        self.boundary = index.boundary
        self.activity_base, self.slot_base = index.activity_base, index.slot_base
        capacity = max_length + 2 * HISTORY
        self.path, self.newest, self.trace = get_views(*np.full((3, capacity), index.boundary, np.int32))
        self.set_keys, self.suffix_keys = allocate_views(2, (capacity,), np.longlong)
        self.counts = np.zeros(index.boundary + 2, np.int32).data
        self.contexts, self.rows = np.zeros(CONTEXTS, np.longlong).data, np.zeros(CONTEXTS, np.int32).data
        self.features = np.zeros((index.max_candidates, LEVELS), np.int32).data

    def push_event(self, position: int, activity: int) -> None:
        self.path[HISTORY + position] = activity
        if self.counts[activity]:
            self.set_keys[position + 1] = self.set_keys[position]
            self.newest[position + 1] = self.newest[position]
        else:
            self.set_keys[position + 1] = self.set_keys[position] ^ self.keys[activity, SEEN]
            self.newest[position + 1] = activity
        self.counts[activity] += 1

    def rewind_path(self, position: int, target: int) -> None:
        for k in range(target, position):
            self.counts[self.path[HISTORY + k]] -= 1

    def get_previous(self, position: int, lag: int) -> int:
        return self.path[HISTORY + position - lag]

    def hash_state(self, position: int) -> int:
        """Return a key for everything that the prediction at ``position`` depends on."""
        return (
            self.set_keys[position]
            ^ self.keys[self.newest[position], NEWEST]
            ^ self.keys[self.get_previous(position, 1), LAST]
            ^ self.keys[self.get_previous(position, 2), SECOND]
            ^ self.keys[self.get_previous(position, 3), THIRD]
            ^ self.keys[self.get_previous(position, 4), FOURTH]
        )

    def look_up_key(self, key: int) -> int:
        mask = len(self.table) - 1
        bucket = key & mask
        while self.table[bucket, 0] != key and self.table[bucket, 0] != 0:
            bucket = (bucket + 1) & mask
        return cython.cast(cython.int, self.table[bucket, 1])

    def find_contexts(self, position: int) -> None:
        """Fill ``contexts``, in the order of ``feature_index.LEVELS``."""
        last = self.keys[self.get_previous(position, 1), LAST]
        second, third = self.get_previous(position, 2), self.get_previous(position, 3)
        seen = self.set_keys[position] ^ self.keys[self.boundary, SEEN]
        self.contexts[0] = self.keys[self.newest[position], NEWEST]
        self.contexts[1] = self.keys[second, SECOND]
        self.contexts[2] = last ^ self.keys[second, SECOND]
        self.contexts[3] = seen
        self.contexts[4] = last ^ self.keys[min(second, third), THIRD] ^ self.keys[max(second, third), FOURTH]
        self.contexts[5] = last ^ seen
        self.contexts[6] = last ^ self.keys[second, SECOND] ^ self.keys[third, THIRD]

    def find_features(self, position: int) -> int:
        """Fill ``features`` for each candidate and level, and return the number of candidates."""
        first = cython.cast(cython.int, self.slot_offsets[self.get_previous(position, 1)])
        width = cython.cast(cython.int, self.slot_offsets[self.get_previous(position, 1) + 1]) - first
        self.find_contexts(position)
        for k in range(CONTEXTS):
            self.rows[k] = self.look_up_key(self.contexts[k])
        for k in range(width):
            activity = self.slot_activities[first + k]
            column, recency = self.columns[activity], cython.cast(cython.int, 0)
            if self.counts[activity]:
                recency += 1
                while recency <= HISTORY and self.get_previous(position, recency) != activity:
                    recency += 1
            self.features[k, 0] = self.activity_base + activity * RECENCIES + recency
            self.features[k, 1] = self.rows[0] + column
            self.features[k, 2] = self.rows[1] + column
            self.features[k, 3] = self.slot_base + (first + k) * RECENCIES + recency
            self.features[k, 4] = self.rows[2] + k
            self.features[k, 5] = self.rows[3] + column
            self.features[k, 6] = self.rows[4] + k
            self.features[k, 7] = self.rows[5] + k
            self.features[k, 8] = self.rows[6] + k
        return width

    def load_trace(self, codes: memoryview[int], start: int, stop: int) -> None:
        self.length: int = cython.cast(cython.int, stop - start)
        for position in range(self.length):
            self.trace[position] = codes[start + position]
        self.hash_suffixes()

    def hash_suffixes(self) -> None:
        """Terminate ``trace`` with the boundary code, and fill ``suffix_keys``."""
        self.trace[self.length] = self.boundary
        self.suffix_keys[self.length] = self.keys[self.boundary, WHOLE]
        for k in range(self.length - 1, -1, -1):
            self.suffix_keys[k] = self.prepend_hash(self.trace[k], self.suffix_keys[k + 1])

    def prepend_hash(self, activity: int, suffix_key: int) -> int:
        """Return the fingerprint of ``activity`` followed by the suffix with fingerprint ``suffix_key``."""
        mixed = (suffix_key & 0x3FFFFFFF) * 0x5BD1E995 + (suffix_key >> 30) * 0x1B873593
        return mixed ^ self.keys[activity, WHOLE]

    def hash_pairs(self, sources: Ints, targets: Ints) -> Keys:
        keys = np.asarray(self.keys)
        return keys[sources, WHOLE] ^ keys[targets, NEXT]

    def write_keys(
        self,
        codes: memoryview[int],
        offsets: memoryview[int],
        decisions: memoryview[int],
        contexts: memoryview[int],
        fingerprints: memoryview[int],
    ) -> None:
        """Write the keys of the decision and contexts of each event and trace end, and of each trace."""
        with cython.nogil:
            for trace in range(len(offsets) - 1):
                self.load_trace(codes, offsets[trace], offsets[trace + 1])
                fingerprints[trace] = self.suffix_keys[0]
                for position in range(self.length + 1):
                    event = offsets[trace] + trace + position
                    decisions[event] = self.hash_state(position) ^ self.keys[self.trace[position], NEXT]
                    self.find_contexts(position)
                    for k in range(CONTEXTS):
                        contexts[k, event] = self.contexts[k]
                    self.push_event(position, self.trace[position])
                self.rewind_path(self.length + 1, 0)

    def write_features(
        self,
        codes: memoryview[int],
        offsets: memoryview[int],
        targets: memoryview[int],
        features: memoryview[int],
    ) -> None:
        """Write the candidates' features of each event and trace end at its ``targets`` index, unless -1."""
        with cython.nogil:
            for trace in range(len(offsets) - 1):
                self.load_trace(codes, offsets[trace], offsets[trace + 1])
                for position in range(self.length + 1):
                    target = targets[offsets[trace] + trace + position]
                    if target >= 0:
                        for k in range(self.find_features(position)):
                            for level in range(LEVELS):
                                features[level, target + k] = self.features[k, level]
                    self.push_event(position, self.trace[position])
                self.rewind_path(self.length + 1, 0)


class Predictor(ContextEncoder):
    """Evaluates one model, and caches its predictions. ``cache_size`` must be a power of two."""

    def __init__(self, index: FeatureIndex, model: SequenceModel, max_length: int, cache_size: int) -> None:
        super().__init__(index, max_length)
        self.base_probs, self.factors = get_views(model.base_probs, model.factors)
        self.unigram_probs, self.max_probs = get_views(model.unigram_probs, model.max_probs)
        self.overflow_fractions, self.backoff_weights = get_views(
            model.overflow_fractions, model.backoff_weights
        )
        self.cache_keys = np.zeros(cache_size, np.longlong).data
        (self.cache,) = get_views(np.empty((cache_size, index.max_candidates)))
        self.budget = 0.0

    def predict_next(self, position: int) -> int:
        """Return the row of ``cache`` that has the probability of each candidate."""
        key = self.hash_state(position)
        row = key & (len(self.cache_keys) - 1)
        if self.cache_keys[row] == key:
            return row
        self.cache_keys[row] = key
        width = self.find_features(position)
        first = self.slot_offsets[self.get_previous(position, 1)]
        total = 0.0
        for k in range(width):
            probability = self.base_probs[first + k]
            for level in range(LEVELS):
                probability *= self.factors[self.features[k, level]]
            self.cache[row, k] = probability
            total += probability
        scale = 1 / total
        for k in range(width):
            self.cache[row, k] *= scale
        return row

    def find_slot(self, last: int, activity: int) -> int:
        slot = self.slot_offsets[last]
        while self.slot_activities[slot] != activity and self.slot_activities[slot] <= self.boundary:
            slot += 1
        return slot

    def get_slot_fraction(self, slot: int, last: int, activity: int) -> float:
        if self.slot_activities[slot] == activity:
            return 1
        pair = self.look_up_key(self.keys[last, WHOLE] ^ self.keys[activity, NEXT])
        return self.overflow_fractions[pair] + self.backoff_weights[last] * self.unigram_probs[activity]

    def score_event(self, position: int, activity: int) -> float:
        """Return the log probability of ``activity`` at ``position``."""
        self.budget -= 1
        last = self.get_previous(position, 1)
        slot = self.find_slot(last, activity)
        row = self.predict_next(position)
        fraction = self.get_slot_fraction(slot, last, activity)
        return log(min(self.cache[row, slot - self.slot_offsets[last]] * fraction, self.max_probs[activity]))

    def bound_pair(self, last: int, activity: int) -> float:
        """Return an upper bound on the gain from ``activity`` directly following ``last``, in any context."""
        slot = self.find_slot(last, activity)
        probability = self.base_probs[slot] * self.get_slot_fraction(slot, last, activity)
        return log(probability / PLAUSIBLE_PROB) if probability < PLAUSIBLE_PROB else 0
