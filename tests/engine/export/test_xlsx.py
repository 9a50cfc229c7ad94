import gc
import random
import threading
from datetime import datetime
from zipfile import ZipFile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from engine.errors import Cancelled
from engine.export.xlsx import limits
from engine.export.xlsx.compare import WordingRule, compare_sheet
from engine.export.xlsx.sheets import FormRow, FormSheet, Match, NumberFormat, SheetColumn, TableSheet
from engine.export.xlsx.writer import write_workbook
from engine.progress import no_progress

SPECIAL_TEXTS = [
    "=1+1",
    "{=A1}",
    "+44 20",
    "-A1",
    "@SUM(A1)",
    "00123",
    "1e5",
    "TRUE",
    "#N/A",
    "'quoted",
    "https://example.com/?a=1&b=2",
    "mailto:someone",
    "<r>rich</r>",
    "]]> &amp; <t>",
    "_x000D_",
    "_x005F_x000D_",
    "_x0041_x0042_",
    "_x000D_\x01",
    "bell\x07 nul\x00 \ufffe\uffff",
    "two\nlines",
    "return\r\nthen",
    "\ttab",
    "  padded  ",
    " ",
    "Zahlung prüfen 支払い 😀",
]


def write_and_read(tmp_path, warning="", header="Header", **sheets):
    path = tmp_path / "book.xlsx"
    parts = {name: part for item in sheets.items() for name, part in limits.split_sheet(*item).items()}
    write_workbook(path, parts, header=header, footer="Footer", warning=warning, progress=no_progress)
    with CalamineWorkbook.from_path(path) as reader:
        rows = {name: reader.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in parts}
    for name, part in parts.items():
        assert list(compare_sheet(name, part, rows[name], WordingRule(), no_progress)) == []
    return path, rows


def make_table(*columns, **options):
    key = SheetColumn("No", pa.array(range(len(columns[0].values))), NumberFormat.INDEX, is_key=True)
    return TableSheet((key, *columns), **options)


def test_text_stays_text_in_cells_titles_and_forms(tmp_path):
    path, rows = write_and_read(
        tmp_path,
        Cells=make_table(SheetColumn("Text", pa.array(SPECIAL_TEXTS))),
        Titles=make_table(*(SheetColumn(text, pa.array(["x"])) for text in SPECIAL_TEXTS)),
        Form=FormSheet((20, 20), tuple(FormRow("Label", (text,)) for text in SPECIAL_TEXTS if text.strip())),
    )
    assert [row[1] for row in rows["Cells"][1:]] == SPECIAL_TEXTS
    assert rows["Titles"][0][1:] == SPECIAL_TEXTS
    assert [row[1] for row in rows["Form"]] == [text for text in SPECIAL_TEXTS if text.strip()]
    cells = openpyxl.load_workbook(path)["Cells"]["B"]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


@pytest.mark.parametrize("special", [["x", "_x", "000D", "005F"], ["\r", "\n", "\x01"]])
def test_any_mixture_of_special_characters_survives(tmp_path, special):
    rng = random.Random(0)
    parts = [*special, "_", "_x000D_", "&", "<", " ", "é", "😀"]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 7))) for _ in range(2000)]
    _, rows = write_and_read(tmp_path, Cells=make_table(SheetColumn("Text", pa.array(texts))))
    assert [row[1] for row in rows["Cells"][1:]] == texts


def test_numbers_and_times_are_typed_and_those_that_excel_lacks_are_text(tmp_path):
    times = ["2024-02-29T13:14:15.678", "1900-03-01T06", "1900-02-28", "1753-01-01T12", "10000-01-01", "NaT"]
    path, _ = write_and_read(
        tmp_path,
        Cells=make_table(
            SheetColumn("Time", pa.array(np.array(times, "M8[us]")), NumberFormat.TIME),
            SheetColumn("Number", pa.array([1.5, -2e20, 1e-9, np.inf, np.nan, None]), NumberFormat.DECIMAL),
        ),
    )
    sheet = openpyxl.load_workbook(path)["Cells"]
    assert [cell.value for cell in sheet["B"][1:]] == [
        datetime(2024, 2, 29, 13, 14, 15, 678000),
        datetime(1900, 3, 1, 6),
        "1900-02-28 00:00:00",
        "1753-01-01 12:00:00",
        "10000-01-01 00:00:00",
        None,
    ]
    assert [cell.value for cell in sheet["C"][1:]] == [1.5, -2e20, 1e-9, "infinite", None, None]


@pytest.mark.parametrize(("warning", "header"), [("", 1), ("Take care", 2)])
def test_a_table_is_frozen_filtered_and_set_up_for_print(tmp_path, warning, header):
    table = make_table(
        SheetColumn("Seen", pa.array(["a", "b"])),
        SheetColumn("Not", pa.array([1, 2]), is_printed=False),
    )
    path, _ = write_and_read(tmp_path, Cells=table, warning=warning, header="R&D " * 100)
    sheet = openpyxl.load_workbook(path)["Cells"]
    assert sheet.freeze_panes == f"B{header + 1}"
    assert sheet.auto_filter.ref == f"A{header}:C{header + 2}"
    assert sheet.print_title_rows == f"$1:${header}"
    assert sheet.print_area.endswith(f"$A$1:$B${header + 2}")
    assert "R&&D" in sheet.oddHeader.left.text
    assert "Not printed, but in the workbook: 1 of 3 columns." in sheet.oddFooter.left.text
    assert openpyxl.load_workbook(path, read_only=True)["Cells"].max_row == header + 2


