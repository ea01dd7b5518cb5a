"""What the PTX must contain. Whether it runs is the business of the tests marked `gpu`."""

import re

import pytest


@pytest.fixture
def ptx(heddle, tmp_path):
    def compile(source, *flags):
        (tmp_path / "k.cu").write_text(source)
        return heddle("pipeline", "k.cu", "--stage", "ptx", *flags).stdout

    return compile


def test_a_float4_moves_in_one_access(ptx):
    text = ptx("__global__ void k(const float4* a, float4* b) { b[threadIdx.x] = a[threadIdx.x]; b[99] = {}; }")
    assert len(re.findall(r"ld\.global", text)) == 1
    assert len(re.findall(r"st\.global", text)) == 2


def test_math_that_has_no_instruction_is_linked_in(ptx):
    text = ptx(
        "#include <cmath>\n"
        "__global__ void k(float* f, double* d) {\n"
        "  *f = std::sin(*f) + __builtin_fmodf(f[1], f[2]) + __builtin_expf(f[3]) + expf(f[4]);\n"
        "  *d = __builtin_pow(*d, d[1]) + __builtin_ldexp(d[2], int(d[3]));\n"
        "}\n"
    )
    assert ".extern" not in text
    assert "ex2.approx" in text


@pytest.mark.parametrize(
    ("statement", "copies"), [("cvt.rni.f32.f32 %0, %1;", 5), ("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;", 1)]
)
def test_a_loop_with_inline_ptx_is_unrolled_unless_that_involves_other_lanes(ptx, statement, copies):
    text = ptx(f"""__global__ void k(float* x, int count) {{
        #pragma unroll 4
        for (int i = 0; i < count; ++i) asm("{statement}" : "=f"(x[i]) : "f"(x[i]));
    }}""")
    assert text.count(statement.split()[0]) == copies


@pytest.mark.parametrize(("marker", "stays_a_call"), [("", False), ("__noinline__", True)])
def test_a_long_function_is_inlined_so_that_its_callers_variables_stay_in_registers(ptx, marker, stays_a_call):
    text = ptx(f"""__device__ {marker} void mix(unsigned& x, unsigned& y) {{
        #pragma unroll
        for (int i = 0; i < 300; ++i) x = x * y + i, y = (y ^ x) >> 1;
    }}
    __global__ void k(unsigned* out) {{ unsigned x = out[0], y = out[1]; mix(x, y); mix(y, x); *out = x + y; }}""")
    assert ("call.uni" in text, ".local" in text) == (stays_a_call, stays_a_call)


def test_a_cast_to_int_is_one_instruction(ptx):
    text = ptx("__global__ void k(const float* f, int* i) { *i = int(*f); }")
    assert "cvt.rzi.s32.f32" in text
    assert "setp" not in text


@pytest.mark.parametrize("number", ["f * f", "float(i)"])
def test_only_a_floats_bits_are_cut_down_before_a_narrow_store(ptx, number):
    text = ptx(f"__global__ void k(short* s, float f, int i) {{ s[0] = __float_as_int({number}), s[9] = i * i; }}")
    assert re.findall(r"st\.global\.b16\s+\[.*\], (%r|__low)", text) == ["__low", "%r"]
    assert text.count("cvt.u16.u32") == 1


@pytest.mark.parametrize(
    ("flags", "present", "absent"),
    [
        ([], ["fma.rn.f32", "div.rn.f32", "sqrt.rn.f32"], [".ftz", ".loc"]),
        (["-fmad=false"], ["mul.rn.f32"], ["fma."]),
        (["--use_fast_math"], ["fma.rn.ftz.f32", "sqrt.approx.ftz.f32", "div.approx.ftz.f32"], ["div.rn"]),
        (["--use_fast_math", "-prec-div=true"], ["div.rn.ftz.f32"], ["div.approx"]),
        (["-prec-div=false"], ["div.full.f32"], ["div.approx"]),
        (["-lineinfo", "-arch=sm_90"], [".loc", ".target sm_90"], []),
    ],
)
def test_flags_choose_the_instructions(ptx, flags, present, absent):
    text = ptx(
        "__global__ void k(float* f) { f[0] = f[1] * f[2] + f[3]; f[4] = f[5] / f[6]; f[7] = sqrtf(f[8]); }", *flags
    )
    assert [word for word in present if word not in text] == []
    assert [word for word in absent if word in text] == []


def test_a_vector_stored_into_a_shared_array_of_its_elements_moves_whole(ptx):
    text = ptx("""__global__ void k(const int4* in, short* out) {
      __shared__ short tile[32][40];
      *(int4*)&tile[threadIdx.x / 4][threadIdx.x % 4 * 8] = in[threadIdx.x];
      __syncthreads();
      *out = tile[3][*out];
    }""")
    assert "st.shared.v" in text


def test_wmma_names_the_space_that_it_reads_where_that_is_known(ptx):
    text = ptx("""#include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(float** anywhere, int n) {
      __shared__ float tile[1024];
      fragment<accumulator, 16, 16, 16, float> sum;
      for (int i = 0; i < n; i++) {
        load_matrix_sync(sum, tile + i * 16, 64, mem_row_major);
        store_matrix_sync(anywhere[i], sum, 64, mem_col_major);
      }
    }""")
    assert {word for word in text.split() if word.startswith("wmma.")} == {
        "wmma.load.c.sync.aligned.row.m16n16k16.shared.f32",
        "wmma.store.d.sync.aligned.col.m16n16k16.f32",
    }


@pytest.mark.parametrize(
    ("qualifier", "pragma", "accesses"),
    [("__restrict__", "", "ls llllssss"), ("", "", "ls lslslsls"), ("__restrict__", "#pragma unroll 1", "ls")],
)
def test_a_grid_stride_loop_keeps_four_loads_in_flight(ptx, qualifier, pragma, accesses):
    text = ptx(
        f"__global__ void k(const float* {qualifier} x, float* out, int n) {{\n{pragma}\n"
        "  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = 2 * x[i];\n}"
    )
    runs = ("".join(re.findall(r"([ls])[dt]\.global", run)) for run in re.split(r"\$L__BB", text))
    assert sorted(filter(None, runs), key=len) == accesses.split()


def test_a_quote_in_a_files_name_is_spelled_by_its_number(heddle, tmp_path):
    (tmp_path / 'a"b.cu').write_text("__global__ void k(int* out) { *out = 1; }")
    heddle("cc", "-lineinfo", "-ptx", 'a"b.cu', "-o", "k.ptx")
    assert 'a\\042b.cu"' in (tmp_path / "k.ptx").read_text()
