from argparse import ArgumentParser
from dataclasses import fields

import numpy as np
import pytest

from cli.options import add_read_arguments, apply_arguments
from engine import LogError, ReadOptions, SettingsError
from tests.support.log import build_csv, get_traces, read_content

ROWS = "4501,Pay,2024-03-02,Clerk 01,10.50\n4501,Order,2024-03-01,Buyer 01,10.50\n"


@pytest.mark.parametrize(
    "header",
    [
        "case:concept:name,concept:name,time:timestamp,org:resource,case:Amount",
        "Case ID,Activity,Complete Timestamp,Resource,Amount (EUR)",
        "_CASE_KEY,ACTIVITY_EN,EVENTTIME,USER_NAME,NETWR",
        "EBELN,TCODE,CPUDT,USNAM,DMBTR",
        "Fall-ID,Aktivität,Zeitstempel,Benutzer,Betrag",
        "PO number,Status,Changed on,Changed by,Net amount",
    ],
)
def test_known_column_names(tmp_path, header):
    log = read_content(tmp_path, f"{header}\n{ROWS}")
    options = log.source.options
    assert [
        options.case,
        options.activity,
        options.timestamp,
        options.person,
        options.amount,
    ] == header.split(",")
    assert get_traces(log) == {"4501": ["Order", "Pay"]}


@pytest.mark.parametrize("header", ["", "when,what,which\n"])
def test_roles_are_inferred_from_values(tmp_path, header):
    log = read_content(tmp_path, header + "2024-03-02,Pay,A1\n2024-03-01,Order,A1\n2024-03-01,Order,A2\n")
    assert get_traces(log) == {"A1": ["Order", "Pay"], "A2": ["Order"]}
    assert sum("from its values" in note for note in log.source.notes) == 3


@pytest.mark.parametrize(
    ("content", "option"),
    [
        ("case,x,y\n1,Order,Leeds\n1,Pay,York\n", "activity="),
        ("activity,x\nOrder,a\nPay,b\n", "case="),
        ("case,activity,Opened,Booked\n1,a,2024-03-01,2024-03-02\n", "timestamp="),
        ("case,activity,activity\n1,a,b\n", "activity="),
    ],
)
def test_ambiguous_role_raises_with_fixes(tmp_path, content, option):
    with pytest.raises(LogError, match=f"Which column.*{option}") as caught:
        read_content(tmp_path, content)
    assert (
        read_content(tmp_path, content, **caught.value.fixes[0].changes).event_count
        == content.count("\n") - 1
    )


def test_counter_duration_and_due_date_columns_get_no_role(tmp_path):
    log = read_content(
        tmp_path,
        "Case,Step,Description,Time,Created,Due date\n"
        "1,1,Order,5,2024-03-01,2024-04-01\n1,2,Pay,3,2024-03-02,2024-04-01\n",
    )
    assert (log.source.options.activity, log.source.options.timestamp) == ("Description", "Created")


def test_start_time_orders_events_and_end_time_may_be_blank(tmp_path):
    log = read_content(
        tmp_path,
        "Case,Activity,Start Timestamp,Complete Timestamp\n1,b,2024-03-02,\n1,a,2024-03-01,2024-03-05\n",
    )
    assert (get_traces(log), list(log.attributes)) == ({"1": ["a", "b"]}, ["Complete Timestamp"])


def test_named_columns(tmp_path):
    content = f"a,b,c,d,e\n{ROWS}"
    log = read_content(tmp_path, content, case="A", activity="d", timestamp="", ignore=["e"])
    assert (get_traces(log), list(log.attributes)) == ({"4501": ["Clerk 01", "Buyer 01"]}, ["b", "c"])
    with pytest.raises(LogError, match=r"no column “z”.*“a”, “b”.*case="):
        read_content(tmp_path, content, case="z")


def test_joined_columns_never_merge_different_cases(tmp_path):
    rows = [
        ["po", "item", "what", "how"],
        ["1 + 2", "3", "Pay", "cash"],
        ["1", "2 + 3", "Pay", ""],
        ["1", "", "Pay", ""],
    ]
    log = read_content(tmp_path, build_csv(rows), case=("po", "item"), activity=("what", "how"))
    assert get_traces(log) == {'"1 + 2" + 3': ["Pay + cash"], '1 + "2 + 3"': ["Pay"], "1": ["Pay"]}


