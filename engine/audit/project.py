"""The project file: which log, how it is read, the plan and the reviews. It holds no events."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from engine.audit.plan import Plan
from engine.audit.reviews import Review, Reviews
from engine.errors import SaveError, SettingsError
from engine.log.options import ReadOptions
from engine.log.source import Source, compute_file_digest
from engine.progress import Progress, no_progress
from engine.storage.atomic import is_same_file
from engine.storage.documents import DocumentFormat

SUFFIX = ".traceaudit"
_MIGRATIONS = (lambda data: pin_utc_zone(data.get("mapping")),)
_FORMAT = DocumentFormat("project", max_megabytes=1024, migrations=_MIGRATIONS)


@dataclass(frozen=True)
class Project:
    source: Path
    """The log's path when the project was saved."""
    sha256: str
    options: ReadOptions
    plan: Plan
    reviews: Reviews
    nearby: Path | None = None
    """The log's path if it was moved together with the project file."""
    recovers: Path | None = None
    """In a recovery file, the project whose unsaved changes it holds."""

    @classmethod
    def from_source(cls, source: Source, plan: Plan, reviews: Reviews) -> Self:
        return cls(source.path.absolute(), source.sha256, source.options, plan, reviews)

    @property
    def source_name(self) -> str:
        # The path may have been written on another system, and PureWindowsPath accepts both separators.
        return PureWindowsPath(self.source).name


type _PathText = Annotated[str, Meta(pattern=r"^[^\x00]*$")]


class _StoredSource(Struct):
    path: _PathText
    relative_path: _PathText | None
    sha256: str


class _StoredReviewGroup(Struct):
    review: Review
    cases: list[str]
    fingerprints: str


class _StoredProject(Struct):
    source: _StoredSource
    mapping: ReadOptions
    plan: Plan
    reviews: list[_StoredReviewGroup]
    recovers: _PathText | None = None


def pin_utc_zone(read_options: Any) -> None:
    """Version 1 converted times with offsets to UTC by default, and review fingerprints depend on that."""
    if isinstance(read_options, dict) and read_options.get("zone") is None:
        read_options["zone"] = "UTC"


def save_project(project: Project, path: Path) -> None:
    if is_same_file(path, project.source):
        raise SaveError(f"{path.name} is the log itself. Save the project under another name.")
    try:
        relative_path = Path(os.path.relpath(project.source, path.parent)).as_posix()
    except ValueError:  # The paths are on different drives.
        relative_path = None
    source = _StoredSource(str(project.source), relative_path, project.sha256)
    settings: dict[str, object] = {"source": source, "mapping": project.options, "plan": project.plan}
    if project.recovers is not None:
        settings["recovers"] = str(project.recovers)
    groups = (
        _StoredReviewGroup(review, case_ids, digests.astype(">u8").tobytes().hex(" ", 8))
        for review, case_ids, digests in project.reviews.iter_groups()
    )
    _FORMAT.write_document(path, settings, "reviews", groups)


def load_project(path: Path) -> Project:
    """Raise ``DocumentError`` if the file is unreadable, damaged, of a newer version or not a project."""
    with _FORMAT.read_document(path, _StoredProject) as stored:
        source, reviews = stored.source, _build_reviews(stored.reviews)
    nearby = Path(os.path.normpath(path.absolute().parent / (source.relative_path or "")))
    recovers = None if stored.recovers is None else Path(stored.recovers)
    return Project(Path(source.path), source.sha256, stored.mapping, stored.plan, reviews, nearby, recovers)


def _build_reviews(groups: list[_StoredReviewGroup]) -> Reviews:
    digests = []
    for index, group in enumerate(groups):
        with suppress(ValueError):
            digests.append(bytes.fromhex(group.fingerprints))
        if len(digests) <= index or len(digests[index]) != 8 * len(group.cases):
            raise SettingsError(f"The key 'reviews[{index}].fingerprints' needs 16 hex digits for each case.")
    case_ids = pd.Index([case_id for group in groups for case_id in group.cases], dtype="str")
    if len(case_ids.array.unique()) < len(case_ids):
        raise SettingsError("The key 'reviews' has two reviews for one case.")
    records: dict[Review, int] = {}
    indices = np.array([records.setdefault(group.review, len(records)) for group in groups], np.int64)
    indices = np.repeat(indices, np.array([len(group.cases) for group in groups], np.int64))
    return Reviews(tuple(records), case_ids, indices, np.frombuffer(b"".join(digests), ">u8").astype("u8"))


class SourceMatch(NamedTuple):
    path: Path
    unchanged: bool


def find_source(project: Project, path: Path, progress: Progress = no_progress) -> SourceMatch | None:
    """Find the log of the project file ``path``: by relative path, by absolute path, or in its directory.

    An unchanged file is preferred to a changed one.
    """
    candidates = (project.nearby, project.source, path.absolute().parent / project.source_name)
    files = [candidate for candidate in dict.fromkeys(candidates) if candidate and candidate.is_file()]
    for file in files:
        if compute_file_digest(file, progress) == project.sha256:
            return SourceMatch(file, unchanged=True)
    return SourceMatch(files[0], unchanged=False) if files else None
