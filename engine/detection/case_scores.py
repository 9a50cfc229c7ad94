"""Runs one method on each segment of a log, and merges the outputs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np

from engine.arrays import Ints, Mask
from engine.caching import cached_method
from engine.detection.censoring import pad_censored_cases
from engine.detection.detector_output import DetectorOutput, TraceEdit
from engine.detection.explanations.reasons import StatementBuilder
from engine.detection.explanations.statement import Statement
from engine.detection.methods import METHODS
from engine.detection.options import DetectOptions
from engine.errors import SettingsError
from engine.log.event_log import EventLog
from engine.progress import Progress, no_progress, scale_progress

MAX_SEGMENTS = 200
_SCORE_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class _Segment:
    """Cases that were scored against one another."""

    cases: Ints
    output: DetectorOutput
    statement_builder: StatementBuilder
    is_left_censored: Mask
    is_right_censored: Mask


class CaseScores:
    """The output of a run for each case of the log. It does not depend on the cut-off."""

    def __init__(self, case_count: int, segments: list[_Segment]) -> None:
        self._segments = segments
        self._segment_of_case, self._index_in_segment = np.zeros((2, case_count), np.int64)
        self.scores = np.zeros(case_count)
        self.flagged, self.is_left_censored, self.is_right_censored = np.zeros((3, case_count), np.bool_)
        self.costs = None
        for index, segment in enumerate(segments):
            cases, output = segment.cases, segment.output
            self._segment_of_case[cases], self._index_in_segment[cases] = index, np.arange(len(cases))
            self.scores[cases] = output.scores.round(_SCORE_DECIMALS) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
            self.flagged[cases] = output.flagged
            self.is_left_censored[cases] = segment.is_left_censored
            self.is_right_censored[cases] = segment.is_right_censored
            if output.costs is not None:
                self.costs = np.zeros(case_count, np.int64) if self.costs is None else self.costs
                self.costs[cases] = output.costs
        self.attributes = tuple(dict.fromkeys(name for each in segments for name in each.output.attributes))
        self.is_partial = any(segment.output.is_partial for segment in segments)

    @cached_method
    def get_edits(self, case: int) -> tuple[TraceEdit, ...]:
        return self._segments[self._segment_of_case[case]].output.get_edits(int(self._index_in_segment[case]))

    @cached_method
    def get_statements(self, case: int, *, progress: Progress = no_progress) -> list[Statement]:
        builder = self._segments[self._segment_of_case[case]].statement_builder
        return builder.build_statements(int(self._index_in_segment[case]), self.get_edits(case), progress)


def score_cases(
    log: EventLog, options: DetectOptions, progress: Progress, on_partial: Callable[[CaseScores], None] | None
) -> CaseScores:
    _check_columns(log, options)
    run_method = resolve_name(METHODS[options.method].entry_point)
    period = log.extract_period if options.spare_incomplete else None
    segments: list[_Segment] = []

    def score_segment(key: tuple[str, ...], case_mask: Mask, stage: Progress) -> _Segment:
        cases, subset = np.flatnonzero(case_mask), log.keep_cases(case_mask)
        stage(0, "Grouping cases by their steps")
        padded = pad_censored_cases(subset, period, stage)

        def build_segment(output: DetectorOutput, progress: Progress) -> _Segment:
            builder = StatementBuilder(subset, output.attributes, key)
            masks = padded.prefix_lengths > 0, padded.suffix_lengths > 0
            return _Segment(cases, padded.remove_padding(output, progress), builder, *masks)

        def report_partial(output: DetectorOutput) -> None:
            if on_partial:
                on_partial(CaseScores(log.case_count, [*segments, build_segment(output, no_progress)]))

        output = run_method(padded.log, options, stage, report_partial if on_partial else None)
        return build_segment(output, stage)

    done = 0.0
    for key, case_mask in _split_segments(log, options.segment) if log.case_count else ():
        start, done = done, min(done + float(case_mask.mean()), 1)
        segments.append(score_segment(key, case_mask, scale_progress(progress, start, done)))
    return CaseScores(log.case_count, segments)


def _check_columns(log: EventLog, options: DetectOptions) -> None:
    for name in (*(options.attributes or ()), options.segment):
        if name is not None and name not in log.attributes:
            known = f"Its attributes are: {', '.join(log.attributes)}." if log.attributes else "It has none."
            raise SettingsError(f"This log has no attribute '{name}'. {known}")


def _split_segments(log: EventLog, attribute: str | None) -> Iterable[tuple[tuple[str, ...], Mask]]:
    """Return ``DeviationKey.segment`` and the case mask for each segment."""
    if attribute is None:
        return [((), np.ones(log.case_count, np.bool_))]
    column = log.attributes[attribute]
    case_codes = log.get_first_codes(column.codes)
    codes = np.unique(case_codes).tolist()
    if len(codes) > MAX_SEGMENTS:
        raise SettingsError(
            f"'{attribute}' splits the cases into {len(codes):,} segments, and the limit is {MAX_SEGMENTS}. "
            "Choose a column with fewer values, such as a document type."
        )
    keys = [(attribute, str(column.categories[code]) if code >= 0 else "") for code in codes]
    return zip(keys, (case_codes == code for code in codes), strict=True)
