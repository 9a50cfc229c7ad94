from itertools import product
from random import Random

import pytest

from engine import EventLog
from engine.mining import variant_index
from engine.mining.constraints.precedence import Precedence
from engine.mining.constraints.relations import Response


@pytest.mark.parametrize("max_cached_entries", [0, 10_000])
def test_supports_equal_a_direct_count_whatever_the_cache_holds(monkeypatch, max_cached_entries):
    monkeypatch.setattr(variant_index, "_MAX_CACHED_ENTRIES", max_cached_entries)
    random = Random(0)
    traces = ["".join(random.choices("abcd", k=random.randint(1, 5))) for _ in range(200)]
    index = variant_index.VariantIndex(EventLog.from_traces(traces).variants)
    for first, second in product("abcd", repeat=2):
        precedes = [first in trace.partition(second)[0] for trace in traces if second in trace]
        responds = [second in trace.rpartition(first)[2] for trace in traces if first in trace]
        assert index.get_support(Precedence(first, second)) == (sum(precedes), len(precedes))
        assert index.get_support(Response(first, second)) == (sum(responds), len(responds))
