import json
import shutil
import subprocess
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

import openpyxl
import pytest

from cli.parser import run_cli
from engine.audit.conditions import Condition, Operator
from engine.audit.plan import Plan
from engine.audit.run import run_audit
from engine.audit.scope import ActivityFilter, EndpointFilter, PeriodFilter, Scope, ValueFilter
from engine.detection.options import DetectOptions
from engine.errors import LogError
from engine.export.findings import export_findings
from engine.export.verify import verify
from engine.export.workbook import metadata
from engine.export.workbook.migration import pin_full_period
from engine.export.xlsx import compare, limits
from engine.log.read import read_log
from tests.support.export import DUTIES, SKIPPED, audit_file, make_reviews, mark_partial, write_purchase_log

pytestmark = pytest.mark.usefixtures("no_picture")

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "version-1"


@pytest.fixture(scope="module", name="audit")
def make_audit(tmp_path_factory):
    return audit_file(write_purchase_log(tmp_path_factory.mktemp("log")))


@pytest.fixture(name="log")
def get_log_path(audit):
    return audit.log.source.path


@pytest.fixture(scope="module", name="original")
def export_original(audit, tmp_path_factory):
    export_findings(audit, path := tmp_path_factory.mktemp("out") / "findings.xlsx")
    return path


@pytest.fixture(name="workbook")
def copy_original(original, tmp_path):
    return Path(shutil.copy(original, tmp_path))


def edit_workbook(path, edit):
    book = openpyxl.load_workbook(path)
    edit(book)
    book.save(path)
    return path


def find_cell(sheet, key, title):
    """Return the cell under ``title`` in the row of ``key``, or beside that label if ``title`` is None."""
    row = next(row for row in sheet.iter_rows() if str(row[0].value).startswith(key))
    return row[1 if title is None else [item.value for item in sheet[1]].index(title)]


def test_an_untouched_workbook_is_confirmed_even_if_the_log_is_renamed(workbook, log, tmp_path, capsys):
    assert run_cli(["verify", str(workbook), str(shutil.copy(log, tmp_path / "renamed.csv"))]) == 0
    assert "same findings: 3 cases" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("sheet", "key", "title", "change", "message"),
    [
        (
            "Flagged cases",
            SKIPPED,
            "Cost",
            lambda cost: 0,
            "case “0040”, Cost: the workbook has 0, the repeat gives 2",
        ),
        ("Flagged cases", SKIPPED, "Reason", lambda text: text.replace("1", "7"), "case “0040”, Reason"),
        ("Flagged cases", SKIPPED, "Reason", lambda text: text.replace("1", "7") + ".", "Reason"),
        ("Flagged cases", SKIPPED, "Reason", lambda text: text.replace("Approve", "Pay") + ".", "Reason"),
        ("Flagged cases", SKIPPED, "Reason", lambda text: text.replace("Approve", "Filing"), "Reason"),
        ("Flagged cases", "0090", "Control breaches", lambda text: text.replace("Buyer", "Temp"), "breaches"),
        ("Controls", "C1", "Control", lambda text: text.replace("Order", "Quote"), "Control"),
        ("Flagged cases", SKIPPED, "Flagged", lambda text: "No", "case “0040”, Flagged"),
        ("Flagged cases", SKIPPED, "Keys", lambda key: key.replace("Approve", "Pay"), "case “0040”, Keys"),
        ("Flagged cases", SKIPPED, "Kind", lambda text: "repeated", "case “0040”, Kind"),
        ("Events", SKIPPED, "Deviation", lambda text: "Repeated", "step 1, Deviation"),
        ("Flagged cases", SKIPPED, "Reason", lambda text: None, "Reason: the workbook has nothing"),
        ("Flagged cases", SKIPPED, "Amount", lambda amount: amount + 0.01, "has 140.51"),
        ("Events", SKIPPED, "Time", lambda time: time + timedelta(seconds=1), "has 2024-02-10 09:00:01"),
        ("Events", SKIPPED, "user", lambda text: "Buyer 02", "step 1, user"),
        ("Controls", "C1", "Result", lambda text: "No breach", "the repeat gives “Breached”"),
        ("Controls", "C1", "In breach", lambda count: 0, "In breach"),
        ("Patterns", "C1", "Cases", lambda count: 9, "Cases: the workbook has 9"),
        ("Summary", "Cases flagged", None, lambda count: 0, "“Cases flagged”: the workbook has 0"),
        ("Reconciliation", "Rows read", None, lambda count: count + 1, "has 751"),
        ("Method", "SHA-256", None, lambda text: "0" * 64, "SHA-256"),
        ("Method", "Seed", None, lambda text: "1", "Seed"),
    ],
)
def test_an_edited_cell_is_named(workbook, log, sheet, key, title, change, message):
    def edit_cells(book):
        target = find_cell(book[sheet], key, title)
        target.value = change(target.value)

    [difference] = verify(edit_workbook(workbook, edit_cells), log).differences
    assert difference.startswith(f"{sheet}: ")
    assert message in difference


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda book: book["Flagged cases"].delete_rows(4), "case “0090” is missing"),
        (lambda book: book["Flagged cases"].append(["0001", "Yes"]), "case “0001” is not found"),
        (lambda book: book["Flagged cases"].append(list(book["Flagged cases"].values)[1]), "listed twice"),
        (lambda book: book["Flagged cases"].delete_cols(3), "the column “Reason” is missing"),
        (lambda book: book["Flagged cases"].delete_rows(1, 9), "no header row"),
        (lambda book: book["Summary"].append(["Cases flagged", 0]), "“Cases flagged” has been added"),
        (lambda book: book["Reconciliation"].delete_rows(4), "“Rows read from the file” is missing"),
        (lambda book: book.remove(book["Controls"]), "'Controls' is missing"),
        (lambda book: book.create_sheet("Flagged cases, part 2"), "has a sheet 'Flagged cases, part 2'"),
    ],
)
def test_what_is_added_or_deleted_is_named(workbook, log, edit, message, capsys):
    assert run_cli(["verify", str(edit_workbook(workbook, edit)), str(log)]) == 1
    _, difference = capsys.readouterr().out.splitlines()
    assert message in difference


