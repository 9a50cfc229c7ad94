"""Assigns an index to every feature of the sequence model. It is built once for a log.

At each position of a trace, the process makes a *decision* among *candidates*: the most frequent successors
of the last activity, each in a *slot*, and one more slot for any other activity. At each *level* of context
a candidate has one *feature*, whose factor multiplies its probability.
"""

from enum import Enum, auto

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.arrays import Floats, Ints, compute_offsets, concatenate_ranges
from engine.detection.scorers.control_flow import predictor_kernel as kernel
from engine.detection.scorers.views import get_views
from engine.log.variants import Variants


class FeatureType(Enum):
    ACTIVITY_BY_RECENCY = auto()
    SLOT_BY_RECENCY = auto()
    CONTEXT_BY_ACTIVITY = auto()
    CONTEXT_BY_SLOT = auto()


LEVELS = (
    FeatureType.ACTIVITY_BY_RECENCY,  # the number of events since the candidate last occurred
    FeatureType.CONTEXT_BY_ACTIVITY,  # the newest activity: the last one to occur for the first time
    FeatureType.CONTEXT_BY_ACTIVITY,  # the second-last activity
    FeatureType.SLOT_BY_RECENCY,  # the last activity, and the candidate's recency
    FeatureType.CONTEXT_BY_SLOT,  # the last two activities
    FeatureType.CONTEXT_BY_ACTIVITY,  # the set of activities so far
    FeatureType.CONTEXT_BY_SLOT,  # the last activity, and the two before it in either order
    FeatureType.CONTEXT_BY_SLOT,  # the last activity, and the set of activities so far
    FeatureType.CONTEXT_BY_SLOT,  # the last three activities
)
"""From general to specific. Each level corrects the prediction of the earlier ones."""
MAX_SUCCESSORS = 16
MAX_COLUMNS = 64
"""Contexts without the last activity have a feature for each frequent activity, and one for the rest."""
MAX_TRAINING_EVENTS = 600_000
"""The approximate total length of the training variants, which bounds memory."""

Keys = NDArray[np.longlong]


