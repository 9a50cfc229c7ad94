"""Generates the sample: a synthetic purchase-to-pay log with a few injected irregularities.

Run ``python -m resources.make_sample`` to write it again. The same seed gives the same rows.
"""

import csv
import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from resources import SAMPLE_LOG

SEED = 2008
ORDERS = 3000
START, END = datetime(2025, 1, 2, 8), datetime(2025, 12, 31, 18)
SECOND_APPROVAL_ABOVE = 10_000
HEADER = ("Case ID", "Activity", "Timestamp", "User", "Department", "Document type", "Supplier", "Amount")
DEPARTMENTS = ("Facilities", "IT", "Marketing", "Production")

# For each activity: its team, the team's size, and the median preceding delay in working hours.
ACTIVITIES = {
    "Create requisition": ("Requester", 12, 0),
    "Create order": ("Buyer", 6, 9),
    "Change price": ("Buyer", 6, 4),
    "Approve order": ("Manager", 4, 7),
    "Reject order": ("Manager", 4, 7),
    "Second approval": ("Director", 2, 9),
    "Send order": ("Buyer", 6, 3),
    "Receive goods": ("Storekeeper", 4, 35),
    "Confirm service": ("Requester", 12, 45),
    "Receive invoice": ("Accounts clerk", 5, 20),
    "Match invoice": ("Accounts clerk", 5, 7),
    "Block invoice": ("Accounts clerk", 5, 1),
    "Release invoice": ("Controller", 2, 18),
    "Approve invoice": ("Controller", 2, 9),
    "Change bank details": ("Accounts clerk", 5, 2),
    "Return to supplier": ("Storekeeper", 4, 9),
    "Override limit": ("Buyer", 6, 1),
    "Pay": ("Treasurer", 3, 40),
}


@dataclass(frozen=True)
class SampleEvent:
    activity: str
    user: str


Events = list[SampleEvent]


def _find_index(events: Events, activity: str) -> int:
    return [event.activity for event in events].index(activity)


def _remove_activity(activity: str) -> Callable[[Events], Events]:
    return lambda events: [event for event in events if event.activity != activity]


def _move_activity(activity: str, before: str) -> Callable[[Events], Events]:
    def move_event(events: Events) -> Events:
        others = _remove_activity(activity)(events)
        others.insert(_find_index(others, before), events[_find_index(events, activity)])
        return others

    return move_event


def _copy_user(activity: str, earlier: str) -> Callable[[Events], Events]:
    def replace_user(events: Events) -> Events:
        user = events[_find_index(events, earlier)].user
        return [replace(event, user=user) if event.activity == activity else event for event in events]

    return replace_user


def _insert_activity(activity: str, user: str, before: str) -> Callable[[Events], Events]:
    def insert_event(events: Events) -> Events:
        index = _find_index(events, before)
        return [*events[:index], SampleEvent(activity, user), *events[index:]]

    return insert_event


# For each irregularity: its case count, and the function that injects it.
IRREGULARITIES: dict[str, tuple[int, Callable[[Events], Events]]] = {
    "order not approved": (9, _remove_activity("Approve order")),
    "invoice not matched": (4, _remove_activity("Match invoice")),
    "paid before the invoice was approved": (6, _move_activity("Pay", before="Approve invoice")),
    "invoice dated before the order": (5, _move_activity("Receive invoice", before="Create order")),
    "paid twice": (4, lambda events: [*events, events[-1]]),
    "bank details changed just before payment": (
        3,
        _insert_activity("Change bank details", "Accounts clerk 03", "Pay"),
    ),
    "paid although returned": (1, _insert_activity("Return to supplier", "Storekeeper 02", "Match invoice")),
    "spending limit overridden": (1, _insert_activity("Override limit", "Buyer 04", "Approve order")),
    "order approved by its buyer": (7, _copy_user("Approve order", "Create order")),
    "paid by the clerk who entered the invoice": (2, _copy_user("Pay", "Receive invoice")),
}


def _draw_trace(rng: random.Random, document: str, amount: float) -> list[str]:
    trace = ["Create requisition", "Create order"] + ["Change price"] * (rng.random() < 0.12)
    if rng.random() < 0.04:
        return [*trace, "Reject order"]
    # Skipping the second approval is too common to be unusual: only a control test finds it.
    needs_second_approval = amount > SECOND_APPROVAL_ABOVE and rng.random() < 0.9
    trace += ["Approve order"] + ["Second approval"] * needs_second_approval + ["Send order"]
    delivery = ["Receive goods" if document == "Goods" else "Confirm service", "Receive invoice"]
    trace += delivery if rng.random() < 0.7 else delivery[::-1]
    trace += ["Match invoice"] + ["Block invoice", "Release invoice"] * (rng.random() < 0.1)
    return [*trace, "Approve invoice", "Pay"]


def _assign_users(rng: random.Random, trace: list[str], department: int) -> Events:
    """Assign one user per team to ``trace``. ``department`` determines the requester and the manager."""
    people = {"Requester": 3 * department + rng.randrange(3), "Manager": department}
    events = []
    for activity in trace:
        team, size, _ = ACTIVITIES[activity]
        events.append(SampleEvent(activity, f"{team} {people.setdefault(team, rng.randrange(size)) + 1:02}"))
    return events


def _add_working_hours(timestamp: datetime, working_hours: float) -> datetime:
    """Add ``working_hours`` to ``timestamp``, counting only 8:00 to 17:00 from Monday to Friday."""
    days, hours = divmod(timestamp.hour - 8 + timestamp.minute / 60 + working_hours, 9)
    day = timestamp.replace(hour=8, minute=0)
    for _ in range(int(days)):
        day += timedelta(days=3 if day.weekday() == 4 else 1)
    return day + timedelta(minutes=round(hours * 60))


def make_sample() -> tuple[list[tuple[str, ...]], dict[str, str]]:
    """Return the rows in time order, and the injected irregularity by case id."""
    rng = random.Random(SEED)
    pending = [name for name, (cases, _) in IRREGULARITIES.items() for _ in range(cases)]
    rng.shuffle(pending)
    target_orders = sorted(rng.sample(range(ORDERS * 8 // 10), len(pending)), reverse=True)
    rows, injected = [], {}
    for number in range(ORDERS):
        case, department = f"PO-{45001 + number}", rng.randrange(len(DEPARTMENTS))
        document, amount = rng.choice(("Goods", "Goods", "Services")), rng.lognormvariate(8, 1.1)
        attributes = (DEPARTMENTS[department], document, f"Supplier {rng.randint(1, 40):02}", f"{amount:.2f}")
        events = _assign_users(rng, _draw_trace(rng, document, amount), department)
        if target_orders and target_orders[-1] <= number and events[-1].activity == "Pay":
            target_orders.pop()
            injected[case] = pending.pop()
            events = IRREGULARITIES[injected[case]][1](events)
        timestamp = _add_working_hours(START, number * 2300 / ORDERS)
        for event in events:
            timestamp = _add_working_hours(
                timestamp, 0.1 + ACTIVITIES[event.activity][2] * rng.lognormvariate(0, 0.5)
            )
            if timestamp <= END:
                rows.append((case, event.activity, f"{timestamp:%Y-%m-%d %H:%M:%S}", event.user, *attributes))
    return sorted(rows, key=lambda row: row[2]), injected


if __name__ == "__main__":
    with gzip.open(SAMPLE_LOG, "wt", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *make_sample()[0]])
