from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def import_build_module(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "packaging")
    return import_module