def test_invisible_differences_are_normalized(tmp_path):
    log = read_content(tmp_path, "case,activity\n1.0, Prüfen now \n 1.0,Pru\u0308fen\u00a0now\0\n")
    assert get_traces(log) == {"1": ["Prüfen now"] * 2}


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1,234.50", "(12.00)", "$3", ""], [1234.5, -12, 3, np.nan]),
        (["1.234,50-", "1.000", "2,5 €"], [-1234.5, 1000, 2.5]),
        (["1\u202f234,5", "1’000", "#N/A"], [1234.5, 1000, np.nan]),
        (["1.234", "0.125", "1e3"], [1.234, 0.125, 1000]),
        (["12,34,567", "１２"], [1234567, 12]),
    ],
)
def test_decimal_mark_is_inferred_per_column(tmp_path, texts, expected):
    log = read_content(
        tmp_path, build_csv([["case", "activity", "amount"], *([1, "a", text] for text in texts)])
    )
    np.testing.assert_array_equal(log.get_numbers(log.source.options.amount), expected)


def test_ambiguous_amount_requires_decimal_option(tmp_path):
    content = "case;activity;amount\n1;a;1.234\n1;b;12\n"
    log = read_content(tmp_path, content)
    assert log.source.options.amount is None
    assert "decimal mark" in log.source.notes[-1]
    with pytest.raises(LogError, match="decimal="):
        read_content(tmp_path, content, amount="amount")
    assert read_content(tmp_path, content, decimal=",").get_numbers("amount")[0] == 1234


def test_text_is_not_a_number(tmp_path):
    with pytest.raises(SettingsError, match="row 3 has “about 5”"):
        read_content(tmp_path, "case,activity,n\n1,a,4\n1,b,about 5\n").get_numbers("n")


def test_every_read_option_has_a_command_line_flag():
    parser = ArgumentParser()
    add_read_arguments(parser)
    assert apply_arguments(ReadOptions(), parser.parse_args([])) == ReadOptions()
    assert set(vars(parser.parse_args([]))) == {field.name for field in fields(ReadOptions)} - {"recognise"}
    arguments = parser.parse_args(
        ["--case", "a", "--case", "b", "--no-timestamp", "--delimiter", "tab", "--day-first", "--no-quotes"]
    )
    assert apply_arguments(ReadOptions(), arguments) == ReadOptions(
        ("a", "b"), timestamp=("",), delimiter="\t", date_format="day-first", quotes=False
    )


@pytest.mark.parametrize(
    ("header", "later", "earlier"),
    [
        ("Date,Start Time,End Time", "2024-03-02,09:00,09:30", "2024-03-02,08:00,10:00"),
        (
            "Start Date,Start Time,End Date,End Time",
            "2024-03-02,9:00,2024-03-02,9:30",
            "2024-03-02,8:00,2024-03-03,9:00",
        ),
        ("Date,Hour", "2024-03-02,09:00", "2024-03-02,08:00"),
        ("Date,Timestamp", "2024-03-02,09:00", "2024-03-02,08:00"),
        ("Date,Time", "2024-03-02,2024-03-02 09:00", "2024-03-02,2024-03-02 08:00"),
        ("Date,Time,Duration", "45353,0.5,00:01", "45353,0.25,00:02"),
        ("CDHDR-UDATE,CDHDR-UTIME", "20240302,090000", "20240302,080000"),
        ("start,end", "2024-03-02,2024-03-03", "2024-03-01,2024-03-04"),
        ("created_at", "1710320707", "1710320701"),
        ("Sequence", "10", "9"),
    ],
)
def test_most_precise_timestamp_columns_are_selected(tmp_path, header, later, earlier):
    assert get_traces(read_content(tmp_path, f"case,activity,{header}\n1,b,{later}\n1,a,{earlier}\n")) == {
        "1": ["a", "b"]
    }


def test_unknown_date_format_does_not_fall_back_to_row_order(tmp_path):
    with pytest.raises(LogError, match=r"Booking date.*date_format"):
        read_content(tmp_path, "case,activity,Booking date\n1,a,week 12 of 2024\n")


def test_header_is_detected_below_full_width_title(tmp_path):
    content = "Company;North;Period;Q1\n\nBelegnummer;Vorgang;Datum;Uhrzeit\n"
    content += '="01";b;13.03.2024;09:00\n="01";a;13.03.2024;08:00\n'
    assert get_traces(read_content(tmp_path, content)) == {"01": ["a", "b"]}
