"""What the CPU back end chooses to do, as `heddle explain` and `heddle pipeline` show it."""

import json
import re

import pytest

NEAR_PREFETCH, FAR_PREFETCH = (rf"call .*llvm\.prefetch.*, i32 {locality}, i32 1\)" for locality in (3, 2))

ACCESSES = """
struct Point { float x, y, z; };
__global__ void regular(const float* a, const Point* p, float* out, int n) {
  __shared__ float tile[16][17];
  int i = blockIdx.x * blockDim.x + threadIdx.x, own[8];
  tile[threadIdx.x / 16][threadIdx.x % 16] = a[n - i] + a[2 * i] + a[threadIdx.x / 4] + a[threadIdx.x ^ 1];
  for (int k = 0; k < n; ++k) own[k & 7] = k + i;
  __syncthreads();
  for (size_t j = i; j < n; j += gridDim.x * blockDim.x) out[j] = p[j].x + p[j].z + own[n & 7] + tile[0][n];
}
__global__ void irregular(const float* a, const int* index, float* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float picked = a[index[i]];
  out[i * n] = picked;
}
"""

LOOPS = """
__global__ void lock(int* m, int* x) { while (atomicCAS(m, 0, 1)) {} ++*x; atomicExch(m, 0); }
__global__ void flag(volatile int* f) { while (!*f) {} f[1] = 1; }
__global__ void lane_flags(volatile int* f) { while (!f[threadIdx.x]) {} f[threadIdx.x + 1] = 1; }
__global__ void polled(int* f) { while (atomicAdd(f, 0) < 3) {} atomicAdd(f, 1); }
__device__ void relay(int* f) { while (!atomicAdd(f, 0)) {} atomicAdd(f + 1, 1); }
__global__ void first_relays(int* f) { if (threadIdx.x == 0) relay(f); }
__global__ void any_one_relays(int* f, int n) { if (blockIdx.x * blockDim.x + threadIdx.x != n) return; relay(f); }
__global__ void corner_relays(int* f) { if (threadIdx.x == 0 && threadIdx.y == 0) relay(f); }
__global__ void two_relay(int* f) { if (threadIdx.x % 16 == 0) relay(f); }
__global__ void column_relays(int* f) { if (threadIdx.x == 0) relay(f + threadIdx.y); }
__global__ void others_relay(int* f) { if (threadIdx.x != 0) relay(f); }
__global__ void chosen_relay(int* f) { if (threadIdx.x == f[threadIdx.x]) relay(f); }
__global__ void one_by_one_relay(int* f) {
  for (int i = 0; f[i + 2]; ++i) if (threadIdx.x == f[i + 2]) { relay(f + i); break; }
}
__global__ void first_waits_for_rest(int* f) { if (threadIdx.x == 0) relay(f); atomicAdd(f, 1); }
__global__ void lock_with_flag(int* m, int* x) {
  for (bool done = false; !done;) if (!atomicExch(m, 1)) { ++*x; done = true; atomicExch(m, 0); }
}
__global__ void waits_in_turn(int* turn) { while (atomicCAS(turn, threadIdx.x, threadIdx.x + 1) != threadIdx.x) {} }
__global__ void gives_up(int* m, int* x) {
  for (int i = 0; i < 1000000; ++i) if (!atomicCAS(m, 0, 1)) { ++*x; atomicExch(m, 0); break; }
}
__global__ void any_slot(int* m, int* x) {
  int s = 0;
  while (atomicCAS(m + s, 0, 1)) s = (s + 1) % 8;
  ++x[s];
  atomicExch(m + s, 0);
}
__global__ void semaphore(int* s, int* x) { while (atomicSub(s, 1) <= 0) atomicAdd(s, 1); ++*x; atomicAdd(s, 1); }
__global__ void fenced(int* f) { while (!f[threadIdx.x]) __threadfence(); f[threadIdx.x + 1] = 1; }
__global__ void twin_syncs(int* x, int n) {
  if (threadIdx.x >= n) { __syncwarp(); return; }
  x[threadIdx.x] = 1;
  __syncwarp();
  x[0] = x[1];
}
__global__ void by_warp(int* x) {
  int t = blockIdx.x * blockDim.x + threadIdx.x;
  if (x[t / 32]) x[t] = __shfl_xor_sync(~0u, t, 1); else x[t + 1] = __shfl_xor_sync(~0u, x[t], 2);
}
__global__ void part_of_block() { asm volatile("bar.sync 1, 64;"); }
__global__ void retry(int* p, int v) {
  int old = *p, assumed;
  do { assumed = old; old = atomicCAS(p, assumed, assumed * v); } while (old != assumed);
}
__global__ void tickets(int* next, int* out, int n) { for (int i; (i = atomicAdd(next, 1)) < n;) out[i] = i; }
__global__ void probe(int* table, int key) {
  for (int slot = key % 1000; atomicCAS(table + slot, 0, key); slot = (slot + 1) % 1000) {}
}
__global__ void counted(volatile int* v, int n) { for (int i = 0; i < n; ++i) if (*v) v[1] = i; }
"""


