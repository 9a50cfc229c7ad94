"""Export of an audit's findings, and the table of export formats."""

from pathlib import Path
from pkgutil import resolve_name

from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.errors import SaveError
from engine.formatting import join_phrases
from engine.progress import Progress, no_progress
from engine.storage.atomic import is_same_file, write_atomically

WRITERS = {
    ".xlsx": "engine.export.workbook.writer:write_findings_workbook",
    ".csv": "engine.export.csv_file:write_csv",
}
"""The function for each suffix, imported on use so that a format loads only its own libraries."""


def check_target(path: Path, source: Path | None) -> None:
    """Raise ``SaveError`` if ``path`` is ``source`` or has no known suffix. Cheap enough to precede a run."""
    if source is not None and is_same_file(path, source):
        raise SaveError(f"{path.name} is the log itself, which is never overwritten. Choose another name.")
    if path.suffix.lower() not in WRITERS:
        raise SaveError(f"{path.name} was not saved. Its name must end in {join_phrases([*WRITERS], 'or')}.")


def export_findings(
    audit: Audit,
    path: str | Path,
    reviews: Reviews | None = None,
    all_cases: bool = False,
    progress: Progress = no_progress,
) -> None:
    """Atomically save the workbook (.xlsx) or the case table (.csv).

    List the cases that are flagged, in breach of a control or reviewed; with ``all_cases``, all in scope.
    """
    path = Path(path)
    check_target(path, audit.log.source.path if audit.log.source else None)
    write_file = resolve_name(WRITERS[path.suffix.lower()])
    with write_atomically(path) as temporary_path:
        write_file(audit, temporary_path, reviews or Reviews(), all_cases, progress)
        progress(1, "Saving")
