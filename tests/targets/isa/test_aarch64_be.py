"""Big-endian AArch64: which bytes go to which register."""

import pytest

from targets.arch.aarch64 import AARCH64_BE
from targets.code.processor import Processor
from tests.targets.isa.threads import answered, explored

#: The array is at x4 and starts with the words 1, 2, 3 and 4. The result is in w0.
FRAME = (
    "ldr x4, [x0]; stp x1, x30, [sp, #-32]!; str x4, [sp, #16]; {}; ldp x1, x30, [sp], #32; str w0, [x1]; ret"
)
FILL = "; ".join(f"mov w0, #{n + 1}; str w0, [x4, #{4 * n}]" for n in range(4))
SWAP = "ldp x0, x1, [x4]; mov x2, #5; mov x3, #6"


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("ldp x0, x1, [x4]", 2),
        ("ldp w0, w1, [x4]", 1),
        ("ldpsw x1, x0, [x4]", 2),
        ("ldxp x0, x1, [x4]", 2),
        ("ldiapp x0, x1, [x4]", 2),
        ("ldr q0, [x4]; mov v1.16b, v0.16b; udot v1.4s, v0.16b, v0.16b; fmov w0, s1", 20),
        ("ldr q0, [x4]; fmov w0, s0", 4),
        ("ld1 {v0.4s}, [x4]; fmov w0, s0", 1),
        ("ld1 {v0.16b}, [x4]; rev16 v0.16b, v0.16b; umov w0, v0.b[10]", 3),
        ("ld1 {v0.2d}, [x4]; fmov w0, s0", 2),
        ("ld1 {v0.16b}, [x4]; fmov w0, s0; rev w0, w0", 1),
        (f"{SWAP}; stp x2, x3, [x4]; ldr w0, [x4, #4]", 5),
        (f"{SWAP}; 1: ldxp x0, x1, [x4]; stxp w5, x2, x3, [x4]; cbnz w5, 1b; ldr w0, [x4, #4]", 5),
        (f"{SWAP}; casp x0, x1, x2, x3, [x4]; ldr w1, [x4, #4]; add w0, w0, w1, lsl #4", 0x52),
        (f"{SWAP}; swpp x2, x3, [x4]; ldr w1, [x4, #4]; add w0, w2, w1, lsl #4", 0x52),
        (
            f"{SWAP}; bl __aarch64_cas16_acq; ldr x4, [sp, #16]; ldr w1, [x4, #4]; add w0, w0, w1, lsl #4",
            0x52,
        ),
    ],
)
def test_registers_and_lanes_take_the_bytes_that_the_manual_gives_them(need, code, result):
    """LSE and LSE2 are not promised to the helper, which so takes both of its ways."""
    processor = Processor.having(()) if "bl " in code else None
    command = f"{need('clang-19')} -march=armv9.4-a+lse128+rcpc3"
    found = explored(AARCH64_BE, command, FRAME, (f"{FILL}; {code}", "mov w0, #0"), processor)
    assert answered(found) == {(result, 0)}
