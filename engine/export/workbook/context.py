"""The input of every sheet builder."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Ints, Mask
from engine.audit.overview import Totals, compute_totals
from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.executor import Executor
from engine.export.case_table import match_case_ids
from engine.export.workbook.metadata import WorkbookMetadata
from engine.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class WorkbookContext:
    audit: Audit
    reviews: Reviews
    metadata: WorkbookMetadata
    totals: Totals
    is_finding: Mask
    """The audit's mask, except when a workbook from another analysis is verified."""
    progress: Progress = no_progress

    @property
    def listed_cases(self) -> Ints:
        """The findings, or all cases with the findings first; flagged cases lead, by descending score."""
        result, cases = self.audit.result, np.flatnonzero(self.is_finding | self.metadata.all_cases)
        return cases[np.lexsort((-result.scores[cases], ~result.flagged[cases], ~self.is_finding[cases]))]

    @property
    def other_cases(self) -> Ints:
        """The reviewed cases that are not among ``listed_cases``."""
        is_reviewed = match_case_ids(self.audit.result.log, self.metadata.reviewed_cases)
        return np.flatnonzero(is_reviewed & ~self.is_finding)


def build_context(
    audit: Audit, reviews: Reviews, metadata: WorkbookMetadata, progress: Progress
) -> WorkbookContext:
    with Executor(progress) as executor:
        executor.report_progress(0, "Adding up")
        future = executor.submit_task(lambda: audit.data_checks)
        totals = executor.run_task(compute_totals, audit)
        executor.wait_for(future)
    return WorkbookContext(audit, reviews, metadata, totals, audit.is_finding)
