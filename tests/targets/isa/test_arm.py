"""What Arm's instructions order, and how its code is read."""

import pytest

from litmus.unknown import Cause
from targets.arch.arm import ARM, ARMEB
from targets.code.assembly import parse_assembly
from targets.code.processor import Processor
from targets.isa.base import Command
from tests.targets.isa import threads

V7, V8 = (), ("v8", "lpae")
#: Each thread has the address of ``a`` in r0, 0 in r2 and 1 in r3. Its result is what it leaves in r2.
FRAME = (
    "push {{r1, r4, r5, lr}}; ldr r0, [r0]; movs r2, #0; movs r3, #1; {}; "
    "pop {{r1}}; str r2, [r1]; pop {{r4, r5, pc}}"
)
WRITER = "str r3, [r0]; {}; str r3, [r0, #4]"
READER = "ldr r2, [r0, #4]; {}; ldr r3, [r0]; orr r2, r3, r2, lsl #4"
STALE = (0, 0x10)


@pytest.fixture
def explored(need):
    def explore(features, *codes, flags="-march=armv8-a -mthumb", arch=ARM):
        return threads.explored(
            arch, f"{need('clang-19')} -w {flags}", FRAME, codes, Processor.having(features)
        )

    return explore


@pytest.mark.parametrize("features", [V7, V8], ids=["v7", "v8"])
@pytest.mark.parametrize(
    ("between_writes", "between_reads", "ordered"),
    [
        ("dmb ishst", "dsb sy", True),
        ("dmb nsh", "dmb ish", False),
        ("dmb ish", "dmb ishst", False),
        pytest.param("mcr p15, 0, r0, c7, c10, 5", "dmb ishld", True, id="Armv6's barrier"),
        pytest.param("dmb ish", "eor r4, r2, r2; add r0, r4", True, id="a dependency that folds"),
        pytest.param("dmb ish", "cmp r2, #0; beq 1f; 1: isb", True, id="a branch and isb"),
        pytest.param("dmb ish", "cmp r2, #0; it ne; movne r0, r0", False, id="a conditional move"),
        pytest.param("cmp r3, #1; it ne; dmbne ish", "dmb ish", False, id="a barrier that is skipped"),
    ],
)
def test_what_orders_a_message(explored, features, between_writes, between_reads, ordered):
    found = explored(features, WRITER.format(between_writes), READER.format(between_reads))
    assert found.unknown is None
    assert (STALE not in found.states) == ordered


@pytest.mark.parametrize(("features", "early"), [(V7, True), (V8, False)])
def test_only_armv7_shows_a_write_to_one_thread_early(features, early):
    test = parse_assembly(
        """ARM WRC
        { 0:R0=x; 0:R1=1; 1:R0=x; 1:R2=y; 2:R0=x; 2:R2=y; }
         P0          | P1          | P2             ;
         STR R1,[R0] | LDR R1,[R0] | LDR R1,[R2]    ;
                     | STR R1,[R2] | EOR R3,R1,R1   ;
                     |             | LDR R3,[R3,R0] ;
        exists (2:R1=1 /\\ 2:R3=0)"""
    )
    model = ARM.isa.model(promises=features.__contains__)
    assert ((1, 0) in test.program.outcomes(model).states) == early


@pytest.mark.parametrize(("load", "passes"), [("lda r2, [r0]", False), ("ldr r2, [r0]; dmb ish", True)])
def test_armv7s_load_may_pass_armv8s_store(explored, load, passes):
    first, second = f"stl r3, [r0]; adds r0, #4; {load}", "str r3, [r0, #4]; dmb ish; ldr r2, [r0]"
    assert ((0, 0) in explored(V8, first, second).states) == passes
    assert explored(V7, first, second).unknown.cause is Cause.PROCESSOR


@pytest.mark.parametrize(
    ("features", "load", "tears"),
    [
        (V7, "ldrd r4, r5, [r0]", True),
        (("lpae",), "ldrd r4, r5, [r0]", False),
        (V7, "ldrexd r4, r5, [r0]", False),
        (V8, "ldm r0, {r4, r5}", True),
        (V8, "vldr d0, [r0]; vmov r4, r5, d0", True),
    ],
)
def test_which_pairs_are_single_copy_atomic(explored, features, load, tears):
    writer = "1: ldrexd r4, r5, [r0]; strexd r2, r3, r3, [r0]; cmp r2, #0; bne 1b"
    found = explored(features, writer, f"{load}; eor r2, r4, r5")
    assert (found.unknown, (0, 1) in found.states) == (None, tears)


