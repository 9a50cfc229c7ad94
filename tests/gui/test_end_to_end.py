import shutil
from pathlib import Path

from openpyxl import load_workbook

from resources import SAMPLE_LOG
from tests.support.audit_scenario import NOTE, AuditScenario


def test_audit_from_import_to_verification(qtbot, tmp_path):
    # The sample itself opens without the import dialog; a copy is like any other file.
    copy = Path(shutil.copy(SAMPLE_LOG, tmp_path))
    scenario = AuditScenario(qtbot, copy, tmp_path)
    audit = scenario.run_audit("Create order", "Approve order")
    workbook = load_workbook(scenario.workbook, read_only=True)
    noted_rows = [row for row in workbook["Flagged cases"].values if NOTE in row]
    workbook.close()
    assert sorted(row[0] for row in noted_rows) == sorted(audit.result.log.case_ids[audit.in_breach])
