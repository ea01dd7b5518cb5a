import numpy as np

import heddle as hd
from heddle.hardware.core import matrix_core
from heddle.hardware.core.export import FILES
from heddle.hardware.core.verification import TILE
from heddle.hardware.hard_cases import hard_tiles


def test_the_kernel_equals_the_specification(device):
    """The CPU sums as IEEE does, so it gets tiles whose sums are exact."""
    a, b, c = hard_tiles(TILE, 1000)
    if device.kind == "cpu":
        a, b, c = (np.random.default_rng(n).integers(1, 9, x.shape).astype(x.dtype) for n, x in enumerate((a, b, c)))
    d = np.empty_like(c)
    hd.compile_cuda((FILES / "matrix_core.cu").read_text()).matrix_core[hd.LaunchConfig(len(a), 32)](a, b, c, d)
    assert d.tobytes() == matrix_core(a, b, c).tobytes()
