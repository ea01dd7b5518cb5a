import pytest
from support.device import ON_EACH_DEVICE
from support.programs import CPU
from support.recovery import KERNELS, PROGRAMS, changed, launches_of

RECOVERED = {
    "all of C": ["128 x 96 x 1152"],
    "part of C": ["96 x 64 x 1152"],
    "blocks to spare": ["128 x 96 x 1152"],
    "one matrix twice": ["128 x 96 x 1152"],
    "each tile once": ["128 x 96 x 1152"],
    "a captured graph, then updated": ["128 x 96 x 1152", "32 x 96 x 1152"],
    "in the order of a stream": ["128 x 96 x 1152"] * 3,
    "beside a capture": ["128 x 96 x 1152"],
}
GUARDED = {
    "each tile twice": "the blocks' tiles cover a matrix, each element once",
    "layers of blocks": "the blocks' tiles cover a matrix, each element once",
    "no k": "k is a multiple of 32, and at least 32",
    "negative k": "0 <= k < 2^31",
    "ragged k": "k is a multiple of 32, and at least 32",
    "tiny": "the product is large enough to gain",
    "another block": "blockDim is (32, 1, 1)",
    "a factor in place": "x does not overlap x",
    "C over A": "a does not overlap c",
    "C over B": "b does not overlap c",
    "rows of C that overlap": "the lines of c do not overlap each other",
    "misaligned": "a and its strides are multiples of 16 bytes, and not negative",
}
MAIN = """
int main() {
  Buffer<half> a(64 * 2048, 1), b(64 * 2048, 2);
  Buffer<float> c(64 * 64, 3);
  launch(a, b, c, 64, 64, 2048);
  c.print("product");
}
"""


def program_of(cuda, kernel, *flags, **variables):
    return cuda.build(f'#include "common.cuh"\n{kernel}{MAIN}', CPU, flags=[f"-I{PROGRAMS}", *flags], env=variables)


@ON_EACH_DEVICE
def test_guards_choose_between_the_gemm_and_the_exact_kernel(cuda, device):
    assert launches_of(cuda.build(PROGRAMS / "launches.cu", device)) == {
        **{
            name: [f"recovered GEMM, {size} in 1 batch, because its guards hold" for size in sizes]
            for name, sizes in RECOVERED.items()
        },
        **{name: [f"exact kernel, because this guard failed: {guard}"] for name, guard in GUARDED.items()},
    }


def test_the_variable_chooses_the_version(cuda):
    program = program_of(cuda, KERNELS["persistent"])
    assert program.run().stderr == "end of product\n"
    said = {
        mode: program.run(env={"HEDDLE_TENSOR": mode, "HEDDLE_TENSOR_DIAG": "1"})
        for mode in ("auto", "exact", "verify")
    }
    assert len({result.stdout for result in said.values()}) == 1
    assert "recovered GEMM, 64 x 64 x 2048" in said["auto"].stderr
    assert "exact kernel, because HEDDLE_TENSOR is exact" in said["exact"].stderr
    assert "verified: the two agree" in said["verify"].stderr
    wrong = program.run(env={"HEDDLE_TENSOR": "fast"})
    assert "must be auto, exact or verify" in wrong.stderr
    assert "cudaErrorInvalidValue" in wrong.stdout


def test_verify_reports_a_difference_and_keeps_the_exact_result(cuda):
    # The big first term absorbs each later one in the kernel, but not their sum.
    start = ("float sums[2][4] = {};", "float sums[2][4] = {{1e8f, 1e8f, 1e8f, 1e8f}, {1e8f, 1e8f, 1e8f, 1e8f}};")
    program = program_of(cuda, changed("staged", *start, "= sums[side][e];", "= sums[side][e] - 1e8f;"))
    result = program.run(env={"HEDDLE_TENSOR": "verify"})
    assert "elements that differ" in result.stderr
    assert "cudaErrorUnknown" in result.stdout


def test_a_declined_kernel_says_why_at_each_launch(cuda):
    program = program_of(cuda, changed("staged", "    __syncthreads();\n", ""))
    said = program.run(env={"HEDDLE_TENSOR_DIAG": "1"}).stderr
    assert "exact kernel, because it was declined: shared memory is " in said
    assert "common.cuh:" in said


def test_a_negative_number_is_not_divided_as_if_it_were_positive(cuda):
    slot = "int slot = (m - 65) % n; if (slot < 0) slot += n; c += slot * 2 + (m - 65 - slot) / n; float sums"
    (said,) = launches_of(program_of(cuda, changed("staged", "float sums", slot)))["product"]
    assert said.startswith("exact kernel, because this guard failed")


def test_a_remainder_by_zero_is_the_exact_kernels(cuda):
    ending = "= int(sums[side][e]) / (m - 64) + int(sums[side][e]) % (m - 64) * 1000;"
    (said,) = launches_of(program_of(cuda, changed("staged", "= sums[side][e];", ending)))["product"]
    assert said.startswith("recovered GEMM")


@pytest.mark.parametrize("flushes", ["true", "false"])
def test_a_denormal_switch_goes_the_exact_kernels_way(cuda, flushes):
    ending = "if (beta != 0) c[row * n + column] += sums[side][e]; else c[row * n + column] = sums[side][e];"
    store, launch = "c[row * n + column] = sums[side][e];", ">>>(a, b, c, m, n, k"
    kernel = changed("staged", "int k) {", "int k, float beta) {", store, ending, launch, f"{launch}, 1e-40f")
    assert launches_of(program_of(cuda, kernel, f"-ftz={flushes}"))["product"][0].startswith("recovered GEMM")


def test_a_kernel_with_more_parameters_than_guards_take_is_declined(cuda):
    terms = "".join(f" + series.terms[{n}]" for n in range(101))
    kernel = "struct Series { float terms[101]; };" + changed(
        "staged", "int k) {", "int k, Series series) {", "[side][e];", f"[side][e]{terms};", "n, k);", "n, k, {});"
    )
    assert "over 100 numbers" in launches_of(program_of(cuda, kernel))["product"][0]


def test_relocatable_code_is_recovered(cuda):
    assert launches_of(program_of(cuda, KERNELS["staged"], "-rdc=true"))["product"][0].startswith("recovered GEMM")


def test_a_debug_build_keeps_the_kernel(cuda):
    (said,) = launches_of(program_of(cuda, KERNELS["staged"], "-G"))["product"]
    assert "-G keeps every kernel as it is written" in said
