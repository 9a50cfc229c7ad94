import pytest

from engine import read_log
from engine.audit.control_results import check_control
from engine.audit.controls import Control
from engine.mining.constraints.rules import Rule


def find_breaches(directory, waits, control, **settings):
    rows = [
        f"{case},{activity},{time}"
        for case, pair in enumerate(waits)
        for activity, time in zip("AB", pair, strict=True)
    ]
    path = directory / "log.csv"
    path.write_text("\n".join(["case,activity,timestamp", *rows, ""]), encoding="utf-8")
    return sorted(check_control(read_log(path, **settings), control).breaches)


@pytest.mark.parametrize("zone", [None, "UTC", "Europe/Berlin", "America/New_York"])
def test_minutes_are_elapsed_time_across_a_clock_change(tmp_path, zone):
    waits = [
        ("2025-03-30T01:50+01:00", "2025-03-30T03:10+02:00"),
        ("2025-10-26T01:55+02:00", "2025-10-26T02:05+01:00"),
    ]
    within, not_sooner = (
        Control(rule, "A", "B", delay=30, unit="minutes") for rule in (Rule.WITHIN, Rule.NOT_SOONER)
    )
    assert find_breaches(tmp_path, waits, within, zone=zone) == [1]
    assert find_breaches(tmp_path, waits, not_sooner, zone=zone) == [0]


def test_a_named_zone_gives_elapsed_time_for_times_without_offsets(tmp_path):
    waits, control = (
        [("2025-03-30 01:50", "2025-03-30 03:10")],
        Control(Rule.WITHIN, "A", "B", delay=0.5, unit="hours"),
    )
    assert find_breaches(tmp_path, waits, control) == [0]
    assert find_breaches(tmp_path, waits, control, zone="Europe/Berlin") == []


def test_whole_days_are_calendar_days(tmp_path):
    waits = [
        ("2025-10-01T00:00+02:00", "2025-10-31T00:00+01:00"),
        ("2025-01-01T08:00+01:00", "2025-01-31T23:59+01:00"),
        ("2025-01-01T23:59+01:00", "2025-02-01T00:01+01:00"),
    ]
    assert find_breaches(tmp_path, waits, Control(Rule.WITHIN, "A", "B", delay=30)) == [2]
    assert find_breaches(tmp_path, waits, Control(Rule.WITHIN, "A", "B", delay=30.5)) == [1]