class FeatureIndex:
    def __init__(self, variants: Variants) -> None:
        self.boundary = len(variants.activities)
        """The code for the start and end of a trace. The next code means "any other activity"."""
        self.max_candidates = MAX_SUCCESSORS + 1
        self.sample_weights = _subsample_variants(variants)
        """The number of variants that each one represents in training, or 0 if it is not sampled."""
        shape = (self.boundary + 1, kernel.KEY_ROLE_COUNT)
        self.keys = np.random.default_rng(0).integers(1, 1 << 62, shape, np.longlong)
        self.table: Keys = np.zeros((1, 2), np.longlong)
        """A hash table from contexts to their first feature, and from pairs and variants to index + 1."""
        self.activity_base = self.slot_base = 0

        sample = np.flatnonzero(self.sample_weights)
        lengths = np.diff(variants.offsets)[sample]
        codes = variants.codes[concatenate_ranges(variants.offsets[sample], lengths)]
        offsets = compute_offsets(lengths)
        events = np.insert(codes, offsets[1:], self.boundary).astype(np.int64)
        self.variant_of_event = np.repeat(sample, lengths + 1)
        self.position_of_event = concatenate_ranges(np.zeros_like(lengths), lengths + 1)
        pair_of_event, rank = self._assign_slots(events, np.sqrt(variants.counts)[self.variant_of_event])

        decisions, fingerprints = np.empty(len(events), np.longlong), np.empty(len(sample), np.longlong)
        contexts = np.empty((kernel.CONTEXT_COUNT, len(events)), np.longlong)
        encoder = kernel.ContextEncoder(self, int(lengths.max()))
        encoder.write_keys(*get_views(codes, offsets, decisions, contexts, fingerprints))

        self.decision_of_event, distinct = pd.factorize(decisions)
        examples = np.empty(len(distinct), np.int64)
        examples[self.decision_of_event] = np.arange(len(events))
        self.pair_of_decision = pair_of_event[examples]
        last = self.pair_sources[self.pair_of_decision]
        widths = np.diff(self.slot_offsets)[last]
        self.candidate_offsets = compute_offsets(widths)
        self.observed_candidates = self.candidate_offsets[:-1] + rank[self.pair_of_decision]
        self.slot_of_candidate = concatenate_ranges(self.slot_offsets[last], widths)

        cases = np.bincount(self.decision_of_event, variants.counts[self.variant_of_event]).astype(float)
        entries = self._assign_features(contexts[:, examples], cases, widths)
        pairs = encoder.hash_pairs(self.pair_sources[self.is_overflow], self.pair_targets[self.is_overflow])
        recurring = variants.counts[sample] > 1
        entries += [(pairs, np.arange(len(pairs)) + 1), (fingerprints[recurring], sample[recurring] + 1)]
        self.table = _build_hash_table(*map(np.concatenate, zip(*entries, strict=True)))

        targets = np.full(len(events), -1)
        targets[examples] = self.candidate_offsets[:-1]
        self.features = np.empty((len(LEVELS), self.candidate_offsets[-1]), np.int32)
        """Indexed by level and candidate."""
        encoder = kernel.ContextEncoder(self, int(lengths.max()))
        encoder.write_features(*get_views(codes, offsets, targets, self.features))

    def _assign_slots(self, events: Ints, weights: Floats) -> tuple[Ints, Ints]:
        """Return each event's directly-follows pair, and each pair's rank among the slots of its source."""
        size = self.boundary + 1
        pair_of_event, pairs = pd.factorize(np.roll(events, 1) * size + events)
        order = np.lexsort((pairs, -np.bincount(pair_of_event, weights), pairs // size))
        self.pair_sources, self.pair_targets = np.divmod(pairs[order], size)
        degrees = np.bincount(self.pair_sources, minlength=size)
        rank = np.minimum(np.arange(len(pairs)) - compute_offsets(degrees)[self.pair_sources], MAX_SUCCESSORS)
        self.is_overflow = rank == MAX_SUCCESSORS
        self.slot_offsets = compute_offsets(np.minimum(degrees, MAX_SUCCESSORS) + 1)
        self.slot_of_pair = self.slot_offsets[self.pair_sources] + rank
        self.slot_activities = np.full(self.slot_offsets[-1], size, np.int32)
        self.slot_activities[self.slot_of_pair[~self.is_overflow]] = self.pair_targets[~self.is_overflow]
        by_frequency = np.argsort(-np.bincount(events, weights, size + 1), kind="stable")
        self.columns = np.minimum(np.argsort(by_frequency), MAX_COLUMNS - 1).astype(np.int32)
        return np.argsort(order)[pair_of_event], rank

    def _assign_features(self, contexts: Keys, cases: Floats, widths: Ints) -> list[tuple[Keys, Ints]]:
        """Give each level a range of features. Return the keys and first features of the contexts."""
        # The features below the first bound keep the factor 1. Pruned contexts use them.
        self.level_bounds = [MAX_COLUMNS]
        entries, rows = [], iter(contexts)
        for level in LEVELS:
            start = self.level_bounds[-1]
            if level is FeatureType.ACTIVITY_BY_RECENCY:
                self.activity_base, stop = start, start + kernel.RECENCY_COUNT * (self.boundary + 2)
            elif level is FeatureType.SLOT_BY_RECENCY:
                self.slot_base, stop = start, start + kernel.RECENCY_COUNT * len(self.slot_activities)
            else:
                context, keys = pd.factorize(next(rows))
                sizes = np.full(len(keys), min(self.boundary + 2, MAX_COLUMNS))
                if level is FeatureType.CONTEXT_BY_SLOT:
                    sizes[context] = widths
                # A context that occurs in one case only does not generalise.
                is_kept = np.bincount(context, cases) > 1
                starts = start + compute_offsets(sizes[is_kept])
                entries.append((keys[is_kept], starts[:-1]))
                stop = int(starts[-1])
            self.level_bounds.append(stop)
        return entries


def _subsample_variants(variants: Variants) -> Floats:
    """Return sample weights: 1 for the most frequent variants, and a systematic sample of the others."""
    sizes = np.cumsum(np.diff(variants.offsets) + 1)
    weights = np.ones(len(variants))
    if sizes[-1] > MAX_TRAINING_EVENTS:
        frequent_count = int(np.searchsorted(sizes, MAX_TRAINING_EVENTS // 2))
        stride = int(np.ceil(2 * sizes[-1] / MAX_TRAINING_EVENTS)) - 1
        weights[frequent_count:] = 0
        weights[frequent_count::stride] = stride
    return weights


def _build_hash_table(keys: Keys, values: Ints) -> Keys:
    """Return a table with linear probing, for ``ContextEncoder.look_up_key``. A missing key maps to 0."""
    size = 1 << (3 * len(keys) + 1).bit_length()
    table = np.zeros((size, 2), np.longlong)
    buckets = keys % size
    while len(keys):
        is_free = table[buckets, 0] == 0
        table[buckets[is_free], 0] = keys[is_free]
        is_stored = table[buckets, 0] == keys
        table[buckets[is_stored], 1] = values[is_stored]
        keys, values, buckets = keys[~is_stored], values[~is_stored], (buckets[~is_stored] + 1) % size
    return table
