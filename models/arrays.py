"""`np.unique` for small arrays, on which it spends most of its time getting ready."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Integer = TypeVar("Integer", bound=np.integer)


def distinct(values: NDArray[Integer]) -> NDArray[Integer]:
    """Return the distinct values in ascending order."""
    ordered = np.sort(values)
    return ordered[_edges(ordered)[:-1]]


def counted(values: NDArray[Integer]) -> tuple[NDArray[Integer], NDArray[np.intp]]:
    """Return the distinct values in ascending order, and how often each occurs."""
    ordered = np.sort(values)
    edges = _edges(ordered).nonzero()[0]
    return ordered[edges[:-1]], edges[1:] - edges[:-1]


def _edges(ordered: NDArray[Integer]) -> NDArray[np.bool_]:
    """Return a mask of where each run of equal values begins, and of the end."""
    edges = np.empty(len(ordered) + 1, np.bool_)
    edges[0] = edges[-1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=edges[1:-1])
    return edges
