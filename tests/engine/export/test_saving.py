import errno
import os
import tempfile
from pathlib import Path

import pytest

from engine.errors import Cancelled, SaveError
from engine.export.findings import export_findings
from tests.support.export import audit_file, write_purchase_log

pytestmark = pytest.mark.usefixtures("no_picture")


@pytest.fixture(scope="module", name="audit")
def make_audit(tmp_path_factory):
    return audit_file(write_purchase_log(tmp_path_factory.mktemp("log")))


@pytest.fixture(params=["findings.xlsx", "findings.csv"], name="target")
def make_target(request, tmp_path, monkeypatch):
    """Yield an existing file, then assert that it is unchanged and that no temporary file remains."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    path = tmp_path / request.param
    path.write_bytes(b"earlier")
    yield path
    assert path.read_bytes() == b"earlier"
    assert list(tmp_path.iterdir()) == [path]


def make_failure(number):
    def raise_error(*_):
        raise OSError(number, os.strerror(number))

    return raise_error


def test_a_file_that_is_open_in_excel(audit, target, monkeypatch):
    monkeypatch.setattr(Path, "replace", make_failure(errno.EACCES))
    with pytest.raises(SaveError, match="open in another program"):
        export_findings(audit, target)


def test_a_read_only_file(audit, target):
    target.chmod(0o444)
    with pytest.raises(SaveError, match="read-only"):
        export_findings(audit, target)


def test_a_disk_that_fills_up_part_way(audit, target):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(SaveError, match="was not saved"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (9_000, limits[1]))
            export_findings(audit, target, all_cases=True)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_cancelling_at_any_point(audit, target, tmp_path_factory):
    fractions = []
    other_path = tmp_path_factory.mktemp("complete") / target.name
    export_findings(audit, other_path, progress=lambda value, stage: fractions.append(value))
    assert fractions == sorted(fractions)
    assert 0 <= fractions[0] < fractions[-1] == 1
    for fraction in sorted(set(fractions))[::-4]:

        def cancel_export(value, stage, fraction=fraction):
            if value >= fraction:
                raise Cancelled

        with pytest.raises(Cancelled):
            export_findings(audit, target, progress=cancel_export)


def test_the_source_is_never_overwritten_under_any_of_its_names(audit, tmp_path):
    source = audit.log.source.path
    before = source.read_bytes()
    (tmp_path / "link.xlsx").hardlink_to(source)
    for path in (source, source.parent / ".." / source.parent.name / source.name, tmp_path / "link.xlsx"):
        with pytest.raises(SaveError, match="the log itself"):
            export_findings(audit, path)
    assert source.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "message"), [("findings.xls", "must end in"), ("no/such.csv", "does not exist")]
)
def test_a_name_that_cannot_be_used(audit, tmp_path, name, message):
    with pytest.raises(SaveError, match=message):
        export_findings(audit, tmp_path / name)
