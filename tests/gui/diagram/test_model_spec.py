from engine import DetectOptions, EventLog, detect
from gui.diagram.model_spec import build_model_spec


def test_caption_names_model_of_differing_cost():
    log = EventLog.from_traces(["abcd"] * 60 + ["abxd"] * 30 + ["axyzd"])
    result = detect(log, options=DetectOptions(method="threshold", cost_limit=0, coverage=0.1))
    caption = build_model_spec(result, 60).caption
    assert "adds the 3 parts in green" in caption
    assert "Its cost in the table, 0, was measured against the Threshold method’s own model" in caption


def test_caption_states_whether_case_fits():
    result = detect(EventLog.from_traces(["abd"] * 50 + ["acd"] * 49 + ["ad"]), coverage=0.9)
    assert "fit this model as it is" in build_model_spec(result, 0).caption
    assert "2 parts in green, so its cost is 2" in build_model_spec(result, 99).caption