@pytest.fixture
def explain(heddle, tmp_path):
    def run(source):
        (tmp_path / "k.cu").write_text(source)
        kernels = json.loads(heddle("explain", "k.cu", "--json").stdout)["kernels"]
        return {re.search(r"\w+(?=\()", kernel["name"])[0]: kernel for kernel in kernels}

    return run


@pytest.fixture
def lower(heddle, tmp_path):
    def run(body, level="x86-64-v3"):
        (tmp_path / "k.cu").write_text(f"""__global__ void k(const float* in, float* out, int n) {{
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          {body}
        }}""")
        return heddle("pipeline", "k.cu", "--stage", "cpu", env={"HEDDLE_CPU": level}).stdout

    return run


def test_only_irregular_accesses_are_slow_and_each_has_its_line_and_cause(explain):
    kernels = explain(ACCESSES)
    assert kernels["regular"]["slow_accesses"] == []
    gather, scatter = kernels["irregular"]["slow_accesses"]
    assert (gather["kind"], gather["line"], scatter["kind"], scatter["line"]) == ("gather", 13, "scatter", 14)
    assert "depends on data" in gather["cause"]
    assert "not known when compiling" in scatter["cause"]


@pytest.mark.parametrize("index", ["int", "unsigned", "size_t"])
def test_reading_from_the_last_element_down_takes_no_gather(explain, index):
    source = f"""__global__ void k(const float* in, float* out, {index} n) {{
      {index} i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) out[i] = in[n - 1 - i];
    }}"""
    assert explain(source)["k"]["slow_accesses"] == []


@pytest.mark.parametrize("level", ["x86-64-v3", "x86-64-v4"])
@pytest.mark.parametrize(("element", "lines"), [("in[i]", 2), ("in[n - 1 - i]", 2), ("in[7 * i]", 14)])
def test_a_stream_is_prefetched_where_it_is_masked_or_gathered(lower, level, element, lines):
    assert len(re.findall(NEAR_PREFETCH, lower(f"if (i < n) out[i] = {element};", level))) == lines


STRIDE = "for (; i < n; i += gridDim.x * blockDim.x)"


@pytest.mark.parametrize(
    ("body", "lines"),
    [
        ("out[i] = in[i];", 4),
        ("out[i] += 1;", 2),
        ("out[threadIdx.x] = in[i];", 2),
        ("for (int k = threadIdx.x; k < n; k += blockDim.x) out[blockIdx.x * n + k] *= in[k];", 2),
        (f"{STRIDE} out[i] = in[i];", 4),
    ],
)
def test_what_blocks_sweep_through_is_prefetched_far_ahead(lower, body, lines):
    assert len(re.findall(FAR_PREFETCH, lower(body))) == lines


@pytest.mark.parametrize(
    ("body", "may_bypass"),
    [
        ("out[i] = in[i];", True),
        (f"{STRIDE} out[i] = in[i];", True),
        ("out[i] += in[i];", False),
        ("out[i] = in[i]; out[i + n] = 1;", True),
        ("out[i] = 0; if (in[i] > 1) out[i] = in[i];", False),
        ("out[i] = 0; for (int k = 0; k < n; k++) out[i] += in[i + k];", False),
        ("out[i] = 1; out[i] += in[i];", False),
        ("out[i] = (*(const float**)in)[i];", False),
        ("out[2 * i] = in[i];", False),
        ("((char*)out)[i] = in[i];", False),
        ("out[i] = in[i]; __threadfence();", False),
        ("out[i] = in[i]; atomicAdd((int*)in, 1);", False),
        ("out[i] = 1; *(volatile float*)in = 1;", False),
    ],
)
def test_only_whole_lines_that_nobody_waits_for_may_bypass_the_caches(lower, body, may_bypass):
    assert ("!nontemporal" in lower(body)) == may_bypass


