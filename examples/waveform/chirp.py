"""Fits a chirp with Gaussians, and writes the fit to the file that is named: a plot, a WAV or a .npy."""

import sys

import numpy as np

from heddle.library import waveform

gaussians = waveform.build_dictionary(sigma=0.25)
print(gaussians.frame_bounds())

basis, t = gaussians.orthonormalised(), gaussians.times
chirp = np.exp(-(t**2) / 4) * np.sin(3 * t - t**2 / 4)
z = waveform.waveform_to_latent(chirp, None, basis)
fit = waveform.latent_to_waveform(z, None, basis)
print(f"The latent vector's energy is {z @ z:.5f}, and the waveform's {fit @ fit * basis.dt:.5f}")
assert abs(fit - chirp).max() < 0.01
for name in sys.argv[1:]:
    waveform.write_waveform(name, fit, t)
