"""LLVM IR and inline PTX in, LLVM IR out. The only user of llvmlite."""
