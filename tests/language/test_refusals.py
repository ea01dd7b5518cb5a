"""Programs that must not compile. Each marks the line at fault with `# <-`."""

import inspect
import math
from dataclasses import dataclass

import numpy as np
import pytest

import heddle as hd
from heddle import f32, i32, i64, u64

SIZE = 8
NAMES = {"a": 1}
CUBE = np.zeros((2, 2, 2))
CASES = []


@dataclass
class Pair:
    first: f32
    second: f32


def refused(message):
    def register(function):
        CASES.append(pytest.param(function, message, id=function.__name__))

    return register


def launch(function):
    """Each parameter's name says what it is given."""
    arguments = {
        "x": np.zeros(64, np.float32),
        "table": np.zeros((8, 8), np.float32),
        "out": np.zeros(64, np.float32),
        "other": np.zeros(64, np.float32),
        "grid": np.zeros((8, 8), np.float32),
        "counts": np.zeros(64, np.int32),
        "n": 3,
    }
    hd.kernel(function)[hd.LaunchConfig.for_elements(64)](*map(arguments.get, inspect.signature(function).parameters))


# Ownership


@refused("`x` is read-only")
def write_to_an_input(x: hd.Slice[f32]):
    x[hd.thread.index_1d()] = 1  # <-


@refused("`x` is read-only")
def write_to_an_input_unsafely(x: hd.Slice[f32]):
    with hd.unsafe():
        x.pointer[0] = 1  # <-


@refused("this index may be another thread's too")
def constant_index(out: hd.DisjointSlice[f32]):
    out[0] = 1  # <-


