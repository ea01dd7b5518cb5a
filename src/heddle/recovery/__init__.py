"""Finds the matrix product that a tensor-core kernel computes, and proves it. docs/recovery.md gives the argument."""
