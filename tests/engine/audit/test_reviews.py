import random
from dataclasses import replace

import numpy as np
import pytest

from engine import read_log
from engine.audit.filtering import apply_scope
from engine.audit.reviews import Reviews
from engine.audit.scope import ActivityFilter, EndpointFilter, Scope
from engine.log.schema import AttributeColumn
from tests.support.audit import NOON, build_log, build_purchase_cases, write_csv

CASE = [("a", 0, "P1", "5"), ("b", 1, "P2", "5")]


def build_full_table(reviews, log):
    return reviews.build_table(log, np.arange(log.case_count))


def test_marks_agree_with_a_dictionary():
    generator, log = random.Random(0), build_log({str(number): "ab" for number in range(30)})
    reviews, expected = Reviews(), dict.fromkeys(range(30), ("open", ""))
    for _ in range(60):
        cases = generator.choices(range(30), k=generator.randint(0, 6))
        status, note = (
            generator.choice(["open", "finding", "explained", None]),
            generator.choice(["", "x", "y", None]),
        )
        reviews = reviews.mark_cases(log, np.array(cases), status, note, "Auditor 1", NOON)
        for case in cases:
            expected[case] = (status or expected[case][0], expected[case][1] if note is None else note)
        requested = generator.choices(range(30), k=generator.choice([0, 2, 50]))
        table = reviews.build_table(log, np.array(requested))
        assert list(zip(table.status, table.note, strict=True)) == [expected[case] for case in requested]


def test_a_review_records_who_and_when():
    log = build_log({"1": "a", "2": "a"})
    table = build_full_table(
        Reviews().mark_cases(log, np.array([1]), "finding", "No order", "Auditor 1", NOON), log
    )
    assert table.to_numpy().tolist() == [
        ["open", "", "", "", False],
        ["finding", "No order", "Auditor 1", "2025-03-31 12:00:00+00:00", False],
    ]


@pytest.mark.parametrize(
    ("newer", "changed"),
    [
        (CASE, False),
        ([*CASE, ("c", 2)], True),
        (CASE[::-1], True),
        ([CASE[0], ("b", 2, "P2", "5")], True),
        ([CASE[0], ("b", 1, "P1", "5")], True),
        ([CASE[0], ("b", 1, "P2", "6")], True),
        ([CASE[0], ("b", 1, "P2", None)], True),
    ],
)
def test_a_review_follows_its_case_into_a_newer_extract(newer, changed):
    old = build_log({"7": CASE, "8": CASE})
    reviews = Reviews().mark_cases(old, np.array([0]), "explained", "", "", NOON)
    log = build_log({"new": [("A first name", 0, "A0", "1")], "7": newer})
    log = replace(
        log,
        attributes={"added": AttributeColumn.from_values("added", ["x"] * log.event_count), **log.attributes},
    )
    table = build_full_table(reviews, log)
    assert (list(table.status), list(table.changed)) == (["open", "explained"], [False, changed])
    assert not build_full_table(
        reviews.mark_cases(log, np.array([1]), None, None, "", NOON), log
    ).changed.any()


def test_a_changed_file_marks_only_the_cases_that_changed(tmp_path):
    old = read_log(write_csv(tmp_path / "log.csv", build_purchase_cases()))
    reviews = Reviews().mark_cases(old, np.arange(100), "explained", "", "", NOON)
    new = read_log(write_csv(tmp_path / "log.csv", build_purchase_cases({"PO-3": [("Order", 72)]})))
    assert list(new.case_ids[build_full_table(reviews, new).changed]) == ["PO-3"]


def test_another_scope_neither_changes_nor_loses_a_review():
    log = build_log({"1": "abc", "2": "bc"})
    reviews = Reviews().mark_cases(log, np.array([0, 1]), "finding", "", "", NOON)
    scoped = apply_scope(log, Scope((EndpointFilter(("b",)), ActivityFilter(("c",))))).log
    assert reviews.count_absent_cases(scoped) == 1
    assert not build_full_table(reviews, scoped).changed.any()
    table = build_full_table(reviews.mark_cases(scoped, np.array([0]), "explained", "", "", NOON), log)
    assert (list(table.status), list(table.changed)) == (["finding", "explained"], [False, False])


def test_an_edit_in_a_unique_column_is_a_change_but_new_row_numbers_are_not(tmp_path):
    def read_rows(rows):
        lines = [f"{number},{row}\n" for number, row in enumerate(rows, 1)]
        (tmp_path / "log.csv").write_text("".join(["Line,case,activity,Comment,Reference\n", *lines]))
        return read_log(tmp_path / "log.csv")

    rows = ["1,a,first,9001", "2,a,second,9002", "3,a,third,9003"]
    reviews = Reviews().mark_cases(read_rows(rows), np.arange(3), "explained", "", "", NOON)
    newer = read_rows(["0,a,new,9000", "1,a,edited,9001", "2,a,second,9005", rows[2]])
    assert list(build_full_table(reviews, newer).changed) == [False, True, True, False]
