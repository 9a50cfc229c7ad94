import random
import re
from dataclasses import replace
from itertools import combinations, pairwise

import pytest

from engine import EventLog
from engine.detection.alignment import align_trace
from engine.detection.detector_output import TraceEdit, repair_trace
from engine.detection.deviation import DeviationKind
from engine.detection.explanations.control_flow import find_breaks
from engine.detection.explanations.reasons import StatementBuilder, format_reason
from engine.log.schema import AttributeColumn

USUAL = ["Order", "Approve", "Receive", "Pay"]


def explain_last_case(traces, *edits, log=None):
    log = log or EventLog.from_traces(traces)
    coded = [replace(edit, activities=tuple(map(log.activities.index, edit.activities))) for edit in edits]
    return format_reason(
        StatementBuilder(log, tuple(log.attributes)).build_statements(log.case_count - 1, coded)
    )


@pytest.mark.parametrize(
    ("trace", "edit", "expected"),
    [
        (
            ["Order", "Receive", "Pay"],
            TraceEdit(DeviationKind.MISSING, 1, 1, ("Approve",)),
            "Approve is missing before Receive; 1,200 of 1,201 cases with Receive have it first",
        ),
        (
            ["Order", "Approve"],
            TraceEdit(DeviationKind.MISSING, 2, 2, ("Receive", "Pay")),
            "Receive and Pay are missing after Approve; "
            "1,200 of 1,201 cases with Approve have Receive afterwards",
        ),
        (
            ["Order", "Pay", "Approve", "Receive"],
            TraceEdit(DeviationKind.ORDER, 1, 2, target=4),
            "Pay comes before Receive, out of order; 1,200 of 1,201 cases with both have Receive first",
        ),
        (
            ["Order", "Receive", "Pay", "Approve"],
            TraceEdit(DeviationKind.ORDER, 3, 4, target=1),
            "Receive comes before Approve, out of order; 1,200 of 1,201 cases with both have Approve first",
        ),
        (
            [*USUAL, "Pay"],
            TraceEdit(DeviationKind.REPEATED, 4, 5),
            "Pay is repeated; 1,200 of 1,201 cases with Pay have it only once",
        ),
        (
            [*USUAL, "Pay", "Pay", "Pay"],
            TraceEdit(DeviationKind.REPEATED, 4, 7),
            "Pay is repeated; 1,200 of 1,201 cases with Pay have it only once",
        ),
        (
            ["Order", "Approve", "Receive", "Refund", "Pay"],
            TraceEdit(DeviationKind.UNEXPECTED, 3, 4),
            "Refund is unexpected after Receive; only 1 of 1,201 cases has it",
        ),
        (
            ["Order", "Waive", "Receive", "Pay"],
            TraceEdit(DeviationKind.UNEXPECTED, 1, 2, ("Approve",)),
            "Waive is unexpected in place of Approve; only 1 of 1,201 cases has Waive",
        ),
    ],
)
def test_each_kind_names_its_steps_and_evidence(trace, edit, expected):
    assert explain_last_case([USUAL] * 1200 + [trace], edit) == expected


def test_a_deviation_inside_a_loop_is_shown_by_its_ngram():
    text = explain_last_case(["abcbcd"] * 50 + ["abccd"], TraceEdit(DeviationKind.MISSING, 3, 3, ("b",)))
    assert text == "b is missing after c; only 1 of 51 cases with c goes straight on to c"


def test_the_rarity_of_a_step_is_not_given_as_evidence_that_it_is_missing():
    text = explain_last_case(["ab"] * 50 + ["axb"], TraceEdit(DeviationKind.MISSING, 1, 1, ("x",)))
    assert "go straight on to x" not in text.replace("goes", "go")


def test_a_value_is_counted_among_the_same_steps():
    log = EventLog.from_traces(["ab"] * 400)
    log = replace(
        log, attributes={"desk": AttributeColumn.from_values("desk", ["x", "y"] * 399 + ["x", "x"])}
    )
    text = explain_last_case(None, TraceEdit(DeviationKind.VALUE, 1, 2, attribute="desk"), log=log)
    assert text == "b has an unusual desk: x; only 1 of 400 b steps has the value x"


def test_a_common_value_is_counted_in_the_context_that_makes_it_unusual():
    log = EventLog.from_traces(["ab"] * 401)
    log = replace(
        log, attributes={"desk": AttributeColumn.from_values("desk", ["x", "y", "u", "v"] * 200 + ["x", "v"])}
    )
    text = explain_last_case(None, TraceEdit(DeviationKind.VALUE, 1, 2, attribute="desk"), log=log)
    assert text.endswith("only 1 of 201 b steps where the previous step's desk is x has the value v")


