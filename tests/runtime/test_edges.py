"""Calls at the edges of their arguments return what NVIDIA's runtime does. edges.out is CUDA 13.0's, on an H200."""

from pathlib import Path

RECORDED = Path(__file__).parent / "programs" / "edges.out"

# Here CUDA 13.0 gives other errors than the reference for CUDA 12, which Heddle follows.
AS_DOCUMENTED = {
    "cudaDeviceEnablePeerAccess(0, 0)": "ErrorInvalidDevice",
    "launch(1, 1, 0, not_a_kernel)": "ErrorInvalidDeviceFunction",
    "cudaFuncGetAttributes(&attributes, not_a_kernel)": "ErrorInvalidDeviceFunction",
    "cudaLaunchKernel((const void*)nothing, 1, 1025, nullptr, 0, stream)": "ErrorInvalidConfiguration",
}
BAD_SHAPES = "0, 1; 1, 0; 1, 1025; 1, {32, 33}; 1, {1, 1, 65}; {1, 65536}, 1; {1, 1, 65536}, 1; 1u << 31, 1"
AS_DOCUMENTED |= {f"launch({shape})": "ErrorInvalidConfiguration" for shape in BAD_SHAPES.split("; ")}


def test_results_are_nvidia_s(build, device):
    recorded = (line.rsplit(": ", 1) for line in RECORDED.read_text().splitlines())
    expected = [f"{call}: {AS_DOCUMENTED.get(call, result)}" for call, result in recorded]
    assert build("edges.cu", device).run().stdout.splitlines() == expected
