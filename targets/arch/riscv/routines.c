/* What -msave-restore calls to save ra and the first n of s0 to s11, from the top of a new frame downwards. */

#if __riscv_xlen == 64
#define WORD "8"
#define SUFFIX "d"
#else
#define WORD "4"
#define SUFFIX "w"
#endif

__asm__(".pushsection .text\n"
        ".macro each operation, n\n"
        "    \\operation ra, (FRAME - " WORD ")(sp)\n"
        "    .irp at, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n"
        "        .if \\at < \\n\n"
        "            \\operation s\\at, (FRAME - (\\at + 2) * " WORD ")(sp)\n"
        "        .endif\n"
        "    .endr\n"
        ".endm\n"
        ".irp count, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12\n"
        "    .set FRAME, ((\\count + 1) * " WORD " + 15) & -16\n"
        "    .globl __riscv_save_\\count, __riscv_restore_\\count\n"
        "    __riscv_save_\\count: addi sp, sp, -FRAME; each s" SUFFIX ", \\count; jr t0\n"
        "    __riscv_restore_\\count: each l" SUFFIX ", \\count; addi sp, sp, FRAME; ret\n"
        ".endr\n"
        ".popsection");
