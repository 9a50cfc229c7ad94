"""The case table as a CSV file."""

import codecs
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from engine.audit.reviews import Reviews
from engine.audit.run import Audit
from engine.export.case_table import iter_case_batches, match_case_ids
from engine.progress import Progress

# Leading apostrophes match too, so that removing one always restores the text.
_FORMULA_PREFIX = r"^'*(?:[\t\r\n]|[\s\p{Z}]*[=+\-@＝＋－＠])"
_NEGATIVE_NUMBER = r"^-\d+(?:[.,]\d+)?$"


def write_csv(audit: Audit, path: Path, reviews: Reviews, all_cases: bool, progress: Progress) -> None:
    log, row_count = audit.result.log, 0
    cases = np.flatnonzero(audit.is_finding | match_case_ids(log, reviews.case_ids) | all_cases)
    with path.open("wb") as file:
        # Without the byte order mark, Excel decodes the file with the system's legacy code page.
        file.write(codecs.BOM_UTF8)
        for index, batch in enumerate(iter_case_batches(audit, cases, progress)):
            columns = dict(zip(batch.column_names, batch.columns, strict=True))
            if not audit.controls:
                del columns["breaches"]
            if len(reviews):
                review_table = reviews.build_table(log, cases[row_count : row_count + len(batch)])
                columns |= {str(name): pa.array(values) for name, values in review_table.items()}
            if not index:
                file.write(",".join(columns).encode() + b"\n")
            table = pa.table({name: _format_fields(values) for name, values in columns.items()})
            csv.write_csv(table, file, csv.WriteOptions(include_header=False, batch_size=16_384))
            row_count += len(batch)


def _format_fields(values: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_boolean(values.type):
        return pc.if_else(values, "True", "False")
    if pa.types.is_timestamp(values.type):
        # Excel shows a time with fractional seconds as minutes and seconds only, even if the fraction is 0.
        return pc.replace_substring(values.cast(pa.timestamp("us")).cast(pa.string()), ".000000", "")
    if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
        return values
    texts = values.cast(pa.string())
    is_formula = pc.match_substring_regex(texts, _FORMULA_PREFIX)
    if not pc.any(is_formula).as_py():
        return texts
    is_formula = pc.and_not(is_formula, pc.match_substring_regex(texts, _NEGATIVE_NUMBER))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)
