import pytest

from fuzz.compare import compare, vectorised
from fuzz.kernel import generate


@pytest.mark.parametrize("seeds", [range(6), range(6, 36)], ids=["few", "more"])
def test_engines_agree_on_random_kernels(seeds) -> None:
    findings = compare([generate(seed) for seed in seeds])
    assert not findings, "\n".join([*map(str, findings), "Next: PYTHONPATH=tests python -m fuzz shrink SEED"])


def test_random_kernels_get_the_vector_engine() -> None:
    assert vectorised([generate(seed) for seed in range(6)]) == 6
