"""Joins the GEMMs that `heddle.recovery` proves to the library's kernels."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from heddle.compiler.options import DeviceOptions
    from heddle.fatbin import FatBinary
    from heddle.launches import LaunchShapes


def recover_gemms(llvm_ir: str, options: DeviceOptions, launch_shapes: LaunchShapes) -> FatBinary:
    """Most files have no use for all that this imports."""
    from heddle.toolkit.gemms.build import recovered_sections

    return recovered_sections(llvm_ir, options, launch_shapes)
