from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from engine import SettingsError, detect, read_log
from engine.log.data_checks import check_data
from engine.log.period import estimate_period
from tests.support.audit import build_purchase_cases, write_csv

START, DAY = np.datetime64("2025-01-01", "us"), np.timedelta64(1, "D")


def draw_timestamps(seed, count, day_count=365):
    return START + np.random.default_rng(seed).integers(0, day_count * 86_400, count).astype("m8[s]")


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("count", [5, 12, 30, 3000])
def test_mistyped_years_do_not_move_the_period(seed, count):
    timestamps = draw_timestamps(seed, count)
    outliers = np.array(["2052-03-01", "2015-07-07", "9999-12-31"], "M8[us]")
    assert estimate_period(np.append(timestamps, outliers)) == (timestamps.min(), timestamps.max())


@pytest.mark.parametrize(("count", "years"), [(12, 27), (12, -20), (700, 1), (700, -1)])
def test_a_mistyped_case_does_not_move_the_period(count, years):
    timestamps = draw_timestamps(0, count)
    mistyped = START + (180 + 365 * years + np.arange(8)) * DAY
    assert estimate_period(np.append(timestamps, mistyped)) == (timestamps.min(), timestamps.max())


def test_a_year_that_is_one_too_high_is_an_outlier_in_a_dense_log():
    timestamps = draw_timestamps(0, 5000)
    assert estimate_period(np.append(timestamps, START + 400 * DAY)).end == timestamps.max()


@pytest.mark.parametrize(
    "timestamps",
    [
        np.array([START]),
        np.append(draw_timestamps(1, 800, 30), draw_timestamps(2, 200, 30) + 700 * DAY),
        np.repeat(np.arange("2023-01", "2025-01", dtype="M8[M]").astype("M8[us]"), [500] * 23 + [2]),
        np.append(draw_timestamps(3, 900, 90), START + np.array([94, 99, 103, 108, 112, 150]) * DAY),
    ],
    ids=["one event", "two separate months", "monthly postings", "late payments"],
)
def test_regular_gaps_stay_inside_the_period(timestamps):
    assert estimate_period(timestamps) == (timestamps.min(), timestamps.max())


@pytest.fixture
def path(tmp_path):
    return write_csv(tmp_path / "log.csv", build_purchase_cases({"open": [("Order", 24 * 99 + 1.5)]}))


def test_a_mistyped_year_is_listed_and_leaves_incomplete_cases_alone(path):
    log = read_log(path)
    timestamps = log.timestamps.copy()
    timestamps[2] = np.datetime64("2052-01-01")
    mistyped = replace(log, timestamps=timestamps)
    assert (
        list(log.case_ids[detect(mistyped).is_incomplete])
        == list(log.case_ids[detect(log).is_incomplete])
        == ["open"]
    )
    assert check_data(log) == ()
    [check] = check_data(mistyped)
    assert "2025-01-01 to 2025-04-10, but the file has 2052-01-01 in row 4." in check.detail


def test_the_user_can_set_the_period(path):
    log = read_log(path, period=["2025-01-01", "2025-12-31"])
    assert log.source.options.period == (date(2025, 1, 1), date(2025, 12, 31))
    assert not detect(log).is_incomplete.any()
    assert detect(log.with_period(None)).is_incomplete.sum() == 1
    with pytest.raises(SettingsError, match="'period'"):
        read_log(path, period=("2025-12-31", "2025-01-01"))