@refused("this index may be another thread's too")
def computed_index(out: hd.DisjointSlice[f32]):
    out[hd.thread.index_1d() // 2] = 1  # <-


@refused("this index may be another thread's too")
def index_made_by_hand(out: hd.DisjointSlice[f32]):
    out[hd.block.x() * hd.block.size_x() + hd.thread.x()] = 1  # <-


@refused("this index may be another thread's too")
def read_of_a_neighbours_output(out: hd.DisjointSlice[f32]):
    i = hd.thread.index_1d()
    out[i] = out[i + 1]  # <-


@refused("`Index` cannot be called so")
def forged_index(out: hd.DisjointSlice[f32]):
    out[hd.Index(3)] = 1  # <-


@refused("this index may be another thread's too")
def index_forged_by_an_annotation(out: hd.DisjointSlice[f32], n: i32):
    i: hd.Index = n
    out[i] = 1  # <-


@refused("this index may be another thread's too")
def index_from_another_thread(out: hd.DisjointSlice[f32]):
    out[hd.warp.max(hd.thread.index_1d())] = 1  # <-


@refused("this index may be another thread's too")
def index_changed_in_a_loop(out: hd.DisjointSlice[f32], n: i32):
    i = hd.thread.index_1d()
    for _ in range(n):
        out[i] = 1  # <-
        i += 1


@refused("this index may be another thread's too")
def choice_between_kinds_of_index(out: hd.DisjointSlice[f32], n: i32):
    i = hd.thread.index_1d() if n else hd.block.index()
    out[i] = 1  # <-


@refused("`out` is used through a block's index here, and a thread's index at")
def two_kinds_of_index(out: hd.DisjointSlice[f32]):
    out[hd.thread.index_1d()] = 1
    out[hd.block.index()] = 2  # <-


@refused("`other` is used through a warp's index here")
def two_kinds_of_index_through_an_alias(out: hd.DisjointSlice[f32], other: hd.DisjointSlice[f32], n: i32):
    either = out if n else other
    either[hd.thread.index_1d()] = 1
    other[hd.warp.index()] = 2  # <-


@refused("this index may be another thread's too")
def transposed_position(grid: hd.DisjointSlice2D[f32]):
    row, column = hd.thread.index_2d()
    grid[column, row] = 1  # <-


@refused("this index may be another thread's too")
def row_of_a_position_alone(out: hd.DisjointSlice[f32]):
    out[hd.thread.index_2d().row] = 1  # <-


@refused("this index may be another thread's too")
def parts_of_two_kinds_of_position(grid: hd.DisjointSlice2D[f32]):
    for at in hd.warp.row(8):
        grid[hd.thread.index_2d().row, at.column] = 1  # <-


@refused("`grid` is used through a column for each thread here, and a row for each thread at")
def rows_and_columns(grid: hd.DisjointSlice2D[f32]):
    i = hd.thread.index_1d()
    grid[i, 0] = 1
    grid[0, i] = 2  # <-


@refused("`is` cannot compare")
def identity_of_slices(x: hd.Slice[f32]):
    print(x is x[1:])  # <-


@refused("`CUBE` has 3 dimensions")
def captured_cube():
    print(CUBE.shape)  # <-


@refused("`out` takes one index, not 2")
def position_in_a_line(out: hd.DisjointSlice[f32]):
    out[hd.thread.index_2d()] = 1  # <-


@refused("a store through a block's index must be reached by the whole block")
def elected_store_in_a_branch(out: hd.DisjointSlice[f32]):
    if hd.thread.x() == 5:
        out[hd.block.index()] = 1  # <-


@refused("a read through a warp's index could race")
def read_of_an_elected_element(out: hd.DisjointSlice[f32]):
    print(out[hd.warp.index()])  # <-


@refused("`out` cannot be cut")
def shifted_output(out: hd.DisjointSlice[f32]):
    out[1:][hd.thread.index_1d()] = 1  # <-


@refused("every access must be atomic")
def plain_update_of_an_atomic_slice(counts: hd.AtomicSlice[i32]):
    counts[0] += 1  # <-


@refused("`out` is a disjoint slice, which has no atomics")
def atomic_on_a_disjoint_slice(out: hd.DisjointSlice[f32]):
    out.add(0, 1)  # <-


# Convergence


@refused("`block.sum` must be reached by the whole block")
def reduction_in_a_branch(x: hd.Slice[f32]):
    i = hd.thread.index_1d()
    if i in x:
        hd.block.sum(x[i])  # <-


@refused("`block.sum` must be reached by the whole block")
def reduction_after_a_return(x: hd.Slice[f32]):
    if hd.thread.index_1d() not in x:
        return
    hd.block.sum(1.0)  # <-


@refused("`block.max` must be reached by the whole block")
def block_reduction_in_one_warp(n: i32):
    if hd.warp.index() < n:
        hd.block.max(n)  # <-


@refused("`warp.sum` must be reached by the whole warp")
def reduction_before_a_divergent_break(x: hd.Slice[f32], n: i32):
    for _ in range(n):
        hd.warp.sum(1)  # <-
        if x[hd.thread.x()] > 0:
            break


@refused("`warp.any` must be reached by the whole warp")
def vote_after_a_divergent_continue(n: i32):
    for k in range(n):
        if hd.warp.lane() == k:
            continue
        hd.warp.any(True)  # <-


@refused("`block.sum` must be reached by the whole block")
def reduction_under_a_count_that_diverged():
    k = 0
    while k < hd.thread.x():
        k += 1
    if k > 2:
        hd.block.sum(k)  # <-


@refused("`warp.min` must be reached by the whole warp")
def reduction_after_and(n: i32):
    print(hd.thread.x() > 0 and hd.warp.min(n) > 0)  # <-


@refused("`block.sum` must be reached by the whole block")
def reduction_in_a_threads_share(x: hd.Slice[f32]):
    for i in hd.thread.grid_stride(len(x)):
        hd.block.sum(x[i])  # <-


# Unsafe code


@refused("`shared_array` is unsafe")
def shared_memory():
    hd.shared_array(f32, 8)  # <-


@refused("shared memory is unsafe")
def shared_memory_after_its_block():
    with hd.unsafe():
        tile = hd.shared_array(f32, 8)
    tile[0] = 1  # <-


@refused("`block.sync` is unsafe")
def unsafety_is_not_inherited():
    def wait():
        hd.block.sync()  # <-

    with hd.unsafe():
        wait()


@refused("`warp.shuffle` is unsafe")
def shuffle():
    hd.warp.shuffle(1, 0)  # <-


@refused("`.unchecked` is unsafe")
def unchecked_access(x: hd.Slice[f32]):
    print(x.unchecked[100])  # <-


@refused("`ptx` is unsafe")
def inline_ptx():
    hd.ptx("trap;")  # <-


@refused("this PTX has no operand %2")
def missing_operand(n: i32):
    with hd.unsafe():
        hd.ptx("add.s32 %0, %1, %2;", n, result=i32)  # <-


# Types and names


@refused("the element is i32, and an f32 would lose its meaning there")
def float_in_an_integer_slice(x: hd.Slice[f32], counts: hd.DisjointSlice[i32]):
    counts[hd.thread.index_1d()] = x[0]  # <-


@refused("an index must be an integer, not a float")
def float_index(x: hd.Slice[f32], n: i32):
    print(x[n / 2])  # <-


@refused("does not count from the end")
def negative_index(x: hd.Slice[f32]):
    print(x[-1])  # <-


@refused("no integer type holds both an i64 and a u64")
def mixed_signs(n: i32):
    print(i64(n) // u64(n))  # <-


@refused("`value` may not have been assigned")
def half_assigned(n: i32):
    if n:
        value = 1
    print(value)  # <-


@refused("`value` is `1` on one path and a tuple of 2 on another")
def two_types(n: i32):
    value = 1
    if not n:
        pass
    else:
        value = 1, 2
    print(value)  # <-


@refused("`missing` is not defined")
def unknown_name():
    print(missing)  # <-  # noqa: F821


@refused("`NAMES` ")
def captured_dict():
    print(NAMES["a"])  # <-


@refused("a Pair cannot be changed")
def changed_struct():
    pair = Pair(1, 2)
    pair.first = 3  # <-


@refused("the shape of an array must be made of constant integers")
def size_that_is_not_marked_constant():
    hd.local_array(f32, SIZE)  # <-


@refused("this array must take from 1 to 65,536 bytes")
def huge_array():
    hd.local_array(f32, (1024, 1024))  # <-


@refused("`before` is a local array from an earlier round")
def array_kept_across_rounds(n: i32):
    before = hd.local_array(f32, 2)
    for _ in range(n):
        now = hd.local_array(f32, 2)
        now[0] = before[0] + 1  # <-
        before = now


@refused("the number of items must be known when compiling")
def unrolling_by_a_variable(n: i32):
    for k in hd.unroll(range(n)):  # <-
        print(k)


@refused("at most 16,384 items can be unrolled")
def endless_unrolling():
    for k in hd.unroll(range(10**12)):  # <-
        print(k)


@refused("this constant is too large")
def endless_constant():
    print(9**9**9)  # <-


@refused("a kernel cannot return a value")
def returned_value():
    return 1  # <-


@refused("kernels cannot recurse")
def recursion(n: i32):
    def factorial(k):
        return k * factorial(k - 1) if k else 1  # <-

    print(factorial(n))


@refused("a list is not supported in a kernel")
def list_literal():
    print([1, 2])  # <-


@refused("`try` is not supported in a kernel")
def handler():
    try:  # <-
        pass
    finally:
        pass


@refused("`open` cannot be called so in a kernel")
def host_function():
    open("file")  # <-  # noqa: SIM115


@refused("`sqrt` cannot take these arguments")
def wrong_number_of_arguments():
    math.sqrt(1, 2)  # <-


@pytest.mark.parametrize(("function", "message"), CASES)
def test_is_refused_at_its_line_with_a_remedy(function, message):
    lines, first = inspect.getsourcelines(function)
    at = next(number for number, line in enumerate(lines) if "# <-" in line)
    with pytest.raises(hd.CompileError) as caught:
        launch(function)
    heading, excerpt, caret, remedy = str(caught.value).splitlines()
    assert heading.startswith(f"{__file__}:{first + at}:")
    assert message in heading
    assert excerpt.endswith(lines[at].rstrip())
    assert caret.endswith("^")
    assert remedy.startswith("note: ")
