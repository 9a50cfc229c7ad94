"""Typed attribute columns: dictionary-encoded text, whose distinct values are parsed once."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from engine.arrays import Times
from engine.log.importing.timestamp_roles import matches_majority
from engine.log.importing.timestamps import parse_timestamp_texts
from engine.log.numbers import ParsedNumbers, parse_numbers

_SAMPLE_SIZE = 200
_MAX_NUMERIC_CODES = 200
_MAX_CATEGORY_WORDS = 5
_DATE = re.compile(
    r"\d{4}-\d\d(-\d\d.*)?|\d{1,4}([-/.])\d\d?\2\d{1,4}\b.*"
    r"|\d\d?[- ][^\W\d]{3,9}\.?[- ]\d{2,4}\b.*|\d\d?:\d\d.*"
)
_NUMBER = re.compile(r"[-+(]?[^\w\s]?\s?\d[\d.,' ]*\s?[^\w\s]?")
_INTEGER = re.compile(r"\d+")


class ColumnType(StrEnum):
    CATEGORY = "category"
    NUMBER = "number"
    AMOUNT = "amount"
    TIMESTAMP = "timestamp"
    TEXT = "text"


@dataclass(frozen=True, eq=False)
class ColumnSchema:
    """A column's type and distinct values. All subsets of a log share it, and so share the parsed values."""

    name: str
    type: ColumnType
    categories: pd.Index
    decimal: str | None = None
    date_format: str | None = None

    @cached_property
    def parsed_numbers(self) -> ParsedNumbers:
        return parse_numbers(pa.array(self.categories, pa.large_string()), self.name, self.decimal)

    @cached_property
    def parsed_timestamps(self) -> Times:
        return parse_timestamp_texts(pa.array(self.categories, pa.string()), self.name, self.date_format)


@dataclass(frozen=True, eq=False)
class AttributeColumn:
    schema: ColumnSchema
    codes: NDArray[np.signedinteger]
    """Each event's index into ``categories``, or -1 for a blank."""

    @classmethod
    def from_values(cls, name: str, values: Iterable[str | None]) -> Self:
        encoded = pd.Categorical(pd.array(list(values), dtype="str"))
        column_type = infer_column_type(encoded.categories, encoded.codes)
        return cls(ColumnSchema(name, column_type, encoded.categories), encoded.codes)

    @property
    def categories(self) -> pd.Index:
        """The distinct values as the file wrote them."""
        return self.schema.categories

    def take_events(self, events: NDArray[np.integer] | slice) -> AttributeColumn:
        return AttributeColumn(self.schema, self.codes[events])

    def get_text(self, event: int) -> str:
        """Return one event's value, or "" for a blank."""
        return "" if self.codes[event] < 0 else str(self.categories[int(self.codes[event])])

    def to_categorical(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, self.categories, validate=False)


def infer_column_type(categories: pd.Index, codes: NDArray[np.signedinteger]) -> ColumnType:
    """Infer a type other than ``AMOUNT``, which is a role, from evenly spaced events."""
    texts = _sample_texts(categories, codes[codes >= 0])
    distinct_texts = _sample_texts(categories, np.arange(len(categories)))
    if matches_majority(texts, _DATE.fullmatch) or matches_majority(distinct_texts, _DATE.fullmatch):
        return ColumnType.TIMESTAMP
    # Numeric codes are integers, and either few or of nearly constant length.
    is_spread = len(categories) > _MAX_NUMERIC_CODES and len({min(len(text), 5) for text in texts}) > 2
    if matches_majority(texts, _NUMBER.fullmatch) and (
        is_spread or not matches_majority(texts, _INTEGER.fullmatch)
    ):
        return ColumnType.NUMBER
    is_text = sum(len(text.split()) for text in texts) > _MAX_CATEGORY_WORDS * len(texts)
    return ColumnType.TEXT if is_text else ColumnType.CATEGORY


def _sample_texts(categories: pd.Index, codes: NDArray[np.integer]) -> list[str]:
    return [str(text).strip() for text in categories.take(codes[:: len(codes) // _SAMPLE_SIZE + 1])]
