"""An index of a log's variants that counts the cases that contain an n-gram or satisfy a rule."""

from collections import OrderedDict

import numpy as np

from engine.arrays import Ints, compute_offsets, find_run_starts
from engine.caching import cached_method
from engine.log.variants import Trace, Variants
from engine.mining.constraints.base import Occurrences, Support, TraceRule

BOUNDARY = -1
"""The token before the first event of a trace and after the last."""
_MAX_CACHED_ENTRIES = 2_000_000


class VariantIndex:
    def __init__(self, variants: Variants) -> None:
        self.variants = variants
        self.case_count = len(variants.variant_of_case)
        lengths = np.diff(variants.offsets)
        self.tokens = np.insert(variants.codes, variants.offsets, BOUNDARY)
        """All variants concatenated, with a ``BOUNDARY`` before each and one at the end."""
        self.variant_of_token = np.append(np.repeat(np.arange(len(variants)), lengths + 1), -1)
        self.boundaries = compute_offsets(lengths + 1)
        self._positions = np.argsort(self.tokens, kind="stable")
        self._offsets = compute_offsets(np.bincount(self.tokens + 1, minlength=len(variants.activities) + 1))
        self._occurrences: OrderedDict[str, Occurrences] = OrderedDict()

    def get_trace(self, variant: int) -> Trace:
        return tuple(self.tokens[self.boundaries[variant] + 1 : self.boundaries[variant + 1]].tolist())

    @cached_method
    def find_ngram_ends(self, ngram: Trace) -> Ints:
        """Return the index in ``tokens`` at which each occurrence of ``ngram`` ends."""
        if len(ngram) == 1:
            return self._positions[self._offsets[ngram[0] + 1] : self._offsets[ngram[0] + 2]]
        ends = self.find_ngram_ends(ngram[1:])
        ends = ends[ends >= len(ngram) - 1]
        return ends[self.tokens[ends - len(ngram) + 1] == ngram[0]]

    @cached_method
    def count_ngram_cases(self, ngram: Trace) -> int:
        if ngram == (BOUNDARY,):
            return self.case_count
        variants = self.variant_of_token[self.find_ngram_ends(ngram) - 1]
        return int(self.variants.counts[variants[find_run_starts(variants)]].sum())

    @cached_method
    def get_support(self, rule: TraceRule) -> Support:
        first, second = rule.activity_names[0], rule.activity_names[-1]
        activated, satisfied = rule.check_traces(self.get_occurrences(first), self.get_occurrences(second))
        counts = self.variants.counts.compress(activated)
        return Support(int(counts @ satisfied.compress(activated)), int(counts.sum()))

    def get_occurrences(self, activity: str) -> Occurrences:
        """Return an entry for each variant."""
        if (occurrences := self._occurrences.get(activity)) is None:
            if len(self._occurrences) * len(self.variants) > _MAX_CACHED_ENTRIES:
                self._occurrences.popitem(last=False)
            positions = self.find_ngram_ends((self.variants.activities.index(activity),))
            variants = self.variant_of_token[positions]
            occurrences = Occurrences.from_positions(positions, variants, len(self.variants))
            self._occurrences[activity] = occurrences
        return occurrences
