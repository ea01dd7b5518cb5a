"""Makes thread code tell the runtime's checker what it does. `native/runtime/check_abi.h` says what each call means."""
