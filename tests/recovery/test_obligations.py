"""Each check of the proof has a kernel that only it declines, so that the check cannot go unnoticed if removed."""

import sys

import pytest
from support.recovery import KERNELS, changed, outcomes

from heddle.recovery import recover, solver
from heddle.recovery.obligations import Obligation

STORE = "c[row * n + column] = sums[side][e];"
SECOND = "mma(half(), sums[1], x, y[2], y[3]);"
FETCH = "fetch(step + 2);"
FAULTS = {
    "some_reach_barrier": (
        "meeting", "only some threads", "staged",
        "__syncthreads();", "if (warp < 3) __syncthreads();",
    ),
    "some_lanes_multiply": ("meeting", "only some lanes", "staged", SECOND, f"if (lane < 16) {SECOND}"),
    "early_read": ("arrival", "before the wait", "staged", "wait_copies<1>", "wait_copies<2>"),
    "no_barrier": ("arrival", "no barrier after", "staged", "__syncthreads();", "__syncwarp();"),
    "unwritten": ("arrival", "nothing wrote", "staged", "if (step < steps)", "if (step < steps && thread)"),
    "early_write": (
        "reuse", "may read it", "staged",
        "__syncthreads();", f"{FETCH} __syncthreads();", f"    {FETCH}\n", "",
    ),
    "copied_twice": ("reuse", "may still land", "staged", "fetch(1);", "fetch(1); fetch(1);"),
    "two_writers": ("reuse", "two threads write", "persistent", "b_tile[line]", "b_tile[line / 2]"),
    "past_the_end": ("bounds", "leaves its array", "staged", "at(step % 3, 1, row", "at(step % 3 + 1, 1, row"),
    "odd_rows": ("bounds", "misaligned", "staged", "tiles[3][2][32][32]", "tiles[3][2][32][34]"),
    "other_swizzle": (
        "factors", "rows and columns", "staged",
        "lane % 16, part * 2", "lane % 16, (part ^ (step & lane & 1)) * 2",
    ),
    "third_matrix": ("factors", "more than one pair", "staged", "b + (left", "(step == 2 ? a : b) + (left"),
    "other_k": ("pairing", "at another k", "staged", "part * 2 + lane / 8 % 2", "(1 - part) * 2 + lane / 8 % 2"),
    "other_column": (
        "same-sum", "another row or column", "staged",
        SECOND, "mma(half(), sums[1], x, y[2 * part], y[2 * part + 1]);",
    ),
    "added_twice": ("summed-once", "same k twice", "staged", SECOND, SECOND * 2),
    "last_step_left_out": ("all-summed", "lacks some k", "staged", SECOND, f"if (step + 1 < steps) {SECOND}"),
    "decay": ("step", "by `mma` alone", "staged", FETCH, f"{FETCH} sums[0][0] *= 0.5f;"),
    "uneven_counter": (
        "step", "counter", "staged",
        "float sums", "unsigned seed = 1; float sums", FETCH, f"{FETCH} seed = seed * 3 + 1; if (seed == 7) continue;",
    ),
    "sums_kept": (
        "rounds", "previous tile", "persistent",
        "    float sums[4] = {};\n", "", "const int across", "float sums[4] = {}; const int across",
    ),
    "tiles_run_together": (
        "rounds", "no barrier parts", "persistent",
        "% 8]);\n      __syncthreads();", "% 8]);", "const int line", "if (step) __syncthreads(); const int line",
    ),
    "stored_twice": (
        "stored-once", "twice", "staged",
        STORE, f"{STORE} c[row * n + (column ^ 1)] = sums[side][e ^ 1];",
    ),
    "element_left_out": ("tile", "do not make up a tile", "staged", STORE, f"if (thread != 9 || e) {STORE}"),
    "columns_swapped": ("tile", "by row and column", "staged", "c[row * n + column]", "c[row * n + (column ^ 2)]"),
    "flag_set": ("nothing-else", "besides one tile", "staged", "float sums", "if (thread == 0) c[-1] = 1; float sums"),
    "progress_stored": ("nothing-else", "inside the K loop", "staged", FETCH, f"{FETCH} ((volatile float*)c)[-1] = 1;"),
    "one_doubled": ("epilogue", "same expression", "staged", "= sums[side][e];", "= sums[side][e] * (e ? 3 : 2);"),
    "block_added": ("epilogue", "the block that made it", "staged", "= sums[side][e];", "= sums[side][e] + top;"),
    "neighbours_added": (
        "epilogue", "more than one sum", "staged",
        "= sums[side][e];", "= sums[side][e] + sums[side][e ^ 1];",
    ),
    "scattered_addend": (
        "epilogue", "does not go by row", "buffered",
        "0.5f * c[row * n + column]", "0.5f * c[row * n + (column ^ 4)]",
    ),
    "other_columns": ("origins", "do not follow", "staged", "b + (left + row)", "b + (blockIdx.z * 32 + row)"),
    "scaled_by_stage": ("cases", "which stage", "staged", "= sums[side][e];", "= sums[side][e] * (steps % 3 + 2);"),
    "late_fault": ("guards", "once K is large", "staged", SECOND, f"if (step != 40) {SECOND}"),
    "odd_index": ("form", "depends on `", "staged", "blockIdx.y * 32", "__brev(blockIdx.y) * 32"),
    "three_bytes": (
        "form", "3 bytes", "staged", "= sums[side][e];", "= sums[side][e] + (((unsigned*)c)[row * n + column] >> 8);",
    ),
    "counts_blocks": ("form", "an atomic", "staged", "float sums", "atomicAdd(c - 1, 1.f); float sums"),
}  # fmt: skip


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory):
    kernels = {name: changed(*fault[2:]) for name, fault in FAULTS.items()}
    return outcomes(kernels | KERNELS, tmp_path_factory.mktemp("faults"))


