"""The sample log, written out in a form for each reader, for the self-test."""

import gzip
import zipfile
from collections.abc import Callable
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import pandas as pd

from resources import SAMPLE_LOG

_CASE, _ACTIVITY, _TIME, _PERSON = "Case ID", "Activity", "Timestamp", "User"


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    table.to_csv(path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M:%S", encoding="utf-16")


def _write_zip(table: pd.DataFrame, path: Path) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("purchases.tsv", table.to_csv(index=False, sep="\t"))


def _write_xes(table: pd.DataFrame, path: Path) -> None:
    log, traces = Element("log"), dict[str, Element]()
    for case, activity, time, person in table[[_CASE, _ACTIVITY, _TIME, _PERSON]].itertuples(index=False):
        if case not in traces:
            traces[case] = SubElement(log, "trace")
            SubElement(traces[case], "string", key="concept:name", value=case)
        event = SubElement(traces[case], "event")
        SubElement(event, "string", key="concept:name", value=activity)
        SubElement(event, "date", key="time:timestamp", value=time.isoformat())
        SubElement(event, "string", key="org:resource", value=person)
    path.write_bytes(gzip.compress(tostring(log, "utf-8", xml_declaration=True), compresslevel=1))


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    "xes.gz": _write_xes,
    "parquet": lambda table, path: table.to_parquet(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False, engine="xlsxwriter"),
    "zip": _write_zip,
    "csv": _write_csv,
}


def write_sample(suffix: str, directory: Path) -> Path:
    path = directory / f"achats payés.{suffix}"
    WRITERS[suffix](pd.read_csv(SAMPLE_LOG, parse_dates=[_TIME]), path)
    return path