def test_sorting_filtering_and_a_reviewers_own_notes_are_no_difference(workbook, log):
    def edit_cells(book):
        for name in ("Flagged cases", "Events", "Patterns", "Settings"):
            header, *rows = book[name].values
            book[name].delete_rows(1, len(rows) + 1)
            book[name].insert_rows(1)
            book[name].append(["A title of the reviewer's"])
            for row in (header, *reversed(rows)):
                book[name].append(["Ticked", *reversed(row)])
            for item in chain.from_iterable(book[name].iter_rows()):
                # openpyxl takes any text that starts with = for a formula.
                item.data_type = item.data_type.replace("f", "s")
            book[name].row_dimensions[4].hidden = True
        find_cell(book["Summary"], "Prepared by", None).value = "Senior 01"
        book["Summary"].append(["Conclusion", "Nothing material"])
        book.create_sheet("Notes", 0).append(["Anything"])

    edit_workbook(
        workbook,
        lambda book: setattr(find_cell(book["Flagged cases"], SKIPPED, "Note"), "value", "Asked the buyer"),
    )
    assert verify(edit_workbook(workbook, edit_cells), log).differences == ()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_saving_again_in_libreoffice_is_no_difference(tmp_path):
    log = write_purchase_log(tmp_path)
    special = '"  _x000D_ \r\n\x07<b>&\t"'
    text = log.read_bytes().decode().replace("Buyer 01", special).replace(":00,", ":59.999999,")
    log.write_bytes(text.encode())
    export_findings(audit_file(log), tmp_path / "findings.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "again", "findings.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert verify(tmp_path / "again" / "findings.xlsx", log).differences == ()


def test_continued_sheets_are_compared_too(audit, log, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    export_findings(audit, workbook := tmp_path / "findings.xlsx")
    [difference] = verify(
        edit_workbook(workbook, lambda book: book["Events, part 2"].delete_rows(6)), log
    ).differences
    assert difference == "Events, part 2: case “0090”, step 5 is missing from the workbook."


def test_many_differences_are_counted(workbook, log, monkeypatch):
    monkeypatch.setattr(compare, "MAX_LISTED", 4)
    differences = verify(
        edit_workbook(workbook, lambda book: book["Events"].delete_rows(2, 15)), log
    ).differences
    assert (len(differences), differences[-1]) == (5, "Events: and 11 more.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"0001,Order,2024-01-02 09:00", b"0001,Order,2024-01-02 09:01", "The source has changed"),
        (b"0040,Pay", b"0041,Pay", "case “0040”"),
        (b"case,", b"purchase,", "cannot be repeated"),
    ],
)
def test_a_changed_source_comes_first(workbook, log, tmp_path, old, new, message):
    (changed := tmp_path / log.name).write_bytes(log.read_bytes().replace(old, new))
    differences = verify(workbook, changed).differences
    assert differences[0].startswith("The source has changed")
    assert any(message in difference for difference in differences)


def test_a_partial_run_is_not_confirmed(audit, log, tmp_path):
    export_findings(mark_partial(audit), tmp_path / "findings.xlsx")
    [difference] = verify(tmp_path / "findings.xlsx", log).differences
    assert "partial run" in difference


def test_another_version_is_named(audit, log, tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "VERSION", "0.9.0")
    export_findings(audit, tmp_path / "findings.xlsx")
    outcome = verify(tmp_path / "findings.xlsx", log)
    assert outcome.is_same
    assert "made with TraceAudit 0.9.0" in outcome.notes[0]


def store_settings(book, text):
    book["Settings"].delete_rows(2, 99)
    book["Settings"].append([1, text])


def test_stored_settings_of_format_1_are_migrated():
    filters = (
        PeriodFilter(date(2024, 1, 1), date(2024, 3, 20)),
        ValueFilter(Condition("amount", Operator.ABOVE, number=105)),
        ActivityFilter(("Receive",), keep=False),
        EndpointFilter(("Order",)),
    )
    text = (VERSION_1 / "workbook-settings.json").read_text(encoding="utf-8")
    stored = metadata.read_metadata([["Part", "Stored for verification"], [1, text]], "old.xlsx")
    assert stored.plan == Plan(Scope(filters), DetectOptions("threshold", seed=3, cost_limit=1), (DUTIES,))
    assert (stored.analysis_version, stored.read_options.zone) == (1, "UTC")


def test_a_limit_in_days_of_format_1_counts_24_hours():
    rows = openpyxl.load_workbook(VERSION_1 / "orders.xlsx")["Settings"].values
    control = metadata.read_metadata(rows, "orders.xlsx").plan.controls[2]
    assert (control.delay, control.unit) == (720, "hours")


def test_the_period_of_format_1_includes_far_off_dates(tmp_path):
    path = write_purchase_log(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"0020,Pay,2024", b"0020,Pay,2042"))
    pin_full_period(log := read_log(path))
    assert str(run_audit(log, Plan()).result.log.extract_period) == "2024-01-02 to 2042-01-21"


