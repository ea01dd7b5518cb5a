"""Source languages to LLVM IR."""
