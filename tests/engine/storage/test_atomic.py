import os
import stat
import sys
from contextlib import nullcontext
from pathlib import Path

import pytest

from engine import SaveError
from engine.storage import atomic


def save_text(path, text):
    with atomic.write_atomically(path) as temporary_path:
        temporary_path.write_text(text)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
@pytest.mark.parametrize("mode", [0o664, 0o660, 0o600, 0o666])
def test_a_save_keeps_the_mode_whatever_the_umask(tmp_path, mode):
    path = tmp_path / "shared"
    path.touch()
    path.chmod(mode)
    umask = os.umask(0o077)
    try:
        save_text(path, "new")
    finally:
        os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == mode


@pytest.mark.parametrize(("failure_count", "expected"), [(2, "new"), (3, "old")])
def test_a_briefly_locked_file_is_replaced(tmp_path, monkeypatch, failure_count, expected):
    path, replace, failures = tmp_path / "file", Path.replace, [PermissionError(13, "")] * failure_count
    path.write_text("old")

    def replace_when_unlocked(source, target):
        if failures:
            raise failures.pop()
        return replace(source, target)

    monkeypatch.setattr(atomic, "RETRY_DELAYS", (0, 0))
    monkeypatch.setattr(Path, "replace", replace_when_unlocked)
    with pytest.raises(SaveError) if expected == "old" else nullcontext():
        save_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == [expected]


def test_files_are_told_apart_where_every_inode_is_zero(tmp_path, monkeypatch):
    first, second = tmp_path / "first", tmp_path / "second"
    first.touch()
    second.touch()
    monkeypatch.setattr(Path, "stat", lambda path, **_: os.stat_result((0o100644, *[0] * 9)))
    assert not atomic.is_same_file(first, second)
    assert atomic.is_same_file(first, tmp_path / ".." / tmp_path.name / "first")