def test_a_workbook_of_format_1_is_confirmed():
    outcome = verify(VERSION_1 / "orders.xlsx", VERSION_1 / "orders.csv")
    assert (outcome.differences, outcome.finding_count) == ((), 2)


@pytest.mark.parametrize(
    ("sheet", "key", "title", "message"),
    [
        ("Controls", "C1", "In breach", "In breach: the workbook has 9"),
        ("Events", "PO017", "amount", "amount: the workbook has 9"),
        ("Patterns", "Approve", "Cases", "only by the version that made them"),
        ("Flagged cases", "PO017", "Score", "only by the version that made them"),
    ],
)
def test_an_edited_workbook_of_format_1_is_not_confirmed(tmp_path, sheet, key, title, message):
    path = shutil.copy(VERSION_1 / "orders.xlsx", tmp_path)
    edit_workbook(path, lambda book: setattr(find_cell(book[sheet], key, title), "value", 9))
    [difference] = verify(path, VERSION_1 / "orders.csv").differences
    assert message in difference


def test_patterns_of_format_1_may_be_grouped_and_sorted_otherwise(tmp_path):
    def split_pattern(book):
        book["Patterns"].delete_rows(3)
        for case, amount in (("PO140", 5350), ("PO017", 737.5)):
            book["Patterns"].append([f"Pattern of {case}", 2, "missing", 1, amount, "Evidence", case])
        book["Controls"].move_range("A2:H2", rows=3)

    path = edit_workbook(shutil.copy(VERSION_1 / "orders.xlsx", tmp_path), split_pattern)
    assert verify(path, VERSION_1 / "orders.csv").differences == ()


def test_another_control_does_not_pass_as_a_rewording(workbook, log):
    edit_workbook(workbook, lambda book: setattr(find_cell(book["Controls"], "C1", "Key"), "value", "[]"))
    added, deleted = verify(workbook, log).differences
    assert added.startswith("Controls: control “C1: ") and added.endswith("is not found by the repeat.")
    assert deleted.endswith("is missing from the workbook.")


