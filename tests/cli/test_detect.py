import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import pytest

from cli.parser import run_cli
from resources import SAMPLE_LOG

MAIN = Path(__file__).parents[2] / "main.py"


@pytest.fixture
def log(tmp_path):
    traces = ["abcd"] * 200 + ["acd"]
    rows = [
        f"{case},{step},2025-03-0{day + 1}" for case, t in enumerate(traces) for day, step in enumerate(t)
    ]
    path = tmp_path / "log.csv"
    path.write_text("\n".join(["ticket,what,when", *rows]), encoding="utf-8")
    return [str(path), "--case", "ticket", "--activity", "what", "--timestamp", "when"]


def test_flagged_cases_only_unless_all(log, tmp_path, capsys):
    out = tmp_path / "out.csv"
    assert run_cli(["detect", *log, "--out", str(out)]) == 0
    assert pd.read_csv(out).case_id.tolist() == [200]
    assert "803 rows read = 803 used + 0 set aside" in capsys.readouterr().out
    assert run_cli(["detect", *log, "--out", str(out), "--all", "--method", "sampling", "--seed", "3"]) == 0
    assert pd.read_csv(out).flagged.tolist() == [False] * 200 + [True]


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (["--out", "out.txt"], ".xlsx or .csv"),
        (["--out", "nowhere/out.csv"], "folder does not exist"),
        (["--out", "out.csv", "--sample-share", "7"], "sample_share"),
        (["--out", "out.csv", "--segment", "region"], "region"),
        (["--out", "log.csv"], "log.csv"),
    ],
)
def test_bad_input_exits_2_with_one_message(log, tmp_path, monkeypatch, capsys, extra, words):
    monkeypatch.chdir(tmp_path)
    before = Path(log[0]).read_bytes()
    assert run_cli(["detect", *log, *extra]) == 2
    [message] = capsys.readouterr().err.splitlines()
    assert words in message
    assert [path.name for path in tmp_path.iterdir()] == ["log.csv"]
    assert Path(log[0]).read_bytes() == before


def test_the_csv_is_the_same_on_every_run(tmp_path):
    for name in "12":
        command = [sys.executable, MAIN, "detect", SAMPLE_LOG, "--all", "--out", tmp_path / f"{name}.csv"]
        subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": name})
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()


RELEASED = Path(__file__).parents[1] / "fixtures/version-1"


def test_a_project_runs_with_its_scope_controls_and_reviews(tmp_path, capsys):
    arguments = ["detect", str(RELEASED / "orders.traceaudit"), "--out", str(tmp_path / "out.csv"), "--all"]
    assert run_cli([*arguments, "--controls", str(RELEASED / "orders.controls")]) == 0
    table = pd.read_csv(tmp_path / "out.csv")
    assert (table.note.count(), table.changed.any(), table.start.max() < "2025-10") == (3, False, True)
    assert capsys.readouterr().out.count("Control: ") == 3


def test_a_control_set_is_added_to_a_log(tmp_path):
    controls = ["--controls", str(RELEASED / "orders.controls")]
    assert (
        run_cli(["detect", str(RELEASED / "orders.csv"), "--out", str(tmp_path / "out.csv"), *controls]) == 0
    )
    assert pd.read_csv(tmp_path / "out.csv").breaches.str.contains("C1: ").any()


@pytest.mark.parametrize(
    ("content", "expected"), [(None, "was not found"), ("case,activity\n1,a\n", "has changed")]
)
def test_a_project_needs_its_own_log(tmp_path, capsys, content, expected):
    project = shutil.copy(RELEASED / "orders.traceaudit", tmp_path)
    if content:
        (tmp_path / "orders.csv").write_text(content)
    assert run_cli(["detect", str(project), "--out", str(tmp_path / "out.csv")]) == 2
    assert expected in capsys.readouterr().err


def test_data_checks_and_errors_name_their_flags(tmp_path, capsys):
    path = tmp_path / "log.csv"
    path.write_text("case,activity,time\n1,Pay,03/04/2025\n2,pay,05/04/2025\n")
    arguments = ["detect", str(path), "--out", str(tmp_path / "out.csv")]
    assert run_cli(arguments) == 2
    assert "Use --day-first or --month-first." in capsys.readouterr().err
    assert run_cli([*arguments, "--day-first"]) == 0
    assert re.search("Data check: Activity names.*Use --merge-names", capsys.readouterr().out)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe as an invalid argument")
def test_a_closed_pipe_gives_no_traceback(log, tmp_path):
    command = [sys.executable, MAIN, "detect", *log, "--out", tmp_path / "out.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.usefixtures("no_picture")
def test_the_data_is_checked_once(log, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.audit.run.check_data", check_data := Mock(return_value=()))
    assert run_cli(["detect", *log, "--out", str(tmp_path / "out.xlsx")]) == 0
    check_data.assert_called_once()


@pytest.mark.usefixtures("no_picture")
@pytest.mark.parametrize(
    ("old", "new", "exit_code", "expected"),
    [
        ('"PO017"', '"PO999"', 0, "the reviews of 1 case outside the scope"),
        ("2027-01-04 10:00:00+00:00", "2027-01-04T10:00Z", 0, "Saved"),
        ('"before"', r'"\ud800"', 2, "is not valid text"),
    ],
)
def test_an_edited_project_is_reported(tmp_path, capsys, old, new, exit_code, expected):
    shutil.copy(RELEASED / "orders.csv", tmp_path)
    text = (RELEASED / "orders.traceaudit").read_text(encoding="utf-8")
    assert old in text
    (project := tmp_path / "orders.traceaudit").write_text(text.replace(old, new, 1), encoding="utf-8")
    assert run_cli(["detect", str(project), "--out", str(tmp_path / "out.xlsx")]) == exit_code
    assert expected in "".join(capsys.readouterr())
