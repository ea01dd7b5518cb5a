"""Dictionaries, and how far each is from keeping energy."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import heddle as hd
from heddle.library.waveform.kernels import fill_atoms

RANK_TOLERANCE = 1e-6
"""A singular value below this share of the largest is float32's noise."""
_COLUMNS_AT_ONCE = 1 << 14


class WaveformError(hd.HeddleError):
    """Parameters or shapes that make no waveform."""


class FrameBounds(NamedTuple):
    """The Gram matrix's extreme eigenvalues: for any coefficients, `lower * |c|² <= ∫ x² dt <= upper * |c|²`."""

    lower: float
    upper: float
    rank: int


@dataclass(frozen=True, eq=False)
class Dictionary:
    psi: NDArray[np.float32]
    """[atom][sample]"""
    t_min: float
    dt: float

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.psi, dtype, copy=copy)

    @property
    def times(self) -> NDArray[np.float64]:
        return self.t_min + self.dt * np.arange(self.psi.shape[1], dtype=np.float64)

    def frame_bounds(self) -> FrameBounds:
        values, _ = self._spectrum
        lower = values[-1] ** 2 * self.dt if len(values) == len(self.psi) else 0
        return FrameBounds(
            float(lower), float(values[0] ** 2 * self.dt), int((values > RANK_TOLERANCE * values[0]).sum())
        )

    def orthonormalised(self) -> Dictionary:
        """It spans the same waveforms with as many atoms as the rank, and keeps energy. The strongest comes first."""
        (values, directions), rank = self._spectrum, self.frame_bounds().rank
        if not rank:
            raise WaveformError("every atom is zero at these times")
        mixing = directions[:rank] / (values[:rank, None] * math.sqrt(self.dt))
        parts = [(mixing @ part).astype(np.float32) for part in self._parts()]
        return Dictionary(np.concatenate(parts, axis=1), self.t_min, self.dt)

    @cached_property
    def _spectrum(self) -> tuple[Any, Any]:
        """The singular values, and each one's mix of atoms. By QR, since the Gram matrix would lose the small ones."""
        triangle: Any = np.zeros((0, len(self.psi)))
        for part in self._parts():
            triangle = np.linalg.qr(np.concatenate([triangle, part.T]), "r")
        return np.linalg.svd(triangle, full_matrices=False)[1:]

    def _parts(self) -> list[NDArray[np.float32]]:
        return [
            self.psi[:, start : start + _COLUMNS_AT_ONCE] for start in range(0, self.psi.shape[1], _COLUMNS_AT_ONCE)
        ]


def build_dictionary(
    sigma: float = 1.0,
    a_min: float = 0.5,
    a_max: float = 2.0,
    b_min: float = -5.0,
    b_max: float = 5.0,
    atoms: int = 64,
    t_min: float = -10.0,
    t_max: float = 10.0,
    dt: float = 0.01,
) -> Dictionary:
    """Atom k is φ((t - b[k]) / a[k]) / √|a[k]|, where φ(t) = exp(-(t / sigma)² / 2).

    The a are spaced by logarithm, and the b evenly.
    """
    for name, value in locals().items():
        is_number = isinstance(value, Integral if name == "atoms" else Real)
        if not is_number or not -1e300 < value < 1e300:
            raise WaveformError(
                f"`{name}` must be {'an integer' if name == 'atoms' else 'a finite number'}, not {value!r}"
            )
    for holds, message in (
        (min(sigma, dt, atoms) > 0, "`sigma`, `dt` and `atoms` must be positive"),
        (a_min * a_max > 0, "`a_min` and `a_max` must have one sign, and not be 0"),
        (
            all(1e-30 <= abs(each) <= 1e30 for each in (sigma, a_min, a_max)),
            "`sigma` and the dilations must be from 1e-30 to 1e30",
        ),
        (t_min <= t_max, "`t_max` is before `t_min`"),
    ):
        if not holds:
            raise WaveformError(message)
    rounding = min(8 * math.ulp(max(abs(t_min), abs(t_max))), dt / 2)  # It must not cost the last sample.
    steps = (t_max - t_min + rounding) / dt
    require_room(atoms * (steps + 1), "the dictionary")
    dilations = np.abs(np.geomspace(a_min, a_max, atoms))
    table = np.stack([np.linspace(b_min, b_max, atoms), sigma * dilations, dilations**-0.5], axis=1)
    psi = np.empty((atoms, int(steps) + 1), np.float32)
    fill_atoms[hd.LaunchConfig.for_elements(psi.size)](table, float(t_min), float(dt), psi)
    return Dictionary(psi, t_min, dt)


def require_room(floats: float, what: str) -> None:
    """Of the host, which holds the result."""
    if floats > (most := min(2**31 - 1, hd.Context("cpu").memory()[0] // 4)):
        raise WaveformError(f"{what} would have {floats:,.0f} numbers, and there is room for {most:,}")
