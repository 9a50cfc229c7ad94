import csv
import gzip

import engine
from resources import SAMPLE_LOG
from resources.make_sample import HEADER, IRREGULARITIES, make_sample


def test_the_shipped_sample_is_what_its_script_makes():
    with gzip.open(SAMPLE_LOG, "rt", encoding="utf-8", newline="") as file:
        assert list(map(tuple, csv.reader(file))) == [HEADER, *make_sample()[0]]


def test_every_planted_irregularity_is_in_the_top_patterns():
    planted = make_sample()[1]
    assert set(planted.values()) == set(IRREGULARITIES)
    result = engine.detect(engine.read_log(SAMPLE_LOG))
    top = {result.log.case_ids[case] for pattern in result.patterns[:12] for case in pattern.cases}
    assert top >= set(planted)
    assert result.flagged.sum() <= len(planted) + 5
    assert result.is_incomplete.sum() > 100