def test_each_obligation_declines_its_fault_with_a_line(verdicts):
    assert all(verdicts[name].gemms for name in KERNELS)
    found = {name: verdicts[name].refusal for name in FAULTS}
    assert {name: refusal and refusal.obligation.value for name, refusal in found.items()} == {
        name: fault[0] for name, fault in FAULTS.items()
    }
    assert {name: refusal.reason for name, refusal in found.items() if FAULTS[name][1] not in refusal.reason} == {}
    assert all(refusal.location.line for refusal in found.values())
    assert {fault[0] for fault in FAULTS.values()} == {obligation.value for obligation in Obligation}


def staged(tmp_path):
    return outcomes({"staged": KERNELS["staged"]}, tmp_path)["staged"]


def test_the_solver_notices_each_missing_guard(tmp_path, monkeypatch):
    guards = staged(tmp_path).gemms[0].guards
    assert len(guards) > 1
    for missing in guards:
        monkeypatch.setattr(recover, "guards_of", lambda _, missing=missing: [g for g in guards if g is not missing])
        assert "could not show that this holds for every size" in staged(tmp_path).refusal.reason


def test_the_solver_notices_a_length_that_no_case_covers(tmp_path, monkeypatch):
    run_cases = recover.run_cases
    monkeypatch.setattr(recover, "run_cases", lambda *args: (cases := run_cases(*args))._replace(all=cases.all[1:]))
    assert "cover every length" in staged(tmp_path).refusal.reason


def test_the_solver_notices_tests_of_the_grid_that_miss_a_block(tmp_path, monkeypatch):
    assert staged(tmp_path).gemms[0].grid_tests
    monkeypatch.setattr(recover, "for_whole_grid", lambda _: [])
    assert staged(tmp_path).gemms[0].grid_tests is None


def test_a_solver_that_gives_up_leaves_the_exact_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(solver, "RESOURCE_LIMIT", 1)
    assert staged(tmp_path).refusal.obligation is Obligation.GUARDS


def test_without_a_solver_nothing_is_recovered(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "heddle.recovery.solver", None)
    assert "z3-solver is not installed" in staged(tmp_path).refusal.reason


def test_a_kernel_that_is_right_only_for_some_lengths_is_guarded_to_them(tmp_path):
    kernels = {
        "even": changed("buffered", "wmma::mma_sync", "for (int i = stage || at + 16 < k; i < 2; i++) wmma::mma_sync"),
        "deep": changed("staged", "fetch(1);", "if (steps > 2) fetch(1); else commit_copies();"),
    }
    found = {name: outcome.gemms[0].lengths[1:] for name, outcome in outcomes(kernels, tmp_path).items()}
    assert found == {"even": (16, 2, 2, (0,)), "deep": (32, 3, 3, (0, 1, 2))}


def test_a_kernel_that_reads_its_shape_is_proved_for_usual_ones_if_its_launches_do_not_say(tmp_path):
    kernel = """
__global__ void gemm(const half* a, const half* b, float* c, int n, int k) {
  const int top = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
  const int left = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
  const auto sums = warp_product<float>(a + top * k, b + left, n, k);
  wmma::store_matrix_sync(c + top * n + left, sums, n, wmma::mem_row_major);
}
void launch(dim3 grid, dim3 block) { gemm<<<grid, block>>>(nullptr, nullptr, nullptr, 0, 0); }
"""
    gemms = outcomes({"open": kernel}, tmp_path)["open"].gemms
    assert {(128, 4, 1), (32, 4, 1)} <= {gemm.trial.block for gemm in gemms}


def test_a_loop_that_never_ends_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(recover, "WORK_LIMIT", 50_000)
    kernel = changed("staged", "fetch(0);", "for (int i = 0; i < 1 << 30; i++) __syncthreads(); fetch(0);")
    assert "takes too long" in outcomes({"slow": kernel}, tmp_path)["slow"].refusal.reason
