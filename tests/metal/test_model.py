"""The model is only worth something if it behaves like Metal, and refuses what Metal refuses."""

import pytest

ALL = 0xFFFFFFFF
EVEN, ODD = 0x55555555, 0xAAAAAAAA


def words(result):
    assert (result.returncode, result.stderr) == (0, "")
    return [int(word) for word in result.stdout.split()]


def test_threads_exchange_through_threadgroup_memory(shader):
    body = """SHARED(u32, 4 * rank) = rank;
              threadgroup_barrier(ALL_MEMORY);
              result = SHARED(u32, 4 * (group_threads - 1 - rank));"""
    assert words(shader(body, threads=50)) == list(reversed(range(50)))


def test_lanes_part_at_a_branch_and_join_after_it(shader):
    body = "if (rank % 2) result = ballot(true); else result = ballot(true); result ^= ballot(true);"
    assert words(shader(body, threads=34)) == [ODD, EVEN] * 16 + [2, 1]


def test_lanes_join_at_the_end_of_each_round(shader):
    body = """for (uint turn = 0; turn < 2; turn++) {
                result = ballot(true);
                if (rank % 2) ballot(true);
              }"""
    assert words(shader(body)) == [ALL] * 32


def test_lanes_that_leave_a_loop_wait_for_the_rest(shader):
    body = "uint left = rank; while (left--) simd_shuffle(rank, 31); result = simd_shuffle(rank, rank ^ 1);"
    assert words(shader(body)) == [rank ^ 1 for rank in range(32)]


def test_a_simd_group_can_wait_for_another(shader):
    body = """if (rank == 0) SHARED(u32, 0) = 0;
              threadgroup_barrier(ALL_MEMORY);
              if (rank == 32) SHARED(volatile u32, 0) = 7;
              while (!result) result = SHARED(volatile u32, 0);"""
    assert words(shader(body, threads=64)) == [7] * 64


def test_the_preludes_swap_never_fails_spuriously(shader):
    body = """SHARED(u32, 4 * rank) = 5;
              compare_and_swap(&SHARED(atomic_uint, 4 * rank), 6, 5);
              result = SHARED(u32, 4 * rank);"""
    assert words(shader(body)) == [6] * 32


@pytest.mark.parametrize(("scenario", "expected"), [("", 0), ("denormals", 2)])
def test_arithmetic_flushes_denormals(shader, scenario, expected):
    body = "result = as_type<uint>(as_type<float>(rank + 1) * 2.0f);"
    assert words(shader(body, threads=1, scenario=scenario)) == [expected]


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("double x = 1;", "poisoned identifier"),
        ("goto end; end:;", "poisoned identifier"),
        ("threadgroup uint* p = reinterpret_cast<device uint*>(words);", "cannot initialize a variable of type"),
        ("reinterpret_cast<device uint*>(self.shared);", "cannot initialize a parameter of type"),
        ("(device uint*)self.shared;", "old-style cast"),
        ("self.launch[0] = 1;", "cannot assign"),
        ("uint* p = &result;", "'uint*' must have an explicit address space"),
        ("min(rank, words);", "ambiguous"),
        ("simd_shuffle(words, 0);", "32 bits"),
        ("uint sized[group_threads];", "variable length array"),
    ],
)
def test_refuses_what_is_not_metal(shader, body, complaint):
    result = shader(body)
    assert result.stdout == "error 200"
    (line,) = result.stderr.splitlines()
    assert line.startswith("heddle: Metal cannot compile kernel 'probe' (")
    assert complaint in line


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("if (rank < 32) threadgroup_barrier(ALL_MEMORY);", "not all threads of a threadgroup reach its barrier"),
        (
            "if (rank < 32) threadgroup_barrier(ALL_MEMORY); else threadgroup_barrier(ALL_MEMORY);",
            "not all threads of a threadgroup reach its barrier",
        ),
        ("if (rank % 2) simdgroup_barrier(ALL_MEMORY);", "not all threads of a SIMD group reach its barrier"),
        (
            "simdgroup_float8x8 m = {}; if (rank % 2) simdgroup_multiply_accumulate(m, m, m, m);",
            "not all threads of a SIMD group reach its matrix product",
        ),
        ("simd_shuffle(rank, 32);", "a shuffle names a lane beyond the SIMD group"),
        ("SHARED(u32, 256) = 1;", "an access lies outside threadgroup memory"),
        ("SHARED(u32, 2) = 1;", "an access to threadgroup memory is misaligned"),
        ("GLOBAL(u64, words + 4) = 1;", "an access to device memory is misaligned"),
        ("result = 1 / rank;", "a division by zero, or one that overflows"),
        ("result = 0x7fffffff + int(rank);", "a signed integer overflows"),
    ],
)
def test_stops_at_undefined_behaviour(shader, body, complaint):
    result = shader(body, threads=64)
    assert (result.returncode, result.stderr) == (70, f"metal double: undefined: {complaint}\n")


def test_threadgroup_memory_ends_at_32_kib(shader):
    assert words(shader("SHARED(u32, 32764) = 1;", threads=1, threadgroup_bytes=32768)) == [0]
    assert "more than 32 KiB" in shader("", threadgroup_bytes=32784).stderr
