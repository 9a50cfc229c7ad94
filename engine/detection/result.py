"""The result of a detection run."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints, Mask, Times
from engine.caching import cached_method
from engine.detection.alignment import AlignmentMove, align_trace
from engine.detection.case_scores import CaseScores
from engine.detection.deviation import Deviations, Pattern, build_deviation_table
from engine.detection.explanations.reasons import format_reason
from engine.detection.methods import METHODS
from engine.detection.options import DetectOptions
from engine.detection.records import collect_deviations
from engine.log.event_log import EventLog
from engine.mining.frequent import compute_variant_costs, mine_frequent
from engine.mining.model import Model
from engine.progress import Progress, no_progress, scale_progress


class _Details(NamedTuple):
    """What depends on the flags and takes time to compute."""

    model: Model
    model_coverage: float
    inclusion_costs: Ints
    deviations: Deviations
    pattern_of_case: Ints
    """Each case's index into ``deviations.patterns``, or -1."""


@dataclass(frozen=True, eq=False)
class Result:
    """Arrays have an entry for each case of ``log``, and ``case`` is an index into them."""

    log: EventLog
    options: DetectOptions
    case_scores: CaseScores = field(repr=False)

    @property
    def scores(self) -> Floats:
        return self.case_scores.scores

    @cached_property
    def flagged(self) -> Mask:
        return self.scores > self.options.cutoff if self._has_cutoff else self.case_scores.flagged

    @property
    def _has_cutoff(self) -> bool:
        return "cutoff" in METHODS[self.options.method].settings

    @property
    def is_left_censored(self) -> Mask:
        return self.case_scores.is_left_censored

    @property
    def is_right_censored(self) -> Mask:
        return self.case_scores.is_right_censored

    @cached_property
    def is_incomplete(self) -> Mask:
        return self.is_left_censored | self.is_right_censored

    @property
    def is_partial(self) -> bool:
        """Whether the run was stopped or is still going, so that more cases might be flagged."""
        return self.case_scores.is_partial

    @property
    def scored_attributes(self) -> tuple[str, ...]:
        return self.case_scores.attributes

    @property
    def model(self) -> Model:
        """The model of the most frequent variants of the unflagged, complete cases."""
        return self._get_details().model

    @property
    def model_coverage(self) -> float:
        """The fraction of those cases that ``model`` was mined from."""
        return self._get_details().model_coverage

    @property
    def inclusion_costs(self) -> Ints:
        """The costs on which the method decided or, if it uses none, those against ``model``."""
        return self._get_details().inclusion_costs

    @property
    def deviation_records(self) -> Deviations:
        return self._get_details().deviations

    @property
    def patterns(self) -> tuple[Pattern, ...]:
        return self.deviation_records.patterns

    @cached_property
    def deviations(self) -> pd.DataFrame:
        """A row for each flagged case and deviation, most unusual case first."""
        return build_deviation_table(self.log, [self.deviation_records])

    def with_cutoff(self, cutoff: float) -> Self:
        return replace(self, options=replace(self.options, cutoff=cutoff))

    def with_coverage(self, coverage: float | None) -> Self:
        return replace(self, options=replace(self.options, coverage=coverage))

    def compute_details(self, progress: Progress = no_progress) -> Self:
        """Compute the model, costs, deviations and patterns now, not on first use."""
        self._get_details(progress=progress)
        return self

    def get_reason(self, case: int) -> str:
        return format_reason(self.case_scores.get_statements(int(case))) if self.flagged[case] else ""

    def get_reasons(self, cases: Ints) -> pd.Index:
        flagged = self.flagged[cases]
        reasons = [self.get_reason(case) for case in cases[flagged].tolist()]
        return _take_texts(reasons, np.where(flagged, np.cumsum(flagged) - 1, -1))

    def compare(self, case: int) -> tuple[AlignmentMove, ...]:
        """Align a case with its nearest normal path. A case that is not flagged is aligned with itself."""
        edits = self.case_scores.get_edits(int(case)) if self.flagged[case] else ()
        trace = tuple(self.log.activity_codes[self.log.get_event_slice(case)].tolist())
        return align_trace(trace, edits, self.log.activities)

    @cached_property
    def cases(self) -> pd.DataFrame:
        """A row for each case, in the log's order."""
        return self.build_case_table(np.arange(self.log.case_count))

    def build_case_table(self, cases: Ints) -> pd.DataFrame:
        """Return some rows of ``self.cases`` without building the rest."""
        log, pattern_indices = self.log, self._get_details().pattern_of_case[cases]
        variants, variant_indices = np.unique(log.variants.variant_of_case[cases], return_inverse=True)
        traces = np.fromiter(map(log.variants.get_activity_names, variants.tolist()), object, len(variants))
        starts, ends = self._time_ranges
        columns = {
            "case_id": log.case_ids.take(cases),
            "flagged": self.flagged[cases],
            "score": self.scores[cases],
            "cost": self.inclusion_costs[cases],
            "kind": _take_texts([pattern.kind.value for pattern in self.patterns], pattern_indices),
            "reason": self.get_reasons(cases),
            "pattern": _take_texts([pattern.title for pattern in self.patterns], pattern_indices),
            "trace": traces[variant_indices],
            "start": starts[cases],
            "end": ends[cases],
            "steps": log.case_lengths[cases],
            "incomplete": self.is_incomplete[cases],
            "partial": np.full(len(cases), self.is_partial),
        }
        return pd.DataFrame(columns)

    @cached_property
    def variants(self) -> pd.DataFrame:
        """A row for each of ``log.variants``, represented by its most unusual case."""
        variants = self.log.variants
        ranks = np.where(self.flagged, self.scores, self.scores - np.ptp(np.append(self.scores, 0)) - 1)
        examples = pd.Series(ranks).groupby(variants.variant_of_case).idxmax().to_numpy(np.int64)
        flagged_counts = np.bincount(variants.variant_of_case[self.flagged], minlength=len(variants))
        columns = {
            "flagged": flagged_counts > 0,
            "flagged_cases": flagged_counts,
            "cost": self.inclusion_costs[examples],
            "score": self.scores[examples],
            "cases": variants.counts,
            "share": variants.counts / max(self.log.case_count, 1),
            "steps": np.diff(variants.offsets),
            "example": examples,
            "reason": self.get_reasons(examples),
        }
        return pd.DataFrame(columns)

    @cached_property
    def _time_ranges(self) -> tuple[Times, Times]:
        timestamps, starts = self.log.timestamps, self.log.offsets[:-1]
        if timestamps is None or not len(timestamps):
            return (np.full(self.log.case_count, np.datetime64("NaT", "us")),) * 2
        return np.minimum.reduceat(timestamps, starts), np.maximum.reduceat(timestamps, starts)

    @cached_method
    def _get_details(self, *, progress: Progress = no_progress) -> _Details:
        variants, costs, options = self.log.variants, self.case_scores.costs, self.options
        normal_variants = variants.variant_of_case[~self.flagged & ~self.is_incomplete]
        counts = np.bincount(normal_variants, minlength=len(variants))
        model, coverage = mine_frequent(variants, counts, options.coverage, scale_progress(progress, 0, 0.3))
        if costs is None:
            variant_costs = compute_variant_costs(model, variants, scale_progress(progress, 0.3, 0.6))
            costs = variant_costs[variants.variant_of_case]
        flagged, stage = np.flatnonzero(self.flagged), scale_progress(progress, 0.6, 1)
        score_floor = min(options.cutoff, 0) if self._has_cutoff else 0
        deviations = collect_deviations(self.log, self.case_scores, flagged, score_floor, stage)
        pattern_of_case = np.full(self.log.case_count, -1)
        for index, pattern in enumerate(deviations.patterns):
            pattern_of_case[pattern.cases] = index
        return _Details(model, coverage, costs, deviations, pattern_of_case)


def _take_texts(texts: list[str], indices: Ints) -> pd.Index:
    """Return ``texts`` at ``indices``, with "" for -1."""
    return pd.Index([*texts, ""], dtype="str").take(indices)
