#include "cpu/stack_switch.h"

#include "support/assembly.h"

// clang-format off
#if defined(__x86_64__)

#define SUSPEND_CALLER \
  "push %rbp\n push %rbx\n push %r12\n push %r13\n push %r14\n push %r15\n" \
  "mov %rsp, (%rdi)\n"
#define RESUME(target) \
  "mov " target ", %rsp\n" \
  "pop %r15\n pop %r14\n pop %r13\n pop %r12\n pop %rbx\n pop %rbp\n" \
  "ret\n"
#define CALL_ON_NEW_STACK \
  ".cfi_undefined %rip\n" /* where a debugger's backtrace ends */ \
  "mov %rsi, %rsp\n and $-16, %rsp\n xor %ebp, %ebp\n" \
  "mov %rcx, %rdi\n call *%rdx\n"
#define FIRST_ARGUMENT "%rdi"
#define SECOND_ARGUMENT "%rsi"
#define RESULT "%rax"

#else

#define REGISTER_PAIRS(op) \
  op " x19, x20, [sp, #0]\n"   op " x21, x22, [sp, #16]\n"  op " x23, x24, [sp, #32]\n" \
  op " x25, x26, [sp, #48]\n"  op " x27, x28, [sp, #64]\n"  op " x29, x30, [sp, #80]\n" \
  op " d8, d9, [sp, #96]\n"    op " d10, d11, [sp, #112]\n" op " d12, d13, [sp, #128]\n" \
  op " d14, d15, [sp, #144]\n"
#define SUSPEND_CALLER "sub sp, sp, #160\n" REGISTER_PAIRS("stp") "mov x9, sp\n str x9, [x0]\n"
#define RESUME(target) "mov sp, " target "\n" REGISTER_PAIRS("ldp") "add sp, sp, #160\n ret\n"
#define CALL_ON_NEW_STACK \
  ".cfi_undefined x30\n" \
  "and sp, x1, #-16\n mov x29, #0\n" \
  "mov x0, x3\n blr x2\n"
#define FIRST_ARGUMENT "x0"
#define SECOND_ARGUMENT "x1"
#define RESULT "x0"

#endif

#define DEFINE(name, body) asm(ASM_HIDE(name) ASM_FUNCTION(name, ".cfi_startproc\n" body ".cfi_endproc\n"))

DEFINE(__heddle_switch_stack, SUSPEND_CALLER RESUME(SECOND_ARGUMENT));
DEFINE(__heddle_run_on_stack, SUSPEND_CALLER CALL_ON_NEW_STACK RESUME(RESULT));
DEFINE(__heddle_resume, RESUME(FIRST_ARGUMENT));
// clang-format on
