"""Sheet and member selection, and unreadable files."""

import gzip
import io
import random
from pathlib import Path

import pandas as pd
import pytest

from engine import Cancelled, LogError, read_log
from engine.log.importing import limits
from tests.support.log import (
    HEADER,
    build_csv,
    build_ods,
    build_xlsx,
    build_zip,
    generate_rows,
    get_times,
    get_traces,
    read_content,
)

TEXT = build_csv([HEADER, *generate_rows(0)])
TABLE = [["case", "activity"], [1, "a"]]


def build_parquet(**columns):
    file = io.BytesIO()
    pd.DataFrame(columns).to_parquet(file)
    return file.getvalue()


def build_encrypted_zip():
    content = bytearray(build_zip({"log.csv": TEXT}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    return bytes(content)


REJECTED_FILES = {
    "empty": (b"", "is empty"),
    "blank": (b"\r\n\r\n", "is empty"),
    "header only": (b"case,activity", "no events"),
    "one column": (b"case activity\n1 a\n", "delimiter="),
    "truncated gzip": (gzip.compress(TEXT.encode())[:-30], "cut off or damaged"),
    "truncated zip": (build_zip({"log.csv": TEXT})[:-30], "cut off or damaged"),
    "truncated parquet": (build_parquet(case=[1], activity=["a"])[:-30], "cut off or damaged"),
    "truncated row": (b"case,activity,user\n1,a,x\n1,b,x\n1,App", "middle of row 4"),
    "truncated quote": (b'"case","activity"\n"1","a"\n"1","App', "middle of row 3"),
    "truncated date": (
        b"case,activity,date\n" + b"1,a,2024-03-12\n" * 4 + b"1,b,2024-03-1",
        "middle of row 6",
    ),
    "encrypted zip": (build_encrypted_zip(), "password"),
    "encrypted xlsx": (b"\xd0\xcf\x11\xe0" + bytes(600) + "EncryptedPackage".encode("utf-16-le"), "password"),
    "encrypted ods": (build_ods([HEADER], "<manifest:encryption-data/>"), "password"),
    "corrupt xls": (b"\xd0\xcf\x11\xe0" + bytes(600), "cut off or damaged"),
    "empty workbook": (build_xlsx(Log=[]), "is empty"),
    "empty zip": (build_zip({}), "is empty"),
    "document": (build_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "not a workbook"),
    "pdf": (b"%PDF-1.7", "PDF"),
    "jpeg": (b"\xff\xd8\xff\xe0\0\x10JFIF", "a picture"),
    "tar": (b"log.csv".ljust(257, b"\0") + b"ustar\0" + b"00", "tar archive"),
    "json": (b'[{"case": 1, "activity": "a"}]', "JSON"),
    "binary": (random.Random(0).randbytes(5000), "not a text file"),
    "wide": (b"a," * 3000 + b"\n", "2,000 columns"),
    "long": (b"case,activity\n1,a\n1," + b"a" * (13 << 20), "longer than 4 MB"),
    "archives": (gzip.compress(gzip.compress(gzip.compress(TEXT.encode()))), "archive within"),
}


@pytest.mark.parametrize("kind", REJECTED_FILES)
def test_error_names_the_cause(tmp_path, kind):
    content, message = REJECTED_FILES[kind]
    with pytest.raises(LogError, match=f"^log.csv: .*{message}"):
        read_content(tmp_path, content)


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(LogError, match=r"gone.csv: .*not found"):
        read_log(tmp_path / "gone.csv")
    with pytest.raises(LogError, match="folder"):
        read_log(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "klingon", "base64"])
def test_wrong_encoding_is_rejected(tmp_path, encoding):
    with pytest.raises(LogError, match="encoding="):
        read_content(tmp_path, "case,activity\n1,Prüfen\n".encode("cp1252"), encoding=encoding)


def test_bit_flip_raises_or_leaves_log_unchanged(tmp_path):
    rng, rows = random.Random(0), generate_rows(1)
    text = build_csv([HEADER, *rows])
    for content in (
        gzip.compress(text.encode(), mtime=0),
        build_zip({"a.csv": text}),
        build_xlsx(Log=[HEADER, *rows]),
    ):
        expected = get_traces(read_content(tmp_path, content))
        for _ in range(40):
            corrupted = bytearray(content)
            corrupted[rng.randrange(4, len(corrupted))] ^= 1 << rng.randrange(8)
            try:
                assert get_traces(read_content(tmp_path, bytes(corrupted))) == expected
            except LogError as error:
                assert str(error).startswith("log.csv: ")


def test_sheet_with_log_is_selected(tmp_path):
    log = read_content(
        tmp_path, build_xlsx(Cover=[["Owner", "Audit"], ["Year", 2024]], Blank=[], Events=TABLE)
    )
    assert (log.source.options.sheet, get_traces(log)) == ("Events", {"1": ["a"]})


@pytest.mark.parametrize(
    ("content", "option"),
    [
        (build_xlsx(May=TABLE, June=[*TABLE, [2, "b"]]), "sheet="),
        (
            build_zip(
                {
                    "may.csv": build_csv(TABLE),
                    "june.csv": build_csv([*TABLE, [2, "b"]]),
                    "README.txt": "",
                    "__MACOSX/._may.csv": "",
                }
            ),
            "member=",
        ),
    ],
    ids=["sheets", "members"],
)
def test_two_logs_in_one_file_raise_with_fixes(tmp_path, content, option):
    with pytest.raises(LogError, match=option) as caught:
        read_content(tmp_path, content)
    assert [read_content(tmp_path, content, **fix.changes).case_count for fix in caught.value.fixes] == [1, 2]


def test_xls_workbook():
    log = read_log(Path(__file__).with_name("purchases.xls"))
    assert get_traces(log) == {
        "1": ["Bestellung prüfen", "Approve order", "Pay"],
        "2": ["Bestellung prüfen", "Pay"],
    }
    assert get_times(log)[1] == "2024-03-14 14:30:00"


def test_parquet_types(tmp_path):
    timestamps = pd.to_datetime(["2024-03-01 09:00"]).tz_localize("Europe/Berlin")
    log = read_content(
        tmp_path,
        build_parquet(
            case=[4500000001.0], activity=pd.Categorical(["a"]), time=timestamps, tags=[[1]], raw=[b"\xff"]
        ),
    )
    assert (get_traces(log), get_times(log)) == ({"4500000001": ["a"]}, ["2024-03-01 09:00:00"])
    assert "tags" in log.source.notes[0]


def test_unknown_available_memory_sets_no_limit(monkeypatch):
    def raise_not_found():
        raise FileNotFoundError

    monkeypatch.setattr(limits.psutil, "virtual_memory", raise_not_found)
    assert limits.get_available_memory() > 1 << 40


def test_log_exceeding_available_memory_is_rejected(tmp_path, monkeypatch):
    assert limits.get_available_memory() > 0
    monkeypatch.setattr(limits, "get_available_memory", lambda: 151 << 20)
    assert read_content(tmp_path, TEXT).event_count
    with pytest.raises(LogError, match="too large for the memory"):
        read_content(tmp_path, "case,activity\n" + "1,a\n" * 50_000)


def test_progress_is_monotonic_and_cancels_at_any_point(tmp_path):
    reports = []
    path = read_content(tmp_path, TEXT, progress=lambda done, stage: reports.append(done)).source.path
    assert reports == sorted(reports)
    for stop in sorted(set(reports)):

        def cancel_at_stop(done, stage, stop=stop):
            if done >= stop:
                raise Cancelled

        with pytest.raises(Cancelled):
            read_log(path, progress=cancel_at_stop)