def draw_edit(rng, trace, activities):
    kind = rng.choice(
        [DeviationKind.MISSING, DeviationKind.ORDER, DeviationKind.REPEATED, DeviationKind.UNEXPECTED]
    )
    start = rng.randrange(len(trace))
    if kind is DeviationKind.MISSING:
        position = start + rng.randrange(2)
        return TraceEdit(kind, position, position, (rng.choice(activities),))
    targets = [position for position in range(len(trace) + 1) if position not in (start, start + 1)]
    return TraceEdit(kind, start, start + 1, target=rng.choice(targets))


def recount_evidence(text, traces, edit):
    """Each figure that the sentence states, and the same figure recounted."""
    last_trace = traces[-1]
    if match := re.search(r"(\w) is missing before (\w); (\d+) of (\d+) cases? with", text):
        activity, other = match[1], match[2]
        assert activity not in last_trace[: last_trace.index(other)]
        cases = [trace for trace in traces if other in trace]
        return match.groups()[2:], (sum(activity in t[: t.index(other)] for t in cases), len(cases))
    if match := re.search(r"(\w) is missing after (\w); (\d+) of (\d+) cases? with", text):
        activity, other = match[1], match[2]
        assert activity not in last_trace[last_trace.rindex(other) :]
        cases = [trace for trace in traces if other in trace]
        return match.groups()[2:], (sum(activity in t[t.rindex(other) :] for t in cases), len(cases))
    if match := re.search(r"(\w) comes before (\w), out of order; (\d+) of (\d+)", text):
        activity, other = match[1], match[2]
        assert last_trace.index(activity) < last_trace.index(other)
        cases = [trace for trace in traces if other in trace and activity in trace]
        return match.groups()[2:], (sum(t.index(other) < t.index(activity) for t in cases), len(cases))
    if match := re.search(r"(\w) is repeated; (\d+) of (\d+) cases? with", text):
        cases = [trace.count(match[1]) for trace in traces if match[1] in trace]
        return match.groups()[1:], (sum(count < last_trace.count(match[1]) for count in cases), len(cases))
    if match := re.search(r"(\d+) of (\d+) cases?(?: with (\w))? ha(?:s|ve) it", text):
        cases = [trace for trace in traces if (match[3] or "") in trace]
        return match.groups()[:2], (sum(last_trace[edit.start] in trace for trace in cases), len(cases))
    if match := re.search(r"(\d+) of (\d+) cases takes? exactly", text):
        return match.groups(), (traces.count(last_trace), len(traces))
    if match := re.search(r"(\d+) of (\d+) cases starts? with (\w)", text):
        return match.groups()[:2], (sum(trace[0] == match[3] for trace in traces), len(traces))
    match = re.search(r"(\d+) of (\d+) cases (that start )?with (.*) (?:ends? there|go.* on to (\w))", text)
    prefix = "^" * bool(match[3]) + match[4].replace(" → ", "")
    ngram = prefix + (match[5] or "$")
    assert ngram in f"^{last_trace}$"
    return match.groups()[:2], tuple(sum(part in f"^{t}$" for t in traces) for part in (ngram, prefix))


@pytest.mark.parametrize("seed", range(12))
def test_every_figure_in_a_reason_can_be_counted_in_the_log(seed):
    rng = random.Random(seed)
    usual = ["".join(rng.choices("abcdef", k=rng.randint(3, 7))) for _ in range(2)]
    for _ in range(25):
        unusual = ["".join(rng.choices("abcdefg", k=rng.randint(2, 8))) for _ in range(4)]
        traces = rng.choices(usual, k=60) + unusual
        edit = draw_edit(rng, traces[-1], traces[0])
        stated, counted = recount_evidence(explain_last_case(traces, edit), traces, edit)
        assert tuple(map(int, stated)) == counted


@pytest.mark.parametrize("seed", range(5))
def test_an_alignment_holds_the_case_and_its_repair(seed):
    rng = random.Random(seed)
    for _ in range(100):
        trace = tuple(rng.choices(range(4), k=rng.randint(2, 8)))
        edits = (draw_edit(rng, trace, range(4)),)
        moves = align_trace(trace, edits, tuple("abcd"))
        assert [move.position for move in moves if move.actual] == list(range(len(trace)))
        assert [move.normal for move in moves if move.normal] == [
            "abcd"[s] for s, _ in repair_trace(trace, edits)
        ]
        assert {move.kind for move in moves} - {None} == {edits[0].kind}


def test_the_breaks_of_an_edit_are_the_neighbours_that_its_repair_separates():
    length = 5
    edits = [TraceEdit(DeviationKind.MISSING, start, start, (0,)) for start in range(length + 1)]
    for start, stop in combinations(range(length + 1), 2):
        edits += [TraceEdit(DeviationKind.UNEXPECTED, start, stop, inserted) for inserted in ((), (0,))]
        edits += [TraceEdit(DeviationKind.ORDER, start, stop, target=target) for target in range(length + 1)]
    for edit in edits:
        path = [position for _, position in repair_trace((0,) * length, (edit,))]
        kept_pairs = set(pairwise([-1, *path, length]))
        assert find_breaks(edit) == [k for k in range(length + 1) if (k - 1, k) not in kept_pairs]
