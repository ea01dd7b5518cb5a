"""Heddle against its peers: OpenCL runtimes on the CPU, and nvcc on a GPU. README.md has the method."""


class BenchmarkError(Exception):
    """A peer is missing, or a build, a run or a result went wrong."""
