"""Small logs for the tests of scope, controls and reviews."""

import random
from collections import namedtuple
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd

from engine.arrays import compute_offsets
from engine.audit.conditions import Condition, Operator
from engine.log.event_log import EventLog
from engine.log.schema import AttributeColumn

START = datetime(2025, 1, 1)
NOON = datetime(2025, 3, 31, 12, tzinfo=UTC)

Event = namedtuple("Event", "activity hours who amount", defaults=(0, None, None))


def build_log(cases):
    """A log from a dictionary of case id to events, or to a text with a letter a step."""
    traces = [[Event(*event) for event in trace] for trace in cases.values()]
    events = [event for trace in traces for event in trace]
    activities = pd.Categorical([event.activity for event in events])
    return EventLog(
        pd.Index(list(cases), dtype="str"),
        compute_offsets(np.array([len(trace) for trace in traces])),
        tuple(activities.categories),
        activities.codes.astype(np.int32),
        np.arange(len(events)) + 2,
        np.array([START + timedelta(hours=event.hours) for event in events], "datetime64[us]"),
        {
            name: AttributeColumn.from_values(name, [getattr(event, name) for event in events])
            for name in ("who", "amount")
        },
    )


def draw_cases(seed):
    """Short cases full of repeats, blanks and tied times. Now and then time runs backwards, as in XES."""
    generator, cases = random.Random(seed), {"all": [Event(activity) for activity in "abc"]}
    for number in range(generator.randint(0, 40)):
        hours, trace = generator.randrange(0, 240, 6), []
        for _ in range(generator.randint(1, 7)):
            hours += generator.choice([0, 0, 0, 6, 12, 24, 24, 48, -6])
            who = generator.choice(["P1", "p1 ", "P2", "P3", "P4", " ", None])
            trace.append(
                Event(generator.choice("abc"), hours, who, generator.choice([None, None, "5", "10", "20.5"]))
            )
        cases[f"case {number}"] = trace
    return cases


def draw_condition(generator):
    operator = generator.choice(list(Operator))
    if operator.is_numeric:
        return Condition("amount", operator, number=generator.choice([5, 10, 15]))
    return Condition(
        generator.choice(["who", "amount"]), operator, tuple(generator.sample(["P1", "P2", "5", ""], 2))
    )


def matches_condition(trace, condition):
    """Reference implementation of a condition."""
    values = [value for event in trace if (value := getattr(event, condition.attribute)) is not None]
    if not condition.operator.is_numeric:
        return any(value in condition.values for value in values or [""]) == (condition.operator == "is")
    limit = condition.number
    tests = {
        "is above": lambda number: number > limit,
        "is at least": lambda number: number >= limit,
        "is below": lambda number: number < limit,
        "is at most": lambda number: number <= limit,
    }
    return any(tests[condition.operator](float(value)) for value in values)


def build_purchase_cases(extra=None):
    """A hundred regular cases, of which one lacks its approval and two were approved by their buyer."""
    cases = {}
    for number in range(100):
        approver = "Buyer 01" if number in (10, 20) else "Manager 01"
        activities = [
            ("Order", 0, "Buyer 01", str(100 * number)),
            ("Approve", 1, approver),
            ("Pay", 2, "Clerk 01"),
        ]
        activities = [(activity, 24 * number + hours, *rest) for activity, hours, *rest in activities]
        cases[f"PO-{number}"] = activities[::2] if number == 50 else activities
    return cases | (extra or {})


def write_csv(path, cases):
    rows = [
        (case, event.activity, START + timedelta(hours=event.hours), event.who, event.amount)
        for case, trace in cases.items()
        for event in (Event(*event) for event in trace)
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows, columns=["case", "activity", "timestamp", "user", "amount"]).to_csv(path, index=False)
    return path
