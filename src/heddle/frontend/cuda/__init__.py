"""CUDA C++ to LLVM IR, by clang."""
