"""A log's provenance and row reconciliation."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd

from engine.errors import LogError
from engine.formatting import format_count
from engine.log.options import ReadOptions
from engine.progress import Progress, no_progress


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    sha256: str
    options: ReadOptions
    """Fully resolved: reading the file with them reproduces the log."""
    zone_description: str
    """For display; empty if the log has no timestamps."""
    rows_read: int
    set_aside: pd.DataFrame
    """The source rows that are not events, with the columns row, reason, column and value."""
    notes: tuple[str, ...] = ()
    """The importer's decisions, as sentences for the user."""

    @property
    def rows_used(self) -> int:
        return self.rows_read - len(self.set_aside)

    @cached_property
    def rejection_counts(self) -> dict[str, int]:
        """The number of rejected rows by reason, most frequent first."""
        return {str(reason): int(count) for reason, count in self.set_aside["reason"].value_counts().items()}

    @property
    def row_summary(self) -> str:
        """The row reconciliation as one line."""
        reasons = "; ".join(f"{reason.lower()}: {count:,}" for reason, count in self.rejection_counts.items())
        parts = f"{self.rows_used:,} used + {len(self.set_aside):,} set aside"
        return f"{format_count(self.rows_read, 'row')} read = {parts}" + (f" ({reasons})" if reasons else "")


def compute_file_digest(path: Path, progress: Progress = no_progress) -> str:
    digest = hashlib.sha256()
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            while block := file.read(1 << 22):
                digest.update(block)
                progress(file.tell() / max(size, file.tell()), f"Checking {path.name}")
    except OSError as error:
        raise LogError(f"{path.name} cannot be opened. {error.strerror}.") from error
    return digest.hexdigest()
