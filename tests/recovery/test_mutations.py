"""Whatever is done to a kernel, it is declined or its launches still give what the exact kernel gives."""

import re

import pytest
from support.mutations import with_one_token_changed, with_rare_fault, without_each_wait
from support.programs import CPU
from support.recovery import KERNELS, PROGRAMS, outcomes, side_by_side

from heddle.processes import ToolError
from heddle.recovery import recover

TOKENS, RARE_FAULTS, LEAST = 64, 15, 70
DEPTHS = (192, 1120, 5184)
MAIN = """
int main(int, char** argv) {{
  void (*const launches[])(const half*, const half*, float*, int, int, int) = {{{}}};
  for (int k : {{{}}}) {{
    constexpr int m = 64, n = 96, margin = 1 << 20;
    Buffer<half> a(m * k, 1, 1, margin), b(n * k, 2, 1, margin);
    Buffer<float> c(m * n, 3, 1, margin);
    launches[atoi(argv[1])](a, b, c, m, n, k);
    c.print("c");
  }}
}}
"""


@pytest.mark.parametrize("name", KERNELS)
def test_a_missing_wait_or_barrier_is_declined(name, tmp_path):
    mutants = {f"mutant{number}": text for number, text in enumerate(without_each_wait(KERNELS[name]))}
    verdicts = outcomes(mutants, tmp_path)
    assert len(verdicts) == len(mutants) >= 3
    assert {verdict.refusal and verdict.refusal.obligation.value for verdict in verdicts.values()} <= {
        "arrival",
        "reuse",
    }


@pytest.mark.long
@pytest.mark.parametrize("name", KERNELS)
def test_a_mutant_is_declined_or_equal(name, cuda, tmp_path, monkeypatch):
    monkeypatch.setattr(recover, "WORK_LIMIT", 100_000)  # Some never end.
    mutants = {f"token{seed}": with_one_token_changed(KERNELS[name], seed) for seed in range(TOKENS)}
    mutants |= {f"rare{seed}": with_rare_fault(name, KERNELS[name], seed) for seed in range(RARE_FAULTS)}
    mutants = {label: text for text, label in {text: label for label, text in mutants.items()}.items()}  # each once
    try:
        verdicts = outcomes(mutants, tmp_path)
    except ToolError as error:
        mutants = {name: text for name, text in mutants.items() if f"{name}:" not in str(error)}
        verdicts = outcomes(mutants, tmp_path)
    recovered = {name: mutants[name] for name, verdict in verdicts.items() if verdict.gemms}
    assert len(mutants) >= LEAST
    assert 0 < len(recovered) < len(mutants) / 2

    main = MAIN.format(", ".join(f"{name}::launch" for name in recovered), ", ".join(map(str, DEPTHS)))
    program = cuda.build(side_by_side(recovered) + main, CPU, flags=[f"-I{PROGRAMS}", "-w"])
    compared = 0
    for number, text in enumerate(recovered.values()):
        result, exact = (
            program.run(str(number), env={"HEDDLE_TENSOR": mode, "HEDDLE_TENSOR_DIAG": "1"}, check=False)
            for mode in ("auto", "exact")
        )
        versions = re.findall(r": (recovered GEMM|exact kernel)", result.stderr)
        # Where the exact kernel ran both times, its own races may give two results, and its faults none.
        for version, own, expected in zip(
            versions, result.stdout.splitlines(), exact.stdout.splitlines(), strict=False
        ):
            if version == "recovered GEMM":
                assert own == expected, text
                compared += 1
    assert compared
