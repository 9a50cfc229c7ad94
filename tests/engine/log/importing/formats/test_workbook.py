import io

import pytest
import xlsxwriter

from engine import LogError
from engine.log.data_checks import check_data
from tests.support.log import get_traces, read_content

TABLE = [["case", "activity"], [1, "a"]]


def build_workbook(value, number_format="General", column=2):
    """Return three events. ``value`` is in row 3; a text is the result of a formula."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        sheet = workbook.add_worksheet()
        for row, cells in enumerate([["case", "activity", "user"], *([1, name, "x"] for name in "abc")]):
            sheet.write_row(row, 0, cells)
        if isinstance(value, str):
            sheet.write_formula(2, column, "=NA()", None, value)
        else:
            sheet.write_number(2, column, value, workbook.add_format({"num_format": number_format}))
    return file.getvalue()


def build_hidden_workbook(visible_rows, method):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        for name, rows in {"Old": [*TABLE, [2, "old"]], "Current": visible_rows}.items():
            sheet = workbook.add_worksheet(name)
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)
        sheet.activate()
        getattr(workbook.get_worksheet_by_name("Old"), method)()
    return file.getvalue()


@pytest.mark.parametrize("method", ["hide", "very_hidden"])
def test_hidden_sheet_is_read_only_by_name(tmp_path, method):
    content = build_hidden_workbook([["Ref", "activity"], ["A1", "a"], ["A1", "b"]], method)
    assert read_content(tmp_path, content).case_count == 1
    assert read_content(tmp_path, content, sheet="Old").case_count == 2
    with pytest.raises(LogError, match=r"hides “Old”.*sheet='Old'"):
        read_content(tmp_path, build_hidden_workbook([["Cover"]], method))


@pytest.mark.parametrize(
    ("value", "number_format", "expected"),
    [
        (-15 / 1440, "[h]:mm", "-0:15:00"),
        (-1.5, "[h]:mm", "-36:00:00"),
        (0.375, "[h]:mm", "09:00:00"),
        (4500000001, "yyyy-mm-dd", "4500000001"),
        (1e300, "yyyy-mm-dd", "1e+300"),
    ],
)
def test_unusual_cell_is_kept_as_text(tmp_path, value, number_format, expected):
    assert (
        read_content(tmp_path, build_workbook(value, number_format)).attributes["user"].get_text(1)
        == expected
    )


@pytest.mark.parametrize(("value", "number_format"), [(1e20, "[h]:mm"), (-1e10, "[h]"), (-1e300, "yyyy-mm")])
def test_cell_out_of_range_is_reported_with_its_row(tmp_path, value, number_format):
    content = build_workbook(value, number_format)
    with pytest.raises(LogError, match="Row 3 has a date or duration out of range"):
        read_content(tmp_path, content)
    log = read_content(tmp_path, content, set_aside=True)
    assert (get_traces(log), list(log.source_rows), log.source.rows_read) == ({"1": ["a", "c"]}, [2, 4], 3)


@pytest.mark.parametrize("value", ["#N/A", "#DIV/0!", "#NAME?", "#REF!", "#VALUE!"])
def test_error_value_is_kept_and_reported(tmp_path, value):
    log = read_content(tmp_path, build_workbook(value))
    (check,) = check_data(log)
    assert log.attributes["user"].get_text(1) == value
    assert f"“user” has {value} in row 3" in check.detail


@pytest.mark.parametrize(("column", "name"), [(0, "case"), (1, "activity")])
def test_error_value_is_no_case_or_activity(tmp_path, column, name):
    content = build_workbook("#N/A", column=column)
    for settings in ({}, {name: ("user", name)}):
        with pytest.raises(LogError, match=f"Row 3 has a spreadsheet error in the column “{name}”: “#N/A”"):
            read_content(tmp_path, content, **settings)
    assert get_traces(read_content(tmp_path, content, set_aside=True)) == {"1": ["a", "c"]}


def test_csv_error_values_are_distinguished_from_ids(tmp_path):
    log = read_content(tmp_path, "case;activity\n#12;#1\n#NV;a\n#AB;#WERT!\n#AB;b\n", set_aside=True)
    assert get_traces(log) == {"#12": ["#1"], "#AB": ["b"]}
