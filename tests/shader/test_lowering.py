"""What the lowering decides and refuses, and that its SPIR-V is valid for any device."""

import json
import re
from pathlib import Path

import pytest
from support.programs import VULKAN_TOOLS, execute

from heddle import fatbin
from heddle.backend.shader import abi
from heddle.backend.shader.abi import Feature
from heddle.paths import RUNTIME

KERNELS = """
__global__ void flat(int* x) { if (threadIdx.x < *x) x[threadIdx.x]++; }
__global__ void staged(int* x, int n) { for (int i = 0; i < n; i++) { x[threadIdx.x]++; __syncthreads(); } }
__global__ void whole_block_leaves(int* x) { if (blockIdx.x > *x) return; __syncthreads(); x[1] = 1; }
__global__ void agreed(int* x) { while (__syncthreads_or(x[threadIdx.x]-- > 0)) {} }
__global__ void first_warp(int* x) { if (threadIdx.x < 32) x[threadIdx.x] = __shfl_xor_sync(~0u, x[0], 1); }
__global__ void some_leave(int* x) { if (threadIdx.x > *x) return; __syncthreads(); x[1] = 1; }
__global__ void spins(volatile int* x) { while (x[threadIdx.x]) {} }
__device__ int deep(int n) { return n < 2 ? n : deep(n - 1) * deep(n - 2); }
__global__ void recursive(int* x) { *x = deep(*x); }
__global__ void indirect(void (*f)()) { f(); }
__global__ void heap(void** x) { *x = malloc(8); }
__global__ void placed(unsigned* x) { asm("mov.u32 %0, %%smid;" : "=r"(*x)); }
__global__ void searches(int* f, int* x) { if (*f) return; if (x[threadIdx.x]) *f = 1; __syncthreads(); *x = 0; }
"""
FORMS = {
    "flat": "runs in lockstep",
    "staged": "runs in lockstep",
    "whole_block_leaves": "runs in lockstep",
    "agreed": "runs in lockstep",
    "first_warp": "runs in lockstep if subgroups are 32 wide, and otherwise in rounds",
    "some_leave": "runs in rounds, which is slow, since it has a barrier that some threads may not reach at k.cu:7",
    "spins": "runs in rounds, which is slow, since it has a loop that may wait for another thread at k.cu:8",
    "recursive": "cannot run: it has recursion at k.cu:9",
    "indirect": "cannot run: it has a virtual call or a call through a pointer at k.cu:11",
    "heap": "cannot run: it has the device's heap at k.cu:12",
    "placed": "cannot run: it has the register `%smid` at k.cu:13",
    "searches": "runs in rounds, which is slow, since it has a barrier that some threads may not reach at k.cu:14",
}


def test_explain_gives_each_kernels_form_or_refusal(heddle, tmp_path):
    (tmp_path / "k.cu").write_text(KERNELS)
    kernels = json.loads(heddle("explain", "k.cu", "--json", env={"HEDDLE_TARGETS": "vulkan"}).stdout)["kernels"]
    assert {kernel["name"].partition("(")[0]: kernel["shader"] for kernel in kernels} == FORMS


@pytest.mark.parametrize("name", ["values", "waiting"])
def test_spirv_is_valid_with_and_without_each_feature(heddle, tmp_path, name):
    source = Path(__file__).with_name("programs") / f"{name}.cu"
    heddle("cc", "-std=c++17", "-fatbin", source, "-o", "k.fatbin", env={"HEDDLE_TARGETS": "vulkan"})
    (image,) = fatbin.decode((tmp_path / "k.fatbin").read_bytes()).shaders
    choices = [0, ~Feature(0), *Feature, *(~feature for feature in Feature)]
    for code in {kernel.code(int(features)) for kernel in image.kernels for features in choices}:
        (tmp_path / "k.spv").write_bytes(code)
        execute([VULKAN_TOOLS / "bin" / "spirv-val", "--target-env", "vulkan1.3", tmp_path / "k.spv"])


def test_only_a_barrier_after_an_access_to_global_memory_orders_that(heddle, tmp_path):
    (tmp_path / "k.cu").write_text("""__global__ void k(int* x) {
      __shared__ int s[64];
      s[threadIdx.x] = x[threadIdx.x + 1]; __syncthreads();
      int y = s[63 - threadIdx.x]; __syncthreads();
      s[threadIdx.x] = y; __syncthreads();
      x[threadIdx.x] = s[y];
    }""")
    barriers = re.findall("group_barrier.*", heddle("pipeline", "k.cu", "--stage", "shader").stdout)
    assert ["shared_only" in barrier for barrier in barriers] == [False, True, True]


def test_python_and_the_runtime_agree_on_the_abi(tmp_path):
    facts = {f"HEDDLE_{each.name}": each.value for each in (*Feature, *abi.KernelFlags)}
    facts |= {f"HEDDLE_FAULT_{each.name}": each.value for each in abi.Fault}
    facts |= {f"HEDDLE_MESSAGE_{each.name}": each.value for each in abi.Message}
    facts |= {f"HEDDLE_{name.upper()}": index for index, name in enumerate(abi.CONSTANTS)}
    header = RUNTIME / "shader_abi.h"
    facts |= {
        f"HEDDLE_{name}": getattr(abi, name)
        for name in re.findall(r"HEDDLE_(\w+) =", header.read_text())
        if hasattr(abi, name)
    }
    for record in ("State", "Report", "Launch"):
        facts |= {f"offsetof(HeddleShader{record}, {name})": at for name, at in getattr(abi, record.upper()).items()}
    facts |= {"sizeof(HeddleShaderLaunch)": abi.LAUNCH_BYTES, "sizeof(HeddleShaderReport)": abi.REPORT_BYTES}
    lines = "".join(f"static_assert({fact} == {value});\n" for fact, value in facts.items())
    execute(["g++", "-fsyntax-only", "-include", "stddef.h", "-include", header, "-x", "c++", "-"], stdin=lines)
