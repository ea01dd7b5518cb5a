// What differs between ELF and Mach-O in hand-written assembly.
#pragma once

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "Heddle's runtime supports x86-64 and AArch64"
#endif

// clang-format off
#ifdef __APPLE__
#define ASM_SYMBOL(name) "_" #name
#define ASM_HIDE(name) ".private_extern _" #name "\n"
#define ASM_DEFINE(name, body) ".text\n.p2align 4\n_" #name ":\n" body
#define ASM_WEAK(name) ".globl _" #name "\n.weak_definition _" #name "\n"
#else
#define ASM_SYMBOL(name) #name
#define ASM_HIDE(name) ".hidden " #name "\n"
#define ASM_DEFINE(name, body) \
  ".pushsection .text\n.p2align 4\n.type " #name ", %function\n" #name ":\n" \
  body ".size " #name ", . - " #name "\n.popsection\n"
#define ASM_WEAK(name) ".weak " #name "\n"
#endif
#define ASM_GLOBAL(name) ".globl " ASM_SYMBOL(name) "\n"
#define ASM_FUNCTION(name, body) ASM_GLOBAL(name) ASM_DEFINE(name, body)
// clang-format on
