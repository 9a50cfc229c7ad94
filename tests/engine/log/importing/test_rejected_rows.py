"""Every row is an event, or is listed with its reason, or stops the import."""

import random

import pytest
import xlsxwriter

from engine import LogError, read_log
from engine.log.data_checks import check_data
from engine.log.importing.formats import stream
from tests.support.log import build_csv, build_timed_csv, build_xlsx, get_traces, read_content

HEADER_LINE = "case,activity,timestamp,note\n"


def list_rejected_rows(log):
    assert log.source.rows_read == log.event_count + len(log.source.set_aside)
    return [(row.row, row.reason) for row in log.source.set_aside.itertuples()]


@pytest.mark.parametrize(
    ("row", "message", "reason"),
    [
        (",b,2024-03-02,", "no case in the column “case”", "No case"),
        ("1, ,2024-03-02,", "no activity in the column “activity”", "No activity"),
        ("1,b", "no time in the column “timestamp”", "No time"),
        ("Total 1,b,,", "no time", "No time"),
        (
            "1,b,2024-03-02,12,50",
            "more cells than the header: “1,b,2024-03-02,12,50”",
            "More cells than the header",
        ),
    ],
)
def test_invalid_row_raises_unless_set_aside(tmp_path, row, message, reason):
    content = f'{HEADER_LINE}1,a,2024-03-01,"two\nlines"\n{row}\n1,c,2024-03-03,\n'
    with pytest.raises(LogError, match=f"Row 3 has {message}") as caught:
        read_content(tmp_path, content)
    log = read_content(tmp_path, content, **caught.value.fixes[0].changes)
    assert (get_traces(log), list_rejected_rows(log)) == ({"1": ["a", "c"]}, [(3, reason)])


def test_layout_rows_are_listed_as_rejected(tmp_path):
    log = read_content(
        tmp_path,
        f"sep=,\n{HEADER_LINE},,,EUR\n1,a,2024-03-01,5\n\n  \n"
        f"{HEADER_LINE}Subtotal,,,5\n2,a,2024-03-01,5\n,,,10\n,,,\n",
    )
    reasons = [
        "Row of units",
        "Empty row",
        "Empty row",
        "Repeated header",
        "Total row",
        "Total row",
        "Empty row",
    ]
    assert list_rejected_rows(log) == list(zip([3, 5, 6, 7, 8, 10, 11], reasons, strict=True))
    assert log.source.row_summary.startswith("9 rows read = 2 used + 7 set aside (empty row: 3; total row: 2")


@pytest.mark.parametrize("timed_column", ["Date", "Plant"])
def test_sap_list(tmp_path, timed_column):
    value = "13.03.2024" if timed_column == "Date" else "1000"
    rule, head = "-" * 40, f"| Purchasing Document | Activity | {timed_column} |"
    lines = [
        "31.05.2024   Dynamic List Display   1",
        rule,
        head,
        f"|{rule}|",
        f"| 4501 | Order  |{value}|",
        rule,
        head,
        f"| 4501 | Pay    |{value}|",
        rule,
    ]
    log = read_content(tmp_path, "\r\n".join(lines), "list.txt")
    assert get_traces(log) == {"4501": ["Order", "Pay"]}
    assert [row for row, _ in list_rejected_rows(log)] == [4, 6, 7, 9]


@pytest.mark.parametrize("seed", range(6))
def test_ragged_rows_keep_order_and_row_number(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(stream, "MAX_ROW_BYTES", 300)
    rng = random.Random(seed)
    rows = [
        [1, f"s{row}", "2024-03-01", *rng.choice([[], ["x"], ["x\ny"], ["x", "", ""]])]
        for row in range(2, 90)
    ]
    log = read_content(tmp_path, HEADER_LINE + build_csv(rows))
    assert get_traces(log) == {"1": [f"s{row}" for row in range(2, 90)]}
    assert list(log.source_rows) == list(range(2, 90))


@pytest.mark.parametrize("closing", ["", '5" pipe'])
@pytest.mark.parametrize("between", ["1,b,2024-03-02,", "\n1,b,2024-03-02\n"])
def test_unbalanced_quote_is_rejected(tmp_path, closing, between):
    content = f'{HEADER_LINE}1,a,2024-03-01,"open\n{between}\n1,c,2024-03-03,{closing}\n'
    with pytest.raises(LogError, match=r"quotation mark in row 2.*quotes=False"):
        read_content(tmp_path, content)
    assert get_traces(read_content(tmp_path, content, quotes=False)) == {"1": ["a", "b", "c"]}


def test_valid_quotes_are_accepted(tmp_path):
    log = read_content(
        tmp_path, f'{HEADER_LINE}1,5" pipe,2024-03-01,"1 High St, Flat 2,\nLeeds, UK"\n1, "b", 2024-03-02, \n'
    )
    assert get_traces(log) == {"1": ['5" pipe', "b"]}


def test_row_numbers_match_the_sheet(tmp_path):
    table = [["case", "activity"], [1, "a"], [], [1, "b"], ["Total", None]]
    log = read_content(tmp_path, build_xlsx(Log=[[], [], *([None, None, *row] for row in table)]))
    assert (list(log.source_rows), list_rejected_rows(log)) == ([4, 6], [(5, "Empty row"), (7, "Total row")])
    assert not log.attributes


def test_clean_log_passes_data_checks(tmp_path):
    assert check_data(read_content(tmp_path, build_timed_csv("2024-03-01", "2024-03-02"))) == ()


def test_data_checks_report_counts_and_rows(tmp_path):
    rows = [
        "1,Pay,2024-03-01,x",
        "1,Order,2024-03-01,x",
        "1,Pay,2024-03-01,x",
        "1,Pay,2024-03-01,y",
        "2,PAY,1900-01-01,x",
        "2,P ay,2024-03-01,x",
        "4.5E+09,Pay,9999-12-31,x",
    ]
    log = read_content(tmp_path, HEADER_LINE + "\n".join(rows))
    near_duplicates, rounded, placeholders, duplicates, ties = checks = check_data(log)
    assert [check.count for check in checks] == [2, 1, 2, 1, 2]
    assert "4.5E+09" in rounded.detail
    assert "row 6" in placeholders.detail
    assert "row 4" in duplicates.detail
    assert "row 3" in ties.detail
    assert [str(time)[:10] for time in log.extract_period] == ["2024-03-01"] * 2
    assert read_log(
        log.source.path, log.source.options, **near_duplicates.suggested_fix.changes
    ).activities == (
        "Order",
        "Pay",
    )


def test_merged_case_id_applies_to_each_row(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column("C2", ["activity", "a", "b", "c"])
        sheet.write_column("B2", ["case", None, None, "2"])
        sheet.merge_range("B3:B4", "1", None)
    assert get_traces(read_log(tmp_path / "log.xlsx")) == {"1": ["a", "b"], "2": ["c"]}
