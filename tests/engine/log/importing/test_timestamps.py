import re
from datetime import date, time

import numpy as np
import pytest

from engine import LogError, SettingsError
from tests.support.log import build_timed_csv, build_xlsx, get_times, get_traces, read_content


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-13", "2024-03-13 00:00:00"),
        ("2024-3-5 9:05", "2024-03-05 09:05:00"),
        ("2024-03-13T09:05:07,25", "2024-03-13 09:05:07.250000"),
        ("2024-03-13 09:05:07.123456789", "2024-03-13 09:05:07.123456"),
        ("2024-03-13-09.05.07.000100", "2024-03-13 09:05:07.000100"),
        ("2024-03-13T09:05:07+05:30", "2024-03-13 09:05:07"),
        ("2024-03-13 09:05:07 -0800", "2024-03-13 09:05:07"),
        ("2024-03-13T09:05+01:00[Europe/Paris]", "2024-03-13 09:05:00"),
        ("Wed, 13 Mar 2024 09:05:07 GMT", "2024-03-13 09:05:07"),
        ("Wed Mar 13 09:05:07 CET 2024", "2024-03-13 09:05:07"),
        ("13/3/2024 12:05 AM", "2024-03-13 00:05:00"),
        ("3/13/2024 12:05\u202fPM", "2024-03-13 12:05:00"),
        ("3/13/24 9 pm", "2024-03-13 21:00:00"),
        ("13.03.2024 24:00:00", "2024-03-14 00:00:00"),
        ("13.03.24 09:05", "2024-03-13 09:05:00"),
        ("5. März 2024 9:05 Uhr", "2024-03-05 09:05:00"),
        ("5 févr. 2024", "2024-02-05 00:00:00"),
        ("March 1st, 2024 at 9:05 a.m.", "2024-03-01 09:05:00"),
        ("05MAR2024:09:05:07", "2024-03-05 09:05:07"),
        ("05-MAR-99", "1999-03-05 00:00:00"),
        ("2024年3月5日 09:05", "2024-03-05 09:05:00"),
        ("09:05 13/03/2024", "2024-03-13 09:05:00"),
        ("20240305", "2024-03-05 00:00:00"),
        ("13032024", "2024-03-13 00:00:00"),
        ("202403050905", "2024-03-05 09:05:00"),
        ("1710320707", "2024-03-13 09:05:07"),
        ("1710320707250", "2024-03-13 09:05:07.250000"),
        ("45364,375", "2024-03-13 09:00:00"),
        ("9999-12-31", "9999-12-31 00:00:00"),
    ],
)
def test_timestamp_formats(tmp_path, text, expected):
    assert get_times(read_content(tmp_path, build_timed_csv(text))) == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "2024-02-30",
        "2024-03-13 25:00",
        "2024-03-13 09:61",
        "00.00.0000",
        "soon",
        "2024-03-13 09:00+99:00",
        "09:00",
    ],
)
def test_unreadable_timestamp_error_names_row_and_value(tmp_path, text):
    with pytest.raises(
        LogError, match=f"log.csv: Row 4 has an unreadable time.*timestamp.*{re.escape(text)}.*set_aside=True"
    ):
        read_content(tmp_path, build_timed_csv("2024-03-13", "2024-03-14", text))


def test_one_unambiguous_date_determines_date_order(tmp_path):
    assert (
        get_times(read_content(tmp_path, build_timed_csv("01/02/2024", "13/02/2024")))[0]
        == "2024-02-01 00:00:00"
    )
    assert (
        get_times(read_content(tmp_path, build_timed_csv("01/02/2024", "02/13/2024")))[0]
        == "2024-01-02 00:00:00"
    )
    assert (
        get_times(read_content(tmp_path, build_timed_csv("01/01/2024", "02/02/2024")))[1]
        == "2024-02-02 00:00:00"
    )


@pytest.mark.parametrize(
    "texts", [("01/02/2024", "03/04/2024"), ("01.02.24", "03.02.24"), ("24-03-01", "24-03-02")]
)
def test_ambiguous_date_order_raises_with_fixes(tmp_path, texts):
    with pytest.raises(LogError, match=r"day or the month.*date_format='day-first'") as caught:
        read_content(tmp_path, build_timed_csv(*texts))
    readings = {
        tuple(get_times(read_content(tmp_path, build_timed_csv(*texts), **fix.changes)))
        for fix in caught.value.fixes
    }
    assert len(readings) == len(caught.value.fixes) > 1


def test_mixed_date_orders_are_rejected(tmp_path):
    with pytest.raises(LogError, match=r"mixes.*13/01/2024.*row 2.*01/14/2024.*row 4"):
        read_content(tmp_path, build_timed_csv("13/01/2024", "15/01/2024", "01/14/2024"))


