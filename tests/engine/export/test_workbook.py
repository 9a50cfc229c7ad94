import hashlib
from datetime import date, datetime, timedelta, timezone
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from engine.audit.controls import Control
from engine.audit.plan import Plan
from engine.audit.reviews import Reviews
from engine.audit.run import run_audit
from engine.audit.scope import ActivityFilter, PeriodFilter, Scope
from engine.detection.alignment import align_trace
from engine.detection.detector_output import TraceEdit
from engine.detection.deviation import DeviationKind
from engine.detection.methods import METHODS
from engine.detection.options import DetectOptions
from engine.export.findings import export_findings
from engine.export.verify import verify
from engine.export.workbook import rejected_rows
from engine.export.workbook.events import label_deviations
from engine.log.data_checks import check_data
from engine.log.event_log import EventLog
from engine.mining.constraints.rules import Rule
from engine.version import VERSION
from tests.support.export import (
    DUTIES,
    PAID_TWICE,
    SELF_APPROVED,
    SKIPPED,
    audit_file,
    make_reviews,
    mark_partial,
    read_form,
    read_table,
    write_purchase_log,
)


@pytest.fixture(scope="module", name="audit")
def make_audit(tmp_path_factory):
    path = write_purchase_log(tmp_path_factory.mktemp("log"))
    with path.open("a", encoding="utf-8") as file:
        file.write("0150,Pay,soon,Buyer 01,1\n")
    scope = Scope(
        (PeriodFilter(date(2024, 1, 12), date(2024, 12, 31)), ActivityFilter(("Receive",), keep=False))
    )
    controls = (DUTIES, Control(Rule.DIFFERENT_PEOPLE, "Order", "Pay", person="No such column"))
    return audit_file(path, Plan(scope, DetectOptions(attributes=(), seed=7), controls), set_aside=True)


@pytest.fixture(scope="module", name="workbook")
def export_workbook(audit, tmp_path_factory):
    log = audit.result.log
    review_time = datetime(2025, 3, 31, 14, 5, tzinfo=timezone(timedelta(hours=2)))
    case = np.array([log.case_ids.get_loc(PAID_TWICE)])
    path = tmp_path_factory.mktemp("out") / "findings.xlsx"
    export_findings(
        audit, path, Reviews().mark_cases(log, case, "finding", "=Refund due", "Senior 01", review_time)
    )
    return path


def test_cases_have_reason_cost_amount_and_review(audit, workbook):
    cases = {row["Case"]: row for row in read_table(workbook, "Flagged cases")}
    assert set(cases) == {SKIPPED, PAID_TWICE, SELF_APPROVED}
    twice, index = cases[PAID_TWICE], audit.result.log.case_ids.get_loc(PAID_TWICE)
    assert (twice["Reason"], twice["Cost"]) == (
        audit.result.get_reason(index),
        audit.result.inclusion_costs[index],
    )
    assert (twice["Amount"], twice["Start"]) == (170.5, datetime(2024, 3, 11, 9))
    review = [twice[title] for title in ("Review", "Note", "Reviewer", "Reviewed at")]
    assert review == ["Finding", "=Refund due", "Senior 01", datetime(2025, 3, 31, 14, 5)]
    self_approved = cases[SELF_APPROVED]
    assert (self_approved["Flagged"], self_approved["Reason"], self_approved["Review"]) == (
        "No",
        None,
        "Open",
    )
    assert self_approved["Control breaches"].startswith("C1: ")


def test_each_event_leads_to_its_row_in_the_source(audit, workbook):
    source = audit.log.source.path.read_text(encoding="utf-8").splitlines()
    events = read_table(workbook, "Events")
    assert len(events) == 4 + 6 + 5
    for event in events:
        cells = [
            event["Case"],
            event["Activity"],
            str(event["Time"]),
            event["user"],
            f"{event['amount']:.2f}",
        ]
        assert source[event["Source row"] - 1] == ",".join(cells)
        assert (event["In scope"] == "No") == (event["Activity"] == "Receive")
    assert {
        (event["Case"], event["Activity"], event["Deviation"].replace("Unexpected", "Repeated"))
        for event in events
        if event["Deviation"]
    } == {
        (SKIPPED, "Invoice", "Missing before this step: “Approve”"),
        (PAID_TWICE, "Pay", "Repeated"),
    }


@pytest.mark.parametrize(
    ("edit", "labels"),
    [
        (TraceEdit(DeviationKind.MISSING, 3, 3, (0, 1)), {2: "Missing after this step: “a” and “b”"}),
        (TraceEdit(DeviationKind.MISSING, 0, 0, (2,)), {0: "Missing before this step: “c”"}),
        (TraceEdit(DeviationKind.ORDER, 2, 3, target=0), {2: "Out of order"}),
        (TraceEdit(DeviationKind.UNEXPECTED, 1, 2, (0,)), {1: "Missing before this step: “a”. Unexpected"}),
        (TraceEdit(DeviationKind.VALUE, 1, 2, attribute="user"), {1: "Unusual user"}),
    ],
)
def test_every_kind_of_deviation_is_marked(edit, labels):
    assert label_deviations(align_trace((0, 1, 2), (edit,), ("a", "b", "c"))) == labels


