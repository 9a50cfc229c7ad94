"""TraceAudit's analysis, free of any window.

The public names load on first use, so that the window can be up before pandas is.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from engine.errors import Cancelled, LogError, SaveError, SettingsError, TraceAuditError

if TYPE_CHECKING:
    from engine.detection.detect import detect
    from engine.detection.options import DetectOptions
    from engine.detection.result import Result
    from engine.log.event_log import EventLog
    from engine.log.options import ReadOptions
    from engine.log.read import read_log
    from engine.mining.model import Model, inclusion_cost, mine

_MODULE_BY_NAME = {
    "DetectOptions": "detection.options",
    "EventLog": "log.event_log",
    "Model": "mining.model",
    "ReadOptions": "log.options",
    "Result": "detection.result",
    "detect": "detection.detect",
    "inclusion_cost": "mining.model",
    "mine": "mining.model",
    "read_log": "log.read",
}

__all__ = [
    "Cancelled",
    "DetectOptions",
    "EventLog",
    "LogError",
    "Model",
    "ReadOptions",
    "Result",
    "SaveError",
    "SettingsError",
    "TraceAuditError",
    "detect",
    "inclusion_cost",
    "mine",
    "read_log",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_NAME:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(f"engine.{_MODULE_BY_NAME[name]}"), name)
