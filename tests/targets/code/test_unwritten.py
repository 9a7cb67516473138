"""What nothing wrote holds any value: code that uses it has no answer, and code that only carries it has."""

import operator
import random
import subprocess

import pytest

from litmus.emit import emit
from litmus.oracle.guards import ALWAYS
from litmus.oracle.values import _FOLD, Op, wrapped
from litmus.syntax import parse_test
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.unwritten import UNWRITTEN, Unwritten
from targets.isa.word import Word

#: Each leaves x's address in a register that calls preserve, and stores one register there at the end.
FRAMES = {
    "x86_64": ".intel_syntax noprefix; push rbx; mov rbx, [rdi]; {}; mov [rbx], eax; pop rbx; ret",
    "aarch64": "stp x19, x30, [sp, #-16]!; ldr x19, [x0]; {}; str w9, [x19]; ldp x19, x30, [sp], #16; ret",
    "powerpc64le": "std 30, -64(1); ld 30, 0(3); {}; stw 9, 0(30); ld 30, -64(1); blr",
    "riscv64": "sd s1, -64(sp); ld s1, (a0); {}; sw t1, (s1); ld s1, -64(sp); ret",
}
CARRIED = [
    ("x86_64", "xor eax, eax; inc eax"),
    ("x86_64", "stc; sbb eax, eax; neg eax"),
    ("x86_64", "or eax, -1; neg eax"),
    ("x86_64", "cmp ecx, ecx; sete al; movzx eax, al"),
    ("x86_64", "mov eax, 1; test eax, eax; cmove eax, ecx"),
    ("x86_64", "and dword ptr [rsp-8], -2; or dword ptr [rsp-8], 1; mov eax, [rsp-8]; and eax, 1"),
    ("x86_64", "mov ecx, 1 << 30; imul ecx, ecx; seto al; and eax, 1"),
    ("x86_64", "pcmpeqd xmm0, xmm0; movd eax, xmm0; neg eax"),
    ("x86_64", "mov ecx, 2; bsf eax, ecx"),
    ("aarch64", "mov w2, #1; bfi w9, w2, #0, #8; and w9, w9, #255"),
    ("aarch64", "mov w2, #1; eor w3, w9, w2; and w3, w3, #15; eor w9, w9, w3; and w9, w9, #15"),
    ("aarch64", "ldr x2, [x19]; ldr x3, [x19]; cmp x2, x3; cset w9, eq"),
    ("aarch64", "lsl w9, w9, #8; add w9, w9, #1; uxtb w9, w9"),
    ("powerpc64le", "creqv 20, 20, 20; li 9, 1; bc 12, 20, 1f; li 9, 2; 1:"),
    ("powerpc64le", "li 5, 0; addic 5, 5, 0; subfe 9, 9, 9; neg 9, 9"),
    ("powerpc64le", "orc 9, 9, 9; neg 9, 9"),
    ("riscv64", "addi t1, zero, 1; sd s5, -8(sp); ld s5, -8(sp)"),
]
USED = [
    ("x86_64", "nop"),
    ("x86_64", "mov al, 1"),
    ("x86_64", "mov eax, [rsp-8]"),
    ("x86_64", "cmp ecx, 7; setne al; movzx eax, al"),
    ("x86_64", "mov eax, 1; cmp ecx, 7; jne 1f; ud2; 1:"),
    ("x86_64", "mov ecx, 3; test ecx, ecx; imul ecx, ecx; setne al; movzx eax, al"),
    ("x86_64", "mov ecx, 1; shl ecx, 2; setno al; movzx eax, al"),
    ("x86_64", "mov ecx, 1; mov rdi, rbx; xor esi, esi; xor edx, edx; call memset; mov eax, ecx"),
    ("aarch64", "cset w9, ne"),
    ("aarch64", "ldr w9, [x19, #4]; cmp w9, #7; cset w9, ne"),
    ("aarch64", "mov w9, #1; and x2, x2, #2; ldrb w3, [x19, x2]"),
    ("aarch64", "mov w9, #1; mov w0, #0; mov x1, x19; bl __aarch64_swp4_relax"),
    ("powerpc64le", "li 5, 1; divw 9, 5, 5; srdi 9, 9, 32"),
    ("riscv64", "li t1, 1; li t2, 7; bne t3, t2, 1f; li t1, 2; 1:"),
]


def explored(need, tmp_path, target, text, *threads):
    lines = [f".globl t_P{n}\nt_P{n}:\n" + code.replace("; ", "\n") + "\n" for n, code in enumerate(threads)]
    (tmp_path / "t.s").write_text("".join(lines))
    subprocess.run([need("clang-16"), f"--target={target}-linux-gnu", "-c", "t.s"], cwd=tmp_path, check=True)
    test = parse_test(f"C t\n{text}")
    return compiled_program(test, emit(test, "t_"), "t_", Binary((tmp_path / "t.o").read_bytes())).outcomes()