def test_a_control_that_was_not_tested_does_not_read_as_a_pass(workbook):
    results = [
        (row["Result"], row["Cases tested"], row["In breach"]) for row in read_table(workbook, "Controls")
    ]
    assert results == [("Breached", 139, 1), ("Not tested", 0, None)]
    assert read_form(workbook, "Summary")["Controls that could not be tested"] == (1,)


def test_the_reconciliation_adds_up_from_rows_read_to_cases_flagged(workbook):
    totals, running = {}, np.zeros(2, int)
    for label, *cells in openpyxl.load_workbook(workbook)["Reconciliation"].iter_rows(min_row=3):
        values = [cell.value if isinstance(cell.value, int) else 0 for cell in cells]
        if cells[0].value == "Rows":
            running[:] = 0
        elif label.font.b:
            totals[label.value] = values
            if label.value == "In the log":
                running[1] = values[1]
            assert running.tolist() == values
        else:
            running += values
    assert read_form(workbook, "Reconciliation")["Rows read from the file"][0] == 751
    assert totals == {
        "In the log": [750, 150],
        "In scope": [560, 140],
        "Flagged or in breach of a control": [12, 3],
        "Flagged": [8, 2],
    }
    assert [(row["Source row"], row["Value"]) for row in read_table(workbook, "Rows set aside")] == [
        (752, "soon")
    ]


def test_summary_method_and_model(audit, workbook):
    summary, method = read_form(workbook, "Summary"), read_form(workbook, "Method")
    assert (summary["Cases flagged"], summary["Finding"], summary["Open"]) == ((2,), (1,), (2,))
    assert summary["Amount at stake"] == (140.5 + 170.5 + 190.5,)
    assert "A flag does not prove" in summary
    assert method["SHA-256"] == (hashlib.sha256(audit.log.source.path.read_bytes()).hexdigest(),)
    assert (method["Case"], method["Seed"], method["TraceAudit version"]) == (("“case”",), ("7",), (VERSION,))
    assert method["Time zone"] == (audit.log.source.zone_description,)
    assert method["Filter 2"] == ("All but the steps “Receive”",)
    assert sum(row["Cases"] for row in read_table(workbook, "Patterns")) == 3
    with ZipFile(workbook) as package:
        assert package.read("xl/media/image1.png").startswith(b"\x89PNG")
    assert verify(workbook, audit.log.source.path).is_same


