"""CUDA C++ to LLVM IR, through clang."""
