import wave

import numpy as np
import pytest

import heddle as hd
from heddle.library.waveform import (
    WaveformError,
    build_dictionary,
    gemv,
    latent_to_waveform,
    waveform_to_latent,
    write_waveform,
)


def test_the_atoms_follow_their_formula(device):
    found = build_dictionary(0.7, -0.3, -3, -2, 4, 9, -6, 6, 0.1)
    a, b, t = np.geomspace(-0.3, -3, 9)[:, None], np.linspace(-2, 4, 9)[:, None], np.linspace(-6, 6, 121)
    np.testing.assert_allclose(found.psi, np.exp(-(((t - b) / a / 0.7) ** 2) / 2) / np.sqrt(-a), atol=1e-6)
    np.testing.assert_allclose(found.times, t, atol=1e-12)


@pytest.mark.parametrize("shape", [(1, 1), (7, 33), (8, 4097), (67, 20_001)])
def test_gemv(device, shape):
    chance = np.random.default_rng(0)
    factors, matrix = (chance.integers(-9, 9, each).astype(np.float32) for each in (shape[0], shape))
    assert np.array_equal(gemv(factors, matrix, np.full(shape[1], np.nan, np.float32)), factors @ matrix)
    assert np.array_equal(gemv(*map(hd.DeviceBuffer.from_host, (factors, matrix))).to_host(), factors @ matrix)


@pytest.mark.parametrize("seed", range(8))
def test_a_waveform_is_linear_in_its_latent(device, seed):
    chance = np.random.default_rng(seed)
    atoms, size = chance.integers(1, 80, 2)
    psi, W = build_dictionary(atoms=atoms, dt=chance.uniform(0.01, 1)), chance.normal(size=(atoms, size))
    z, factors = chance.normal(size=(3, size)), chance.normal(size=3)
    batch = latent_to_waveform(z, W, psi)
    np.testing.assert_allclose(batch, z @ W.T @ psi.psi, atol=1e-5 * np.abs(batch).max())
    np.testing.assert_allclose(
        latent_to_waveform(factors @ z, W, psi), factors @ batch, atol=1e-5 * np.abs(batch).max()
    )


@pytest.mark.parametrize("sigma", [0.1, 0.4, 1])
def test_the_bounds_are_the_gram_matrix_s_eigenvalues(sigma):
    found = build_dictionary(sigma, dt=0.001)
    values = np.linalg.eigvalsh(found.psi.astype(float) @ found.psi.T * found.dt)
    lower, upper, rank = found.frame_bounds()
    assert (lower, upper) == pytest.approx((values[0], values[-1]), abs=1e-10)
    assert rank == (values > 1e-12 * upper).sum()


def test_more_atoms_than_samples_have_no_lower_bound():
    assert build_dictionary(0.2, dt=2).frame_bounds().lower == 0


@pytest.mark.parametrize("sigma", [0.1, 1, 5])
def test_an_orthonormalised_dictionary_keeps_energy(device, sigma):
    plain = build_dictionary(sigma)
    basis, rank = plain.orthonormalised(), plain.frame_bounds().rank
    assert basis.frame_bounds() == pytest.approx((1, 1, rank), rel=1e-5)
    z = np.random.default_rng(0).normal(size=(20, rank))
    energies = np.square(latent_to_waveform(z, None, basis), dtype=float).sum(axis=1) * basis.dt
    np.testing.assert_allclose(energies, np.square(z).sum(axis=1), rtol=1e-5)
    again = latent_to_waveform(waveform_to_latent(plain.psi, None, basis), None, basis)
    np.testing.assert_allclose(again, plain.psi, atol=1e-4)


def test_the_inverse_is_least_squares(device):
    chance, psi = np.random.default_rng(0), build_dictionary()
    W, x = chance.normal(size=(64, 6)), chance.normal(size=(2, 2001))
    expected = np.linalg.lstsq(psi.psi.T @ W, x.T)[0].T
    np.testing.assert_allclose(waveform_to_latent(x, W, psi), expected, atol=1e-6)
    np.testing.assert_allclose(waveform_to_latent(x[0], W, psi), expected[0], atol=1e-6)


def test_the_inverse_of_atoms_that_are_nearly_alike(device):
    psi = build_dictionary()
    x = latent_to_waveform(np.random.default_rng(0).normal(size=64), None, psi)
    np.testing.assert_allclose(latent_to_waveform(waveform_to_latent(x, None, psi), None, psi), x, atol=1e-4)


@pytest.mark.parametrize(("first", "last", "count"), [(86400.1, 86400.4, 31), (0, 0.29, 30), (0, 0.295, 30), (5, 5, 1)])
def test_rounding_does_not_cost_the_last_sample(first, last, count):
    assert len(build_dictionary(t_min=first, t_max=last).times) == count


def test_a_sound_of_integers(tmp_path):
    write_waveform(tmp_path / "x.wav", np.array([-32768, 100], np.int16))
    assert np.frombuffer((tmp_path / "x.wav").read_bytes()[-4:], "<i2").tolist() == [-32767, 100]


def test_the_files(tmp_path):
    x = np.array([[0, 2, -4], [1, 0, 0]], np.float32)
    for name in ("x.npy", "my x.WAV", "x.png", "x.svg"):
        write_waveform(tmp_path / name, x, [0, 0.5, 1], rate=8000)
    with wave.open(str(tmp_path / "my x.WAV")) as sound:
        assert (sound.getnchannels(), sound.getframerate()) == (2, 8000)
        assert np.frombuffer(sound.readframes(9), "<i2").tolist() == [0, 8192, 16384, 0, -32767, 0]
    assert np.array_equal(np.load(tmp_path / "x.npy"), x)
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG") and "x(t)" in (tmp_path / "x.svg").read_text()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: build_dictionary(dt=1e-12), "the dictionary would have .* and there is room for"),
        (lambda: build_dictionary(dt=1e-320), "there is room for"),
        (lambda: build_dictionary(dt=0), "must be positive"),
        (lambda: build_dictionary(a_min=-1), "must have one sign"),
        (lambda: build_dictionary(sigma=np.nan), "`sigma` must be a finite number"),
        (lambda: build_dictionary(atoms=2.5), "`atoms` must be an integer"),
        (lambda: build_dictionary(t_min=11), "`t_max` is before"),
        (lambda: build_dictionary(b_min=1e4, b_max=1e4).orthonormalised(), "every atom is zero"),
        (lambda: latent_to_waveform([1, 2], None, np.eye(3)), "`z` has 2 numbers in a row, and needs 3"),
        (lambda: latent_to_waveform([1], np.eye(1), np.eye(3)), "`W` has 1 rows, and there are 3 atoms"),
        (lambda: waveform_to_latent([1j], None, np.eye(1)), "`x` must be real"),
        (lambda: build_dictionary(a_min=1e-100), "from 1e-30 to 1e30"),
        (lambda: latent_to_waveform([np.nan], None, np.eye(1)), "`z` must be finite"),
        (lambda: gemv([1], np.eye(1)), "`gemv` takes arrays"),
        (lambda: write_waveform("x.wav", [1j]), "real numbers"),
        (lambda: write_waveform("x.wav", [1], rate=0.4), "a rate from 1"),
        (lambda: write_waveform("x.mp3", [1]), "must end in one of"),
        (lambda: write_waveform("x.wav", [np.inf]), "finite samples"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(WaveformError, match=cause):
        call()