@pytest.mark.usefixtures("no_picture")
class TestOtherRuns:
    def test_a_partial_run_is_marked_on_every_sheet_and_page(self, audit, tmp_path):
        export_findings(mark_partial(audit), tmp_path / "out.xlsx")
        for sheet in openpyxl.load_workbook(tmp_path / "out.xlsx"):
            assert sheet["A1"].value.startswith("Partial run")
            assert "PARTIAL RUN" in sheet.oddHeader.left.text

    def test_a_model_that_cannot_be_drawn_does_not_stop_the_export(self, audit, tmp_path):
        export_findings(audit, tmp_path / "out.xlsx", all_cases=True)
        assert "No picture. It is too tangled." in read_form(tmp_path / "out.xlsx", "Model")
        assert [row["Flagged"] for row in read_table(tmp_path / "out.xlsx", "All cases")] == ["Yes"] * 2 + [
            "No"
        ] * 138

    def test_incomplete_cases_are_listed(self, tmp_path):
        path = write_purchase_log(tmp_path)
        with path.open("a", encoding="utf-8") as file:
            file.write("late,Order,2024-05-30 13:00:00,Buyer 01,1.00\n")
        export_findings(audit_file(path), tmp_path / "out.xlsx")
        [late] = read_table(tmp_path / "out.xlsx", "Incomplete cases")
        assert (late["Case"], late["Last step"], late["Flagged"]) == ("late", "Order", "No")

    @pytest.mark.parametrize("method", METHODS)
    def test_every_method_can_be_repeated(self, method, tmp_path):
        log = write_purchase_log(tmp_path)
        export_findings(
            audit_file(log, Plan(detection=DetectOptions(method, cost_limit=1))), tmp_path / "out.xlsx"
        )
        assert SKIPPED in [row["Case"] for row in read_table(tmp_path / "out.xlsx", "Flagged cases")]
        assert verify(tmp_path / "out.xlsx", log).differences == ()

    @pytest.mark.parametrize("traces", [[], [["a"]], [["a", "b"]] * 5, [["Approve order", "Pay"] * 2000]])
    def test_the_smallest_logs_and_a_very_long_case(self, traces, tmp_path):
        export_findings(
            run_audit(EventLog.from_traces(traces), Plan()), tmp_path / "out.xlsx", all_cases=True
        )
        rows = read_table(tmp_path / "out.xlsx", "All cases")
        texts = ["".join(text for title, text in row.items() if title.startswith("Trace")) for row in rows]
        assert texts == [" → ".join(trace) for trace in traces]
        assert len(read_table(tmp_path / "out.xlsx", "Events")) == sum(map(len, traces))

    def test_every_reviewed_case_in_scope_is_exported_with_its_note(self, audit, tmp_path):
        notes = {"0001": "Out of scope", "0020": "Split order", SKIPPED: "Approved by phone"}
        export_findings(audit, path := tmp_path / "out.xlsx", make_reviews(audit.log, notes))
        flagged = {row["Case"]: row["Note"] for row in read_table(path, "Flagged cases")}
        assert flagged == {SKIPPED: "Approved by phone", PAID_TWICE: None, SELF_APPROVED: None}
        [other] = read_table(path, "Other reviewed cases")
        assert (other["Case"], other["Note"], other["Amount"]) == ("0020", "Split order", 120.5)
        assert [row["Case"] for row in read_table(path, "Events")].count("0020") == 5
        summary = read_form(path, "Summary")
        labels = ("Finding", "Other cases reviewed", "    Finding", "Reviews outside the scope, not listed")
        assert [summary[label] for label in labels] == [(1,)] * 4
        assert verify(path, audit.log.source.path).differences == ()

    def test_each_currency_has_its_own_totals_and_columns(self, tmp_path):
        log, path = write_purchase_log(tmp_path), tmp_path / "out.xlsx"
        log.write_bytes(log.read_bytes().replace(b".50", b".50 EUR").replace(b"170.50 EUR", b"9000 JPY"))
        export_findings(audit_file(log), path)
        summary = read_form(path, "Summary")
        assert (summary["Amount at stake (EUR)"], summary["Amount at stake (JPY)"]) == ((331,), (9_000,))
        for sheet, title, expected in (
            ("Flagged cases", "Amount", [331, 9_000]),
            ("Patterns", "Amount at stake", [331, 9_000]),
            ("Controls", "Amount at stake", [190.5, 0]),
            ("Events", "amount", [4 * 140.5 + 5 * 190.5, 6 * 9_000]),
        ):
            rows = read_table(path, sheet)
            assert title not in rows[0]
            assert [sum(row[f"{title} ({name})"] or 0 for row in rows) for name in ("EUR", "JPY")] == expected
        assert verify(path, log).differences == ()

    def test_the_summary_states_the_period_and_the_data_checks(self, tmp_path):
        log, path = write_purchase_log(tmp_path), tmp_path / "out.xlsx"
        log.write_bytes(log.read_bytes().replace(b"0020,Pay,2024", b"0020,Pay,2042"))
        export_findings(audit := audit_file(log), path)
        summary = read_form(path, "Summary")
        assert summary["Period of the extract"][0].startswith("2024-01-02 to 2024-05-30, estimated")
        [check] = check_data(audit.log)
        assert summary[f"Data check: {check.title}"] == (check.detail,)
        assert verify(path, log).differences == ()

    def test_many_rows_set_aside_are_grouped_and_none_is_lost(self, tmp_path, monkeypatch):
        monkeypatch.setattr(rejected_rows, "MAX_UNGROUPED_ROWS", 4)
        monkeypatch.setattr(rejected_rows, "_GROUP_SIZE", 2)
        log, path = write_purchase_log(tmp_path), tmp_path / "out.xlsx"
        with log.open("a", encoding="utf-8") as file:
            file.writelines(
                f"0150,Pay,{text},Buyer 01,1\n" for text in ("soon", "n/a", "soon", "soon", "n/a")
            )
        export_findings(audit_file(log, set_aside=True), path)
        titles = ("Source row", "Value", "Rows like it", "Their source rows")
        assert [tuple(map(row.get, titles)) for row in read_table(path, "Rows set aside")] == [
            (752, "soon", 2, "752, 754"),
            (755, "soon", 1, "755"),
            (753, "n/a", 2, "753, 756"),
        ]
        assert verify(path, log).differences == ()

    def test_all_findings_are_printed_but_only_the_start_of_supporting_lists(self, tmp_path):
        log, path = write_purchase_log(tmp_path), tmp_path / "out.xlsx"
        with log.open("a", encoding="utf-8") as file:
            file.write("0150,Pay,soon,Buyer 01,1\n" * 300)
        plan = Plan(controls=(Control(Rule.AT_MOST, "Pay", max_count=0),))
        export_findings(audit_file(log, plan, set_aside=True), path)
        sheets = openpyxl.load_workbook(path)
        assert sheets["Flagged cases"].print_area.endswith("$151")
        assert sheets["Rows set aside"].print_area.endswith("$101")
        assert sheets["Rows set aside"].max_row == 301
