"""The table of detection methods. A method's module is imported when it first runs."""

from typing import NamedTuple


class Method(NamedTuple):
    entry_point: str
    """``module:function`` of ``(log, options, progress, on_partial) -> DetectorOutput``."""
    settings: tuple[str, ...]
    """The method's own fields of ``DetectOptions``. If ``cutoff`` is one, it decides the flags."""
    description: str


_SOURCE = "From Bezerra and Wainer, Anomaly Detection Algorithms in Business Process Logs (2008)."

METHODS = {
    "deviation": Method(
        "engine.detection.scorers.combined:run_scorers",
        ("cutoff", "attributes"),
        "Compares each case with all the others, by the order of its steps and by who did them, and flags "
        "it if a deviation explains it better than normal running. The score is the log of those odds.",
    ),
    "sampling": Method(
        "engine.detection.classifiers.sampling:run_sampling",
        ("sample_share", "seed"),
        "Mines a model from a random share of the cases and flags those that do not fit it. This is not "
        f"audit sampling: every case in scope is examined. {_SOURCE}",
    ),
    "threshold": Method(
        "engine.detection.classifiers.by_cost:run_threshold",
        ("cost_limit", "frequent_share"),
        f"Flags each rare variant that adds more than the cost limit to the model of the others. {_SOURCE}",
    ),
    "iterative": Method(
        "engine.detection.classifiers.by_cost:run_iterative",
        ("cost_limit", "frequent_share"),
        "Flags the rare variant that costs most and takes it out, until no cost is above the limit. "
        f"{_SOURCE}",
    ),
}
