"""LLVM IR to PTX."""
