"""Case and activity labels: joining columns and merging near duplicates."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Ints
from engine.log.importing.raw_table import EncodedColumn, RawTable
from engine.log.options import Names, as_name_tuple


def join_columns(table: RawTable, names: Names | None) -> EncodedColumn:
    """Return labels such as "4500000001 + 10". A label is blank only if all of its parts are."""
    parts = [table.columns[name].encode_values() for name in as_name_tuple(names)]
    if len(parts) == 1:
        return parts[0]
    codes, values = _escape_values(parts[0])
    for part in map(_escape_values, parts[1:]):
        pairs = pa.array(codes.astype(np.int64) << 32 | part.codes).dictionary_encode()
        distinct = pairs.dictionary.to_numpy()
        left, right = values.take(distinct >> 32), part.values.take(distinct & 0xFFFFFFFF)
        codes = pairs.indices.to_numpy()
        values = pc.binary_join_element_wise(left, right, pa.scalar(" + ", left.type))
    labels = pc.replace_substring_regex(values, r"( \+ )+$", "")
    return EncodedColumn(codes, values).rename_values(pc.utf8_ltrim(labels, " "))


def _escape_values(part: EncodedColumn) -> EncodedColumn:
    """Give the blank the code 0, and quote the values that would make a joined label ambiguous."""
    values = pc.replace_substring_regex(part.values, r"(?s)^((?:.* )?\+(?: .*)?)$", r'"\1"')
    return EncodedColumn(part.codes + 1, pa.concat_arrays([pa.array([""], values.type), values]))


def strip_zero_fractions(ids: EncodedColumn) -> EncodedColumn:
    """Turn 4711.0 into 4711, if every id has that form."""
    for values in (ids.values[:100], ids.values):
        if not pc.all(pc.match_substring_regex(values, r"^\d+\.0$")).as_py():
            return ids
    return EncodedColumn(ids.codes, pc.utf8_slice_codeunits(ids.values, 0, -2))


def find_near_duplicates(names: Sequence[str], counts: Ints) -> list[list[int]]:
    """Return groups of indices of ``names`` that differ only in case or whitespace, most frequent first."""
    groups = defaultdict(list)
    for index in sorted(range(len(names)), key=lambda index: (-counts[index], names[index])):
        if counts[index]:
            groups["".join(names[index].casefold().split())].append(index)
    return [group for group in groups.values() if len(group) > 1]


def merge_near_duplicates(activities: EncodedColumn) -> EncodedColumn:
    names = activities.values.to_pylist()
    counts = np.bincount(activities.codes + 1, minlength=len(names) + 1)[1:]
    for canonical, *others in find_near_duplicates(names, counts):
        for other in others:
            names[other] = names[canonical]
    return activities.rename_values(pa.array(names, activities.values.type))
