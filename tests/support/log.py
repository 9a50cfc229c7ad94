"""Builders of small logs in each format."""

import csv
import io
import random
import zipfile
from datetime import datetime, timedelta
from xml.sax.saxutils import escape, quoteattr

import xlsxwriter

from engine import read_log

HEADER = ["case_id", "activity", "timestamp", "user"]
NAMES = ["Order", "Prüfen & zahlen", 'Say "yes"', "a,b;c|d", "=1+1", "NA", "010", "<b>", "承認", "two\nlines"]


def read_content(directory, content, name="log.csv", **settings):
    path = directory / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_log(path, **settings)


def get_traces(log):
    return {
        case: list(log.variants.get_activity_names(variant))
        for case, variant in zip(log.case_ids, log.variants.variant_of_case, strict=True)
    }


def get_times(log):
    return [str(time) for time in log.events["timestamp"]]


def build_timed_csv(*texts):
    """Return CSV for one case with the timestamps ``texts`` and the activities a, b, c and so on."""
    return "case;activity;timestamp\n" + "".join(
        f"1;{chr(97 + index)};{text}\n" for index, text in enumerate(texts)
    )


def generate_rows(seed):
    """Return unsorted rows of case, activity, timestamp and user, with tied timestamps."""
    rng = random.Random(seed)
    cases = ["007", "7", "null", "1E5", "PO 1", "Ä-1"]
    start = datetime(2024, 3, 13, 9)
    return [
        [
            rng.choice(cases),
            rng.choice(NAMES),
            start + timedelta(minutes=rng.choice([0, 1, 59, 200, 1440, 40_000]), seconds=rng.randrange(2)),
            rng.choice(["Buyer 01", "Clerk 02", ""]),
        ]
        for _ in range(rng.randint(3, 60))
    ]


def sort_rows(rows):
    cases = list(dict.fromkeys(row[0] for row in rows))
    return sorted(rows, key=lambda row: (cases.index(row[0]), row[2]))


def get_rows(log, person="user"):
    events = log.events
    people = events[person].astype(object).fillna("")
    return [
        list(row)
        for row in zip(events["case_id"], events["activity"], events["timestamp"], people, strict=True)
    ]


def build_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def build_xlsx(**sheets):
    file = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "default_date_format": "dd/mm/yyyy hh:mm"}
    with xlsxwriter.Workbook(file, options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return file.getvalue()


def build_zip(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def build_ods(rows, manifest="<manifest:manifest/>"):
    def format_cell(value):
        if isinstance(value, datetime):
            return f'<table:table-cell office:value-type="date" office:date-value="{value.isoformat()}"/>'
        lines = "".join(f"<text:p>{escape(line)}</text:p>" for line in value.split("\n"))
        return f'<table:table-cell office:value-type="string">{lines}</table:table-cell>'

    table = "".join(f"<table:table-row>{''.join(map(format_cell, row))}</table:table-row>" for row in rows)
    content = f'<office:document><table:table table:name="Log">{table}</table:table></office:document>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return build_zip({"mimetype": kind, "META-INF/manifest.xml": manifest, "content.xml": content})


def xes_attribute(key, value, kind="string"):
    return f"<{kind} key={quoteattr(key)} value={quoteattr(value)}/>"


def xes_event(name, *attributes):
    return f"<event>{xes_attribute('concept:name', name)}{''.join(attributes)}</event>"


def xes_trace(name, *content):
    return f"<trace>{xes_attribute('concept:name', name)}{''.join(content)}</trace>"


def xes_document(*content):
    return '<?xml version="1.0" encoding="UTF-8"?>\n<log>\n' + "\n".join(content) + "\n</log>\n"


def build_xes(rows):
    events = {}
    for case, name, time, user in rows:
        attributes = xes_attribute("time:timestamp", time.isoformat(), "date"), xes_attribute("user", user)
        events.setdefault(case, []).append(xes_event(name, *attributes))
    return xes_document(*(xes_trace(case, *content) for case, content in events.items()))
