"""From latent vectors to waveforms, and back."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

import heddle as hd
from heddle.language.scalars import F32
from heddle.library.arguments import new_array
from heddle.library.matmul.api import gemm
from heddle.library.waveform.dictionary import RANK_TOLERANCE, WaveformError, require_room
from heddle.library.waveform.kernels import combine_rows
from heddle.processes import processor_count

_LANES, _CARD_THREADS, _LONGEST_TILE = 32, 128, 4096


def gemv(factors: Any, matrix: Any, out: Any = None) -> Any:
    """`factors @ matrix`, of float32. They may be on a device."""
    count, shape = tuple(getattr(factors, "shape", ())), tuple(getattr(matrix, "shape", ()))
    if len(shape) != 2 or count != shape[:1] or not shape[0]:
        raise WaveformError(f"`gemv` takes arrays of (rows,) and (rows, columns), and not {count} and {shape}")
    out = new_array(matrix, shape[1:], F32) if out is None else out
    if tuple(out.shape) != shape[1:]:
        raise WaveformError(f"`out` must have the shape {shape[1:]}, not {tuple(out.shape)}")
    is_cpu = getattr(matrix, "context", hd.Context.current()).kind == "cpu" and not getattr(matrix, "is_cuda", False)
    launch, tile = _tiled(shape[1], is_cpu)
    launch(factors, matrix, tile, out)
    return out


@lru_cache(maxsize=64)
def _tiled(columns: int, is_cpu: bool) -> tuple[Any, int]:
    threads = tile = _CARD_THREADS
    if is_cpu:
        threads, tile = _LANES, min(-(-columns // (_LANES * processor_count())) * _LANES or _LANES, _LONGEST_TILE)
    return combine_rows[hd.LaunchConfig(-(-columns // tile), threads)], tile


def latent_to_waveform(z: ArrayLike, W: ArrayLike | None, psi: ArrayLike) -> NDArray[np.float32]:
    """x = zᵀ Wᵀ Ψ, for one `z` or a row of each. `W` is [atom][latent], or None for the identity."""
    atoms, weights = _operators(W, psi)
    latent = _floats("z", z, (1, 2), len(atoms) if weights is None else weights.shape[1])
    require_room(latent.size // latent.shape[-1] * atoms.shape[1], "the waveforms")
    return np.asarray(_product(latent if weights is None else _product(latent, weights.T), atoms))


def waveform_to_latent(x: ArrayLike, W: ArrayLike | None, psi: ArrayLike) -> NDArray[np.float32]:
    """The `z` whose waveform is nearest in least squares, and of those the shortest."""
    atoms, weights = _operators(W, psi)
    waveform = _floats("x", x, (1, 2), atoms.shape[1])
    require_room(8 * atoms.size, "the inverse")
    basis = atoms.astype(np.float64) if weights is None else weights.T.astype(np.float64) @ atoms
    if not np.isfinite(basis).all():
        raise WaveformError("`psi` must be finite")
    # Applied as one matrix, the inverse's large entries would cancel, and leave float32's rounding.
    mixes, values, directions = np.linalg.svd(basis, full_matrices=False)
    kept = values > RANK_TOLERANCE * values[0]
    parts = _product(waveform, directions.T.astype(np.float32))[..., kept]
    return np.asarray((parts / values[kept]) @ mixes[:, kept].T, np.float32)


def _product(rows: Any, matrix: Any) -> Any:
    return gemv(rows, np.ascontiguousarray(matrix)) if rows.ndim == 1 else gemm(rows, matrix)


def _operators(W: ArrayLike | None, psi: ArrayLike) -> tuple[Any, Any]:
    atoms = _floats("psi", psi, (2,))
    weights = None if W is None else _floats("W", W, (2,))
    if weights is not None and len(weights) != len(atoms):
        raise WaveformError(f"the sizes do not match: `W` has {len(weights)} rows, and there are {len(atoms)} atoms")
    return atoms, weights


def _floats(name: str, given: ArrayLike, ranks: tuple[int, ...], last: int | None = None) -> NDArray[np.float32]:
    try:
        array = np.asarray(given)
    except ValueError:
        array = np.array(None)
    if array.dtype.kind not in "fiub" or array.ndim not in ranks or not array.size:
        raise WaveformError(
            f"`{name}` must be real numbers with {' or '.join(map(str, ranks))} axes, none of them empty"
        )
    if last not in (None, array.shape[-1]):
        raise WaveformError(
            f"the sizes do not match: `{name}` has {array.shape[-1]} numbers in a row, and needs {last}"
        )
    if name != "psi" and not (np.abs(array.astype(np.float64)) <= np.finfo(np.float32).max).all():
        raise WaveformError(f"`{name}` must be finite in 32 bits")
    return np.ascontiguousarray(array, np.float32)
