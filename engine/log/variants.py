"""Variants: the distinct traces of a log, integer-coded and counted."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Codes, Ints, compute_offsets, concatenate_ranges

Trace = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Variants:
    """Most frequent first; ties go by length, then by activity names, so row order does not matter."""

    activities: tuple[str, ...]
    codes: Codes
    """The events of all variants, concatenated, as indices into ``activities``."""
    offsets: Ints
    counts: Ints
    variant_of_case: Ints

    def __len__(self) -> int:
        return len(self.counts)

    def get_activity_names(self, variant: int) -> tuple[str, ...]:
        codes = self.codes[self.offsets[variant] : self.offsets[variant + 1]]
        return tuple(map(self.activities.__getitem__, codes.tolist()))


def find_variants(activities: tuple[str, ...], codes: Codes, offsets: Ints) -> Variants:
    """Group the cases whose activities are ``codes[offsets[i]:offsets[i + 1]]`` by trace."""
    # Big-endian bytes sort as the numbers do, so each trace can be hashed and sorted as one string.
    tokens = codes.astype(">u2" if len(activities) <= 1 << 16 else ">u4")
    buffers = [None, pa.py_buffer(offsets * tokens.itemsize), pa.py_buffer(tokens.view(np.uint8))]
    encoded = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers).dictionary_encode()
    group_of_case = encoded.indices.to_numpy()
    counts = np.bincount(group_of_case, minlength=len(encoded.dictionary))
    example_cases = np.empty(len(counts), np.int64)
    example_cases[group_of_case] = np.arange(len(group_of_case))
    lengths = np.diff(offsets)[example_cases]
    keys = pa.table({"count": -counts, "length": lengths, "trace": encoded.dictionary})
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
    lengths = lengths[order]
    variant_codes = codes[concatenate_ranges(offsets[example_cases[order]], lengths)]
    variant_of_case = np.argsort(order)[group_of_case]
    return Variants(activities, variant_codes, compute_offsets(lengths), counts[order], variant_of_case)
