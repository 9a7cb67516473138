"""What differs from ppc64le on big-endian POWER and on 32-bit PowerPC."""

import pytest

from litmus.floats import Format, as_stored
from litmus.unknown import Cause
from targets.arch.power import PPC32, PPC64

#: r3 points to the location, and r6 is the result.
FRAMES = {PPC64: "ld 3,0(3); {}; std 6,0(4); blr", PPC32: "lwz 3,0(3); {}; stw 6,0(4); blr"}
#: The location's words become 1, 2, 3 and 4.
FILL = "; ".join(f"li 5,{n + 1}; stw 5,{4 * n}(3)" for n in range(4))


@pytest.fixture
def alone(in_assembly):
    def explore(arch, code, features=("power8", "power10")):
        return in_assembly(arch, "-mcpu=pwr10", FRAMES[arch], ["li 6,0", f"{FILL}; {code}"], features)

    return explore


@pytest.mark.parametrize(
    ("arch", "code", "result"),
    [
        (PPC64, "lq 6,0(3)", 1 << 32 | 2),
        pytest.param(PPC64, ".p2align 3; .long 0x04000000, 0xe0c30000", 1 << 32 | 2, id="plq 6,0(3)"),
        (PPC64, "lqarx 6,0,3; li 7,9; stqcx. 6,0,3; bne .-12; lwz 6,12(3)", 9),
        (PPC64, "lxvd2x 0,0,3; mfvsrd 6,0", 1 << 32 | 2),
        (PPC64, "lxvw4x 0,0,3; mfvsrld 6,0", 3 << 32 | 4),
        (PPC64, "li 5,4; lvewx 0,3,5; mfvsrwz 6,32", 2),
        (PPC64, "li 5,4; sldi 5,5,56; lxvl 0,3,5; mfvsrd 6,0", 1 << 32),
        (PPC32, "li 5,-1; clrlwi 5,5,0; addic 5,5,1; li 6,0; addze 6,6", 1),
        (PPC32, "oris 5,5,0x8000; rlwinm. 5,5,0,0,0; mfcr 6; srwi 6,6,31", 1),
        (PPC32, "stwu 1,-16(1); stmw 30,8(1); lmw 30,8(3); add 6,30,31; lmw 30,8(1); addi 1,1,16", 7),
        (PPC32, "mflr 0; bl 1f; .long 8; 1: mflr 5; lwz 6,0(5); mtlr 0", 8),
        (
            PPC32,
            "mflr 0; bl _GLOBAL_OFFSET_TABLE_@local-4; mflr 5; mtlr 0; lwz 6,t_P0@got(5); lwz 6,4(6)",
            0x38C0_0000,
        ),
    ],
)
def test_results(alone, arch, code, result):
    found = alone(arch, code)
    assert (found.unknown, found.states) == (None, {(result,)})


@pytest.mark.parametrize(
    ("arch", "code", "cause"),
    [
        (PPC64, "lbarx 6,0,3", Cause.PROCESSOR),
        (PPC32, "lwsync; li 6,0", Cause.PROCESSOR),
        (PPC32, "ld 6,0(3)", Cause.UNSUPPORTED),
        pytest.param(PPC32, ".long 0x10c5222c", Cause.VECTOR, id="evmergehi is not vsldoi"),
    ],
)
def test_what_the_processor_may_lack_has_no_answer(alone, arch, code, cause):
    assert alone(arch, code, features=()).unknown.cause is cause


def test_a_negative_pair_of_doubles_is_read_from_a_signed_number():
    assert as_stored(-1 << 127 | 5, Format.PAIR, "big") == 5 << 64 | 1 << 63
