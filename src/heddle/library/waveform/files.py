"""A waveform as a plot, a sound or an array."""

from __future__ import annotations

import io
import wave
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from heddle.extras import require_extra
from heddle.library.waveform.dictionary import WaveformError
from heddle.whole_files import write_whole

SUFFIXES = (".npy", ".wav", ".png", ".svg", ".pdf")
_LOUDEST, _MOST_CHANNELS, _FASTEST_RATE = 32767, 64, 1_000_000


def write_waveform(path: str | Path, x: ArrayLike, times: ArrayLike | None = None, rate: int = 44_100) -> None:
    """The suffix chooses. In a WAV, each of a batch is a channel, and the peak is full scale."""
    suffix, samples, file = Path(path).suffix.lower(), np.asarray(x), io.BytesIO()
    if suffix not in SUFFIXES:
        raise WaveformError(f"the name of '{path}' must end in one of {' '.join(SUFFIXES)}")
    if samples.ndim not in (1, 2) or not samples.size or (times is not None and np.shape(times) != samples.shape[-1:]):
        raise WaveformError("a waveform has one or two axes, and a time for each sample")
    if samples.dtype.kind not in "fiub":
        raise WaveformError(f"a waveform has real numbers, and not {samples.dtype}")
    if suffix == ".npy":
        np.save(file, samples)
    elif suffix == ".wav":
        _write_sound(file, np.atleast_2d(samples).astype(np.float64), rate)
    else:
        require_extra("plot", "matplotlib")
        from matplotlib.figure import Figure

        axes = (figure := Figure(figsize=(8, 3), layout="constrained")).subplots()
        axes.plot(np.arange(samples.shape[-1]) if times is None else times, samples.T)
        axes.set(xlabel="t", ylabel="x(t)")
        figure.savefig(file, format=suffix[1:])
    write_whole(path, file.getvalue())


def _write_sound(file: io.BytesIO, channels: Any, rate: int) -> None:
    if len(channels) > _MOST_CHANNELS or not 1 <= rate <= _FASTEST_RATE or not np.isfinite(channels).all():
        raise WaveformError(
            f"a WAV needs finite samples, up to {_MOST_CHANNELS} channels, and a rate from 1 to {_FASTEST_RATE:,}"
        )
    with wave.open(file, "wb") as sound:
        sound.setparams((len(channels), 2, rate, 0, "NONE", ""))
        sound.writeframes(np.rint(channels.T / (np.abs(channels).max() or 1) * _LOUDEST).astype("<i2").tobytes())