def test_two_neighbouring_floats_are_added_to_with_one_swap(lower):
    code = lower("float* p = out + int(in[i]); atomicAdd(p, 1); atomicAdd(p + 1, 2);")
    assert len(re.findall(r"cmpxchg ptr \S+, i64", code)) == 1


@pytest.mark.parametrize(("level", "gathers"), [("x86-64-v4", 0), ("sapphirerapids", 3)])
def test_three_doubles_are_gathered_only_where_gathers_are_fast(lower, level, gathers):
    code = lower("double3 p = ((const double3*)in)[((int*)out)[i]]; out[i] = p.x * p.y + p.z;", level)
    assert len(re.findall(r"call .*llvm\.masked\.gather\.v32f64", code)) == gathers


def test_a_full_gang_reads_global_memory_without_a_mask_even_with_mask_registers(heddle, tmp_path):
    (tmp_path / "k.cu").write_text("""__global__ void k(const float* in, float* out, int n) {
      if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x];
    }""")
    code = heddle("pipeline", "k.cu", "--stage", "cpu", env={"HEDDLE_CPU": "x86-64-v4"}).stdout
    assert code.count("= load <16 x float>") == 2


@pytest.mark.parametrize("index", ["int", "unsigned", "long", "size_t"])
def test_an_index_that_is_taken_apart_is_gathered_only_where_a_gang_spans_rows(explain, index):
    kernels = explain(f"""using T = {index};
    __global__ void bias(const float* in, float* out, T n, T width) {{
      for (T i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] += in[i % width];
    }}
    __global__ void embed(const float* table, const int* ids, float* out) {{
      T i = blockIdx.x * blockDim.x + threadIdx.x;
      out[i] = table[ids[i / 768] * 768 + i % 768];
    }}
    __global__ void pad(const float* in, float* out, T h, T w) {{
      T i = blockIdx.x * blockDim.x + threadIdx.x, plane = i / (h * w), rest = i - plane * h * w;
      out[(plane * (h + 2) + rest / w) * (w + 2) + rest % w] = in[i];
    }}""")
    assert len(kernels) == 3
    for kernel in kernels.values():
        causes = [access["cause"] for access in kernel["slow_accesses"] if access["kind"] in ("gather", "scatter")]
        assert {"different quotients" in cause for cause in causes} == {True}


def test_a_gather_by_data_is_not_blamed_on_a_division_before_it(explain):
    [kernel] = explain("""__global__ void k(const float* in, const int* index, float* out, int n) {
      float x = in[threadIdx.x % n];
      out[threadIdx.x] = x + in[index[threadIdx.x]];
    }""").values()
    by_data, by_division = kernel["slow_accesses"]
    assert (by_data["line"], by_division["line"]) == (3, 2)
    assert "depends on data" in by_data["cause"]


def test_a_loop_that_divides_its_index_still_leaves_its_last_lanes_to_scalar_code(explain):
    [kernel] = explain("""__global__ void k(const float* in, const int* lengths, float* out, int n) {
      float sum = 0;
      for (int k = 0; k < lengths[threadIdx.x]; k++) sum += in[(threadIdx.x + k) % n];
      out[threadIdx.x] = sum;
    }""").values()
    causes = {access["kind"]: access["cause"] for access in kernel["slow_accesses"]}
    assert causes.keys() == {"gather", "loop lane by lane"}
    assert "different quotients" in causes["gather"]


@pytest.mark.parametrize(
    ("inside", "around", "engine"), [("__syncthreads();", "", "fiber"), ("", "__syncthreads();", "vector")]
)
def test_only_a_meeting_inside_a_loop_with_two_entries_needs_fibers(explain, inside, around, engine):
    source = f"""__global__ void k(int* x, int n) {{
      for (int outer = 0; outer < n; outer++) {{
        int k = 0;
        if (x[threadIdx.x] & 1) goto middle;
      top:
        x[threadIdx.x] = x[threadIdx.x] * 3 + k;
      middle:
        x[threadIdx.x + n] += k; {inside}
        if (++k < n) goto top;
        {around}
      }}
    }}"""
    assert explain(source)["k"]["engine"] == engine


