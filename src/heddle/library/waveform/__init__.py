"""Waveforms as sums of dilated and shifted Gaussians."""

from heddle.library.waveform.dictionary import Dictionary, FrameBounds, WaveformError, build_dictionary
from heddle.library.waveform.files import write_waveform
from heddle.library.waveform.synthesis import gemv, latent_to_waveform, waveform_to_latent

__all__ = [
    "Dictionary",
    "FrameBounds",
    "WaveformError",
    "build_dictionary",
    "gemv",
    "latent_to_waveform",
    "waveform_to_latent",
    "write_waveform",
]