class TestEarlierAnalysis:
    @pytest.fixture(autouse=True)
    def record_analysis_1(self, monkeypatch):
        monkeypatch.setattr(metadata, "ANALYSIS_VERSION", 1)

    @pytest.fixture(name="workbook")
    def export_other_flags(self, audit, tmp_path):
        """Export with a cutoff that flags nothing, but store the default cutoff."""
        other = replace(audit, result=audit.result.with_cutoff(100.0))
        export_findings(other, path := tmp_path / "earlier.xlsx", make_reviews(audit.log, {SKIPPED: "Seen"}))
        return edit_workbook(
            path, lambda book: setattr(find_cell(book["Method"], "Flagged above", None), "value", 0)
        )

    def test_the_same_flags_are_confirmed(self, audit, log, tmp_path):
        export_findings(audit, tmp_path / "earlier.xlsx")
        assert run_cli(["verify", str(tmp_path / "earlier.xlsx"), str(log)]) == 0

    def test_other_flags_get_one_sentence(self, workbook, log, capsys):
        assert run_cli(["verify", str(workbook), str(log)]) == 1
        summary, difference = capsys.readouterr().out.splitlines()
        assert "control results are confirmed, but not the flags" in summary
        assert "only by the version that made them" in difference

    @pytest.mark.parametrize(
        ("sheet", "row", "message"),
        [
            ("Events", 2, "step 1 is missing"),
            ("Flagged cases", 2, "case “0090” is missing"),
            ("Other reviewed cases", 2, "case “0040” is missing"),
            ("Reconciliation", 4, "“Rows read from the file” is missing"),
            ("Controls", 2, "is missing"),
        ],
    )
    def test_what_does_not_depend_on_the_analysis_is_still_checked(self, workbook, log, sheet, row, message):
        outcome = verify(edit_workbook(workbook, lambda book: book[sheet].delete_rows(row)), log)
        difference, _ = outcome.differences
        assert difference.startswith(sheet) and message in difference
        assert "confirmed" not in outcome.summary_text


def test_rewording_is_noted_but_is_no_difference(workbook, log):
    def reword_cells(book):
        for sheet, key, title in (
            ("Flagged cases", SKIPPED, "Reason"),
            ("Flagged cases", SKIPPED, "Pattern"),
            ("Flagged cases", "0090", "Control breaches"),
            ("Patterns", "C1", "Evidence"),
            ("Patterns", "C1", "Pattern"),
            ("Controls", "C1", "Detail"),
            ("Controls", "C1", "Control"),
            ("Method", "Control 1", None),
        ):
            find_cell(book[sheet], key, title).value = "In other words"

    outcome = verify(edit_workbook(workbook, reword_cells), log)
    assert outcome.differences == ()
    assert "differs in 8 cells" in outcome.notes[0]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda book: book["Flagged cases"].delete_rows(4), "case “0090” is missing"),
        (lambda book: book["Flagged cases"].append(["0020", "Yes"]), "case “0020” is not found"),
        (lambda book: book["Other reviewed cases"].delete_rows(2), "case “0020” is missing"),
        (lambda book: book["Other reviewed cases"].append([SKIPPED]), "case “0040” is not found"),
    ],
)
def test_reviewed_cases_hide_no_added_or_deleted_row(audit, log, tmp_path, edit, message):
    export_findings(audit, path := tmp_path / "out.xlsx", make_reviews(audit.log, {"0020": "Split order"}))
    [difference] = verify(edit_workbook(path, edit), log).differences
    assert message in difference


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"format": 3, "anything": 1}), "newer version"),
        (json.dumps({"format": 1, "plan": 3}), "cannot be used"),
        ('{"format": 1, "vers', "does not hold the settings"),
        ("[]", "does not hold the settings"),
    ],
)
def test_settings_that_cannot_be_used(workbook, log, text, message):
    with pytest.raises(LogError, match=message):
        verify(edit_workbook(workbook, lambda book: store_settings(book, text)), log)


def test_a_file_that_is_not_our_workbook_gets_one_message(workbook, log, tmp_path, capsys):
    openpyxl.Workbook().save(tmp_path / "other.xlsx")
    (tmp_path / "cut.xlsx").write_bytes(workbook.read_bytes()[:5000])
    (tmp_path / "empty.xlsx").touch()
    pairs = [(tmp_path / name, log) for name in ("other.xlsx", "cut.xlsx", "empty.xlsx", "absent.xlsx", ".")]
    for path, source in (*pairs, (log, workbook), (workbook, tmp_path / "absent.csv")):
        assert run_cli(["verify", str(path), str(source)]) == 2
        printed = capsys.readouterr()
        [message] = printed.err.splitlines()
        assert (source if path == workbook else path).name in message
        assert not printed.out