def test_a_clamped_column_is_tested_in_every_row_of_a_tile(explain):
    source = """__global__ void k(const char* in, char* out, int w) {
      int x = threadIdx.x, y = threadIdx.y;
      out[y * w + x] = in[y * w + max(x - 1, 0)];
    }
    void f(char* p) { k<<<1, dim3(16, 16)>>>(p, p, 16); }"""
    [access] = explain(source)["k"]["slow_accesses"]
    assert "tested for being contiguous" in access["cause"]


def test_a_loop_that_waits_for_its_own_loads_stays_in_vectors_and_a_walk_along_a_row_does_not(explain):
    kernels = explain("""
    __global__ void chase(const int* next, int* out, int n) {
      int at = out[threadIdx.x];
      for (int k = 0; k < n; ++k) at = next[at ^ k];
      out[threadIdx.x] = at;
    }
    __global__ void walk(const int* ends, const int* in, int* out) {
      int sum = 0;
      for (int k = ends[threadIdx.x]; k < ends[threadIdx.x + 1]; ++k) sum += in[in[k]];
      out[threadIdx.x] = sum;
    }""")
    assert [access["kind"] for access in kernels["chase"]["slow_accesses"]] == ["gather"]
    assert [access["kind"] for access in kernels["walk"]["slow_accesses"]] == ["loop lane by lane"]


def test_the_fields_of_a_record_found_by_data_take_no_gather(heddle, tmp_path):
    (tmp_path / "k.cu").write_text("""struct Point { float x, y, z, mass; };
    __global__ void k(const Point* points, const int* index, float* out) {
      const Point& point = points[index[threadIdx.x]];
      out[threadIdx.x] = point.x * point.y + point.z * point.mass;
    }""")
    code = heddle("pipeline", "k.cu", "--stage", "cpu").stdout
    assert "masked.gather" not in code
    assert code.count("load <4 x float>") == 32


def test_a_struct_parameter_is_not_copied_where_a_read_may_be_of_other_memory(explain):
    source = """struct Given { float table[64]; const float* other; };
    __global__ void k(Given in, float* out, int i) { out[threadIdx.x] = *(i < 0 ? in.other : in.table + i); }"""
    assert explain(source)["k"]["slow_accesses"] == []


def test_fibers_run_only_what_lockstep_cannot(explain):
    on_fibers = {name for name, kernel in explain(LOOPS).items() if kernel["engine"] == "fiber"}
    assert on_fibers == {
        *("lock", "lane_flags", "polled", "lock_with_flag", "gives_up", "any_slot", "semaphore"),
        *("two_relay", "column_relays", "others_relay", "chosen_relay", "one_by_one_relay", "first_waits_for_rest"),
        *("fenced", "twin_syncs", "part_of_block"),
    }


@pytest.mark.parametrize(
    ("launch", "gangs"),
    [
        ("k<<<1, dim3(16, 16)>>>(p);", "16x2"),
        ("dim3 b; b.x = 8; b.y = 64 / b.x; k<<<1, b>>>(p);", "8x4"),
        ("k<<<1, n>>>(p);", "32x1"),
        ("k<<<1, dim3(32, 8)>>>(p); k<<<1, dim3(8, 8)>>>(p);", "32x1 or 8x4"),
        ("k<<<1, dim3(n, n)>>>(p);", "32x1 or 16x2 or 8x4"),
    ],
)
def test_versions_follow_the_launches_in_the_file(explain, launch, gangs):
    source = f"__global__ void k(int* p) {{ p[threadIdx.y] = 1; }}\nvoid f(int* p, int n) {{ {launch} }}"
    assert explain(source)["k"]["reason"].endswith(f"gangs of {gangs}")


@pytest.mark.parametrize(
    ("body", "env", "message"),
    [
        ("*p = missing(1);", {}, "`missing(int)` is used here but not defined"),
        ("while (atomicCAS(p, 0, 1)) {} *p = 0;", {"HEDDLE_ENGINE": "vector"}, "cannot run a loop that may wait"),
        ("*p = __nvvm_read_ptx_sreg_pm0();", {}, "`%pm0` is not supported on the CPU"),
        ("__shared__ int big[13000]; *p = big[*p]; big[p[1]] = 1;", {}, "52000 bytes of shared memory"),
    ],
)
def test_what_cannot_run_is_named_with_its_line(heddle, tmp_path, body, env, message):
    (tmp_path / "k.cu").write_text(f"__device__ int missing(int);\n__global__ void k(int* p) {{ {body} }}\n")
    result = heddle("cc", "-c", "k.cu", env=env, check=False)
    assert result.returncode == 1
    assert "k.cu:2" in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "k.o").exists()