def alone(need, tmp_path, target, code):
    return explored(
        need, tmp_path, target, "{ } P0(int* x) { *x = 1; } locations [x]", FRAMES[target].format(code)
    )


@pytest.mark.parametrize(("target", "code"), CARRIED)
def test_unwritten_bits_may_be_carried(need, tmp_path, target, code):
    found = alone(need, tmp_path, target, code)
    assert (found.unknown, found.states) == (None, {(1,)})


@pytest.mark.parametrize(("target", "code"), USED)
def test_unwritten_bits_may_not_be_used(need, tmp_path, target, code):
    assert str(alone(need, tmp_path, target, code).unknown).startswith(UNWRITTEN)


@pytest.mark.parametrize(("mask", "used"), [("0xff", False), ("0x1ff", True)])
def test_unwritten_bits_are_followed_through_shared_memory(need, tmp_path, mask, used):
    text = "{ } P0(atomic_int* x) { *x = 1; } P1(atomic_int* x) { int r = *x; } locations [1:r]"
    writer = "ldr x0, [x0]; mov w2, #1; bfi w9, w2, #0, #8; str w9, [x0]; ret"
    reader = f"ldr x0, [x0]; ldr w2, [x0]; and w3, w2, #{mask}; str w3, [x1]; ret"
    found = explored(need, tmp_path, "aarch64", text, writer, reader)
    assert (found.unknown is not None) == used


def test_a_register_that_a_retry_loop_writes_first_is_not_doubted(need, tmp_path):
    text = "{ } P0(atomic_int* x) { int r = *x; } P1(atomic_int* x) { *x = 1; } locations [0:r]"
    retry = "1: mov w5, w8; 2: ldxr w8, [x0]; cmp w8, w5; b.ne 1b; stxr w3, w8, [x0]; cbnz w3, 2b"
    reader = f"ldr x0, [x0]; mov w8, #1; {retry}; cbz w5, 3f; stlr w5, [x0]; 3: str w5, [x1]; ret"
    found = explored(need, tmp_path, "aarch64", text, reader, "ldr x0, [x0]; mov w2, #1; str w2, [x0]; ret")
    assert (found.unknown, found.states) == (None, {(0,), (1,)})


def _evaluated(values, node, leaves):
    op, a, b, c = values.nodes[node]
    if node in leaves or op is Op.CONSTANT:
        return leaves.get(node, a)
    left = _evaluated(values, a, leaves)
    if op is Op.WRAP:
        return wrapped(left, b, bool(c))
    if op is Op.SELECT:
        return _evaluated(values, b if left else c, leaves)
    return wrapped(_FOLD[op](left, _evaluated(values, b, leaves)), 128, True)


def _expression(rng, atoms, depth):
    if not depth:
        return rng.choice(atoms)
    a, b = (_expression(rng, atoms, rng.randrange(depth)) for _ in range(2))
    ring = (operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor)
    shifts = (operator.lshift, operator.rshift, Word.shift_signed)
    return rng.choice(
        [
            lambda: rng.choice(ring)(a, b),
            lambda: rng.choice(ring[3:])(a, ~b),
            lambda: rng.choice(shifts)(a, rng.choice([rng.randrange(8), b & 7])),
            lambda: a.resize(rng.randrange(1, 8)).resize(8, rng.random() < 0.5),
            lambda: a.equals(b).choose(a, rng.choice(atoms)),
            lambda: a.less(rng.choice([b, 0]), rng.random() < 0.5).resize(8),
        ]
    )()


def test_a_value_that_is_not_doubted_is_the_same_for_any_unwritten_bits():
    rng, trusted = random.Random(0), 0
    for _ in range(1500):
        unwritten = Unwritten()
        values, leaves = unwritten.graph.values, [unwritten.word(name, 8) for name in "ab"]
        word = _expression(rng, [*leaves, *(leaves[0].like(n) for n in (0, 15, 0xF0, 255, 5))], 4)
        unwritten.use(ALWAYS, word, "r")
        doubts = [unwritten.graph.guards.node(guard) for guard, _ in unwritten.doubts()]
        if word.known is None and not any(_evaluated(values, node, {}) for node in doubts):
            trusted += 1
            others = [{leaf.node: rng.getrandbits(8) for leaf in leaves} for _ in range(20)]
            assert len({_evaluated(values, word.unsigned, each) for each in [{}, *others]}) == 1
    assert trusted > 50


def test_a_branch_on_what_a_later_thread_leaves_unwritten_has_no_answer(assembled):
    reader = "ldr x0, [x0]; ldr w2, [x0]; cbz w2, 1f; nop; 1:"
    writer = "ldr x0, [x0]; str w9, [x0]; str xzr, [x1]"
    assert UNWRITTEN in str(assembled("--target=aarch64-linux-gnu", None, reader, writer).unknown)
