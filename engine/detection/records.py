"""Conversion of a method's edits to deviation records."""

import numpy as np
import pyarrow as pa

from engine.arrays import Ints
from engine.detection.case_scores import CaseScores
from engine.detection.deviation import DeviationKey, Deviations
from engine.detection.explanations.reasons import STAGE, summarize_statements
from engine.log.event_log import EventLog
from engine.progress import Progress, scale_progress


def collect_deviations(
    log: EventLog, case_scores: CaseScores, cases: Ints, score_floor: float, progress: Progress
) -> Deviations:
    """Return a row for each of ``cases`` and each distinct key among its edits."""
    key_indices: dict[DeviationKey, int] = {}
    statements, rows = [], []
    for done_count, case in enumerate(cases[np.argsort(-case_scores.scores[cases], kind="stable")].tolist()):
        stage = scale_progress(progress, done_count / len(cases), (done_count + 1) / len(cases))
        stage(0, STAGE)
        case_statements = case_scores.get_statements(case, progress=stage)
        ranges = [(edit.start, edit.stop) for edit in case_scores.get_edits(case)]
        ranges = ranges or [(0, int(log.case_lengths[case]))]
        seen_keys: set[int] = set()
        for statement, (start, stop) in zip(case_statements, ranges, strict=True):
            if (key_index := key_indices.setdefault(statement.key, len(key_indices))) not in seen_keys:
                # Missing events are delimited by their neighbours.
                first, last = (start, stop - 1) if start < stop else (start - 1, start)
                rows.append((case, key_index, not seen_keys, first, last, statement.count, statement.total))
                statements.append(statement)
                seen_keys.add(key_index)
    table = np.array(rows, np.int64).reshape(-1, 7)
    row_cases, positions = table[:, :1], table[:, 3:5]
    is_inside = (positions >= 0) & (positions < log.case_lengths[row_cases])
    events = log.offsets[row_cases] + positions
    return Deviations(
        keys=tuple(key_indices),
        key_indices=table[:, 1],
        cases=table[:, 0],
        source_rows=np.where(is_inside, log.source_rows.take(events, mode="clip"), 0),
        scores=case_scores.scores[table[:, 0]],
        evidence=table[:, 5:],
        is_primary=table[:, 2] > 0,
        explain_rows=lambda rows: pa.array([statements[row].text for row in rows], pa.string()),
        describe_pattern=lambda rows: summarize_statements([statements[row] for row in rows]),
        score_floor=score_floor,
    )
