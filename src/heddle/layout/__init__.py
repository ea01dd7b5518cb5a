"""Layouts and their algebra; the tensor cores' lane maps, written as layouts; and bank conflicts."""

from heddle.layout.algebra import (
    blocked_product,
    coalesce,
    complement,
    compose,
    concatenate,
    divide,
    left_inverse,
    product,
    raked_product,
    right_inverse,
    zipped_divide,
)
from heddle.layout.layout import Layout, LayoutError
from heddle.layout.swizzle import Swizzle, Swizzled

__all__ = [
    "Layout",
    "LayoutError",
    "Swizzle",
    "Swizzled",
    "blocked_product",
    "coalesce",
    "complement",
    "compose",
    "concatenate",
    "divide",
    "left_inverse",
    "product",
    "raked_product",
    "right_inverse",
    "zipped_divide",
]