@pytest.mark.parametrize(
    ("use", "cycle"),
    [
        ("it ne; movne r3, #1; str r3, [r0]", False),
        ("it ne; strne r3, [r0]", False),
        ("it ne; movne r4, #1; str r3, [r0]", True),
    ],
)
def test_a_condition_orders_only_what_uses_its_instruction(explored, use, cycle):
    found = explored(V7, "ldr r2, [r0]; str r2, [r0, #4]", f"ldr r2, [r0, #4]; cmp r2, #0; {use}")
    assert ((1, 1) in found.states) == cycle


TABLE = "2: .byte (3f - 2b) / 2, (4f - 2b) / 2; 3: movs r2, #5; b 5f; 4: movs r2, #7; 5:"


@pytest.mark.parametrize(
    ("mode", "code"),
    [
        ("thumb", f"tbb [pc, r2]; {TABLE}"),
        ("thumb", f"mov r0, r2; bl __gnu_thumb1_case_uqi; {TABLE}"),
        ("thumb", "cmp r2, #0; itte eq; moveq r2, #4; addeq r2, #1; movne r2, #7"),
        ("thumb", "cbz r2, 3f; bl 4f; 3: movs r2, #5; b 5f; 4: movs r2, #7; 5:"),
        ("arm", "ldr pc, [pc, r2, lsl #2]; nop; .word 3f, 4f; 3: mov r2, #5; b 5f; 4: mov r2, #7; 5:"),
        ("arm", "adr r4, 3f; mov lr, pc; bx r4; b 4f; 3: add r2, r2, r2; add r2, r2, #5; bx lr; 4:"),
    ],
)
@pytest.mark.parametrize("arch", [ARM, ARMEB], ids=str)
def test_tables_blocks_and_old_calls_go_both_ways(explored, arch, mode, code):
    found = explored(V7, "str r3, [r0]", f"ldr r2, [r0]; {code}", flags=f"-march=armv7-a -m{mode}", arch=arch)
    assert (found.unknown, found.states) == (None, {(0, 5), (0, 7)})


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("movs r2, #6; cmp r3, #0; csneg r2, r3, r2, eq", -6),
        ("lsrl r2, r3, #4", 1 << 28),
        ("mov r4, #-30; lsll r2, r3, r4", 4),
    ],
)
def test_armv8_1_m_is_not_taken_for_orrs(explored, code, result):
    found = explored(V8, code, "nop", flags="-mcpu=cortex-m55")
    assert (found.unknown, found.states) == (None, {(result, 0)})


def test_the_kernels_compare_exchange_orders_a_message(explored):
    writer = "str r3, [r0]; add r2, r0, #4; mov r0, #0; mov r1, #1; ldr r4, =0xffff0fc0; blx r4; mov r2, r0"
    found = explored(V7, writer, READER.format("dmb ish"), flags="-march=armv7-a")
    assert (found.unknown, found.states) == (None, {(0, 0), (0, 1), (0, 0x11)})


@pytest.mark.parametrize(("barrier", "states"), [("DMB ST", 3), ("DMB ISHST", 4)])
def test_herd7s_files_get_its_answers(barrier, states):
    test = parse_assembly(
        f"""ARM t
        {{ %x0=x; %y0=y; 1:R2=y; 1:R3=x; }}
         P0           | P1             ;
         MOV R0,#1    | LDR R0,R2      ;
         STR R0,[%x0] | XOR R1,R0,R0   ;
         {barrier}    | LDR R1,[R1,R3] ;
         STR R0,[%y0] |                ;
        exists (1:R0=1 /\\ 1:R1=0)"""
    )
    assert len(test.program.outcomes().states) == states


@pytest.mark.parametrize(
    ("version", "profile", "lpae"),
    [("7", "'A'", True), ("7", "65", True), ("7", "82", False), ("8", "'M'", False), ("8", "77", False)],
)
def test_lpae_is_told_from_the_macros_of_clang_and_of_gcc(version, profile, lpae):
    macros = {"__ARM_ARCH": version, "__ARM_ARCH_PROFILE": profile, "__ARM_FEATURE_IDIV": "1"}
    assert ARM.isa.promises(Command(("cc",), macros, set(), lambda _: True), "lpae") is lpae
