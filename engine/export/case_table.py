"""The case table that all export formats share, built in batches."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints, Mask
from engine.audit.run import Audit
from engine.log.event_log import EventLog
from engine.progress import Progress

_BATCH_EVENTS = 500_000
_BATCH_FINDINGS = 2_000


def match_case_ids(log: EventLog, case_ids: Sequence[str] | pd.Index) -> Mask:
    """Return the mask of the cases of ``log`` that are among ``case_ids``."""
    ids = pa.array(log.case_ids, pa.large_string())
    return np.asarray(pc.is_in(ids, pa.array(case_ids, pa.large_string())), bool)


def iter_case_batches(audit: Audit, cases: Ints, progress: Progress) -> Iterator[pa.Table]:
    """Yield the rows of ``cases``, with each trace as text. Without cases, yield one empty batch."""
    log, variants = audit.result.log, audit.result.log.variants
    activities = pa.array(variants.activities, pa.large_string()).take(variants.codes)
    separator = pa.scalar(" → ", pa.large_string())
    traces = pc.binary_join(pa.LargeListArray.from_arrays(variants.offsets, activities), separator)
    # Rendering a finding's reason takes far longer than copying a row.
    costs = np.cumsum(log.case_lengths[cases] / _BATCH_EVENTS + audit.is_finding[cases] / _BATCH_FINDINGS)
    batches = np.split(cases, np.flatnonzero(np.diff(costs.astype(np.int64))) + 1)
    for index, batch in enumerate(batches):
        progress(index / len(batches), "Listing the cases")
        rows = audit.build_case_table(batch)
        table = pa.Table.from_pandas(rows.drop(columns="trace"), preserve_index=False, nthreads=1)
        batch_traces = pa.DictionaryArray.from_arrays(variants.variant_of_case[batch], traces)
        yield table.add_column(list(rows.columns).index("trace"), "trace", batch_traces)