def test_rows_and_columns_continue_on_further_sheets_with_their_keys(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    columns = [SheetColumn(name, pa.array([f"{name}{row}" for row in range(7)])) for name in "abc"]
    _, sheets = write_and_read(tmp_path, Events=make_table(*columns))
    assert list(sheets) == ["Events", *(f"Events, part {number}" for number in range(2, 7))]
    cells = [
        (row[0], title, cell)
        for header, *rows in sheets.values()
        for row in rows
        for title, cell in zip(header[1:], row[1:], strict=True)
    ]
    assert sorted(cells) == [(row, name, f"{name}{row}") for row in range(7) for name in "abc"]


def test_a_long_text_continues_in_further_cells(tmp_path):
    text = "😀" * 40_000 + "end"
    values = pa.array(["short", text, None])
    _, sheets = write_and_read(
        tmp_path,
        Cells=make_table(SheetColumn("Text", values), SheetColumn("Encoded", values.dictionary_encode())),
        Form=FormSheet((20, 20), (FormRow("Long", (text,)),)),
    )
    header, short, long, blank = sheets["Cells"]
    assert header[1:4] == ["Text", "Text (continued 1)", "Text (continued 2)"]
    assert "".join(long[1:4]) == "".join(long[4:]) == text
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in long[1:]) <= 32_767
    assert (short[1:3], set(blank[1:])) == (["short", ""], {""})
    assert "".join(row[1] for row in sheets["Form"]) == text


def test_duplicate_titles_are_numbered(tmp_path):
    _, sheets = write_and_read(
        tmp_path, Cells=make_table(SheetColumn("No", pa.array(["a"])), SheetColumn("No", pa.array(["b"])))
    )
    assert sheets["Cells"] == [["No", "No (2)", "No (3)"], [0, "a", "b"]]


def test_an_empty_table_has_its_header(tmp_path):
    _, sheets = write_and_read(
        tmp_path, Cells=make_table(SheetColumn("Text", pa.array([], pa.string()), highlights_row=True))
    )
    assert sheets["Cells"] == [["No", "Text"]]


def test_rows_are_tall_enough_for_wrapped_text(tmp_path):
    texts = pa.array(["short", "word " * 25, "a\nb", "word " * 5000])
    path, _ = write_and_read(
        tmp_path, Cells=make_table(SheetColumn("Text", texts, NumberFormat.WRAPPED, max_width=50))
    )
    heights = openpyxl.load_workbook(path)["Cells"].row_dimensions
    assert [heights[row].height for row in range(2, 6)] == [None, 45, 30, 408.75]


@pytest.mark.parametrize("stage", ["Writing", "Compressing"])
def test_cancelling_stops_the_writer_and_removes_its_temporary_files(tmp_path, monkeypatch, stage):
    is_cancelled, errors = threading.Event(), []
    write_member = ZipFile.write

    def write_after_cancellation(archive, *arguments):
        is_cancelled.wait()
        try:
            while True:
                write_member(archive, arguments[0], str(len(archive.filelist)))
        except ValueError as error:
            errors.append(error)
            raise

    def cancel_export(fraction, message):
        if message.startswith(stage):
            is_cancelled.set()
            raise Cancelled

    monkeypatch.setattr(ZipFile, "write", write_after_cancellation)
    path, sheet = tmp_path / "book.xlsx", make_table(SheetColumn("Text", pa.array(["a"] * 100)))
    with pytest.raises(Cancelled):
        write_workbook(path, {"Cells": sheet}, header="", footer="", warning="", progress=cancel_export)
    gc.collect()
    assert list(tmp_path.iterdir()) == [path]
    assert len(errors) == (stage == "Compressing")


def test_a_long_table_prints_its_first_rows_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 1_500)
    table = make_table(SheetColumn("Text", pa.array(["a"] * 2_000)), max_printed_rows=100)
    path, rows = write_and_read(tmp_path, Cells=table)
    first, second = openpyxl.load_workbook(path)
    assert (first.print_area.split("!")[1], second.print_area.split("!")[1]) == ("$A$1:$B$101", "$A$1:$B$1")
    assert "Not printed, but in the workbook: 1,400 of 1,500 rows." in first.oddFooter.left.text
    assert list(map(len, rows.values())) == [1_501, 501]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,268 of 1,270 cases have it", []),
        ("1268 of 1270 cases have it", [True]),
        ("Nearly all 1,270 cases have it", [True]),
        ("1,200 of 1,270 cases have it", [False]),
        ("Only 1,200 cases have it", [False]),
        ("", [False]),
    ],
)
def test_wording_may_differ_but_not_its_numbers_or_presence(text, expected):
    reason = "1,268 of 1,270 cases have it"
    table = make_table(SheetColumn("Reason", pa.array([reason]), match=Match.WORDING))
    form = FormSheet((20, 20), (FormRow("Reason", (reason,), match=Match.WORDING),))
    for sheet, rows in ((table, [["No", "Reason"], [0, text]]), (form, [["Reason", text]])):
        mismatches = compare_sheet("Sheet", sheet, rows, WordingRule(), no_progress)
        assert [bool(item.sentences) for item in mismatches] == expected
