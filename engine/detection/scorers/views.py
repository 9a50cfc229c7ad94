"""Arguments for the kernels. Uncompiled, a memoryview yields Python numbers, which do not overflow."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def get_views(*arrays: NDArray[Any]) -> list[memoryview[Any]]:
    return [array.data for array in arrays]


def allocate_views(count: int, shape: tuple[int, ...], dtype: DTypeLike) -> list[memoryview[Any]]:
    return get_views(*np.zeros((count, *shape), dtype))
