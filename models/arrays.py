"""The array type of the package, and the product that gives each group a curve of its own."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


def crossed(columns: Array, by: Array | None) -> Array:
    """`columns` again for each column of `by`, multiplied by it: the row-wise Kronecker product."""
    if by is None:
        return columns
    products = by[..., :, None] * columns[..., None, :]
    return products.reshape(*columns.shape[:-1], by.shape[-1] * columns.shape[-1])
