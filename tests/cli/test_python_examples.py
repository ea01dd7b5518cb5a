import sys

import pytest
from support.programs import HEDDLE, REPOSITORY, execute

FOLDER = REPOSITORY / "examples" / "python"
LAST_LINES = {
    "async_mlp": "1280 scores are right",
    "closure": "[-0.5 -1.5 -2.5 -3.5] after 1 compile",
    "generic": "float64 [-1.  0.  3.  7.]",
    "hopper_gemm": "13500 products are right",
    "shared_memory": "150000 elements are in place",
    "torch_op": "1000 gradients are right",
    "vector_add": "1000000 sums are right",
    "warp_reduction": "1001 rows are right",
}
RUNNABLE = sorted(path for path in FOLDER.glob("*.py") if path.stem != "blackwell_gemm")


@pytest.mark.parametrize("example", RUNNABLE, ids=lambda path: path.stem)
def test_example_gives_its_result(device, example):
    result = execute([*HEDDLE, "run", example], env={"HEDDLE_DEVICE": device.kind})
    assert result.stdout.splitlines()[-1] == LAST_LINES[example.stem]


def test_a_type_checker_accepts_the_examples_and_finds_a_wrong_index(tmp_path):
    (tmp_path / "wrong.py").write_text(
        "import heddle as hd\ndef k(out: hd.DisjointSlice[hd.f32]) -> None: out[0] = 1\n"
    )
    (tmp_path / "mypy.ini").write_text("[mypy]\nstrict = True\n[mypy-heddle.*]\nfollow_imports = silent\n")
    files = [path for path in FOLDER.glob("*.py") if "torch" not in path.name]
    result = execute([sys.executable, "-m", "mypy", *files, "wrong.py"], cwd=tmp_path, check=False)
    assert [line.split(":")[0] for line in result.stdout.splitlines() if ": error:" in line] == ["wrong.py"], (
        result.stdout
    )