def test_partially_converted_dates_are_rejected(tmp_path):
    days = [date(2024, 1, 3), date(2024, 2, 3), "13/03/2024"]
    with pytest.raises(LogError, match="swapped day and month"):
        read_content(
            tmp_path, build_xlsx(Log=[["case", "activity", "date"], *([1, "a", day] for day in days)])
        )


@pytest.mark.parametrize(
    "times_of_day",
    [
        ("090000", "000500"),
        ("90000", "500"),
        ("900", "5"),
        ("9:00 AM", "12:05 AM"),
        ("0.375", "0.00347222"),
        ("09.00.00", "00.05.00"),
    ],
)
def test_separate_date_and_time_columns(tmp_path, times_of_day):
    log = read_content(
        tmp_path,
        "OBJECTID;Activity;UDATE;UTIME\n1;b;13.03.2024;{}\n1;a;13.03.2024;{}\n".format(*times_of_day),
    )
    assert get_times(log) == ["2024-03-13 00:05:00", "2024-03-13 09:00:00"]


def test_separate_date_and_time_workbook_cells(tmp_path):
    rows = [["Case", "Activity", "Posting date", "Time of entry"], [4711, "a", date(2024, 3, 1), time(9, 5)]]
    log = read_content(tmp_path, build_xlsx(Log=rows))
    assert (list(log.case_ids), get_times(log)) == (["4711"], ["2024-03-01 09:05:00"])


def test_invalid_time_of_day_error_names_its_column(tmp_path):
    with pytest.raises(LogError, match=r"Row 3 .*“Time”.*27:00"):
        read_content(tmp_path, "Case,Activity,Date,Time\n1,a,2024-03-01,09:00\n1,b,2024-03-01,27:00\n")


def test_numeric_timestamp_is_only_a_sort_key(tmp_path):
    log = read_content(tmp_path, build_timed_csv("100", "9", "9.5", "-1"))
    assert (get_traces(log), log.timestamps) == ({"1": ["d", "b", "c", "a"]}, None)


def test_order_is_preserved_across_daylight_saving_end(tmp_path):
    content = build_timed_csv("2024-10-27T02:10+01:00", "2024-10-27T02:50+02:00")
    log = read_content(tmp_path, content, zone="Europe/Berlin")
    assert get_traces(log) == {"1": ["b", "a"]}
    assert (get_times(log), log.source.zone_description) == (
        ["2024-10-27 02:50:00", "2024-10-27 02:10:00"],
        "Europe/Berlin",
    )
    assert get_times(read_content(tmp_path, content)) == get_times(log)


def test_mixed_naive_and_aware_timestamps_require_zone(tmp_path):
    content = build_timed_csv("2024-07-01T09:30Z", "2024-07-01 10:00")
    with pytest.raises(LogError, match="zone="):
        read_content(tmp_path, content)
    assert get_times(read_content(tmp_path, content, zone="Europe/London")) == [
        "2024-07-01 10:00:00",
        "2024-07-01 10:30:00",
    ]
    with pytest.raises(LogError, match="no time zone “Mars”"):
        read_content(tmp_path, content, zone="Mars")


def test_custom_date_pattern(tmp_path):
    with pytest.raises(LogError, match="date_format"):
        read_content(tmp_path, build_timed_csv("2024 day 73"))
    assert get_times(read_content(tmp_path, build_timed_csv("2024 day 73"), date_format="%Y day %j")) == [
        "2024-03-13 00:00:00"
    ]
    with pytest.raises(LogError, match="not valid"):
        read_content(tmp_path, build_timed_csv("2024"), date_format="%Q")
    with pytest.raises(SettingsError, match="day-first"):
        read_content(tmp_path, build_timed_csv("2024"), date_format="dmy")


@pytest.mark.parametrize("text", ["2.02403E+13", "1,000"])
def test_ambiguous_numeric_timestamp_is_rejected(tmp_path, text):
    with pytest.raises(LogError, match="Row 4 has an unreadable time"):
        read_content(tmp_path, build_timed_csv("900", "901", text))


@pytest.mark.parametrize("date_format", [None, "%Y-%m-%d %H:%M%z"])
def test_times_keep_their_own_clock_and_are_ordered_by_instant(tmp_path, date_format):
    content = build_timed_csv("2024-03-13 08:00-05:00", "2024-03-13 12:00+05:30", "2024-03-13 09:00Z")
    log = read_content(tmp_path, content, date_format=date_format)
    assert get_times(log) == ["2024-03-13 12:00:00", "2024-03-13 09:00:00", "2024-03-13 08:00:00"]
    assert [str(wait) for wait in np.diff(log.get_instants()).astype("m8[m]")] == [
        "150 minutes",
        "240 minutes",
    ]
