"""Files that ship with the app."""

from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent
SAMPLE_LOG = RESOURCE_DIRECTORY / "sample-made-up-purchases.csv.gz"
