/* GCC's hooks, doing nothing. libc has Clang's. */
__asm__(".irp name, __fentry__, __return__\n"
        ".globl \\name; .type \\name, @function; \\name: ret\n"
        ".endr");
