"""Layouts, and the tensor-core instructions' lane maps written as layouts."""

from heddle.layout.layout import Layout, LayoutError

__all__ = ["Layout", "LayoutError"]
