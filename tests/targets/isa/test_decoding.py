"""The instructions that capstone lacks are read back as an assembler wrote them."""

import subprocess

import pytest

from targets.code.binary import Binary

RISCV = [
    *(f"{name} a0, s1, t6" for name in ("min", "minu", "max", "maxu", "czero.eqz", "czero.nez", "add.uw")),
    *(f"{name} a0, s1, t6" for name in ("bset", "bclr", "binv", "bext", "xnor", "orn", "andn")),
    *(f"{name}{w} a0, s1, t6" for name in ("rol", "ror") for w in ("", "w")),
    *(f"sh{count}add{uw} a0, s1, t6" for count in (1, 2, 3) for uw in ("", ".uw")),
    *(f"{name}{w} a0, s1" for name in ("clz", "ctz", "cpop") for w in ("", "w")),
    *(f"{name} a0, s1" for name in ("sext.b", "sext.h", "zext.h", "orc.b", "rev8")),
    *(f"{name} a0, s1, 37" for name in ("bseti", "bclri", "binvi", "bexti", "rori", "slli.uw")),
    "roriw a0, s1, 7",
    *(f"amo{name}.b.aq a0, s1, (t6)" for name in ("add", "swap", "xor", "or", "and", "min", "max", "maxu")),
    *(f"amocas.{size} a0, a2, (t6)" for size in ("h.rl", "w", "d.aqrl", "q")),
    "fence.tso",
    *(f"l{size}.{order} a0, (t6)" for size in "bhwd" for order in ("aq", "aqrl")),
    *(f"s{size}.{order} s1, (t6)" for size in "bhwd" for order in ("rl", "aqrl")),
]
ZCB = [
    *(f"{name} a0, {offset}(s1)" for name in ("lbu", "sb") for offset in range(4)),
    *(f"{name} a0, {offset}(s1)" for name in ("lh", "lhu", "sh") for offset in (0, 2)),
    *(f"{name} a5, a5" for name in ("zext.b", "sext.b", "zext.h", "sext.h", "zext.w", "not")),
    "mul s0, s0, a3",
]
AARCH64 = [
    *(
        f"{name}{order} x1, x7, [x3]"
        for name in ("swpp", "ldclrp", "ldsetp")
        for order in ("", "a", "l", "al")
    ),
    *(f"{name} {kind}1, {kind}7, [sp]" for name in ("ldiapp", "stilp") for kind in "wx"),
    "stilp x1, xzr, [x2]",
    *("ldiapp x1, x7, [x3], #16", "ldiapp w1, w7, [x3], #8", "stilp x1, x7, [sp, #-16]!"),
    *("ldapr x1, [x3], #8", "ldapr w1, [x3], #4", "stlr x1, [x3, #-8]!", "stlr w1, [sp, #-4]!"),
    *(f"{name} {kind}31, [x3, #-5]" for name in ("ldapur", "stlur") for kind in "bhsdq"),
    *("ldap1 {v9.d}[1], [x3]", "stl1 {v9.d}[0], [sp]"),
    *(f"{name} {kind}1, {kind}7" for name in ("abs", "cnt", "ctz") for kind in "wx"),
    *(
        f"{sign}{name} {rest}"
        for sign in "su"
        for name in ("min", "max")
        for rest in ("w1, wzr, w3", "x1, x7, #5")
    ),
    "smin w1, w7, #-128",
    "umax x1, x7, #255",
]


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (
            "--target=riscv64 -menable-experimental-extensions "
            "-march=rv64g_zba_zbb_zbs_zicond_zabha_zacas1p0_zalasr0p1",
            RISCV,
        ),
        ("--target=aarch64 -march=armv9.4-a+lse128+rcpc3", AARCH64),
        ("--target=riscv64 -march=rv64gc_zba_zbb_zcb", ZCB),
    ],
    ids=["riscv64", "aarch64", "zcb"],
)
def test_extensions(need, tmp_path, flags, lines):
    (tmp_path / "f.s").write_text("\n".join([".globl f", "f:", *lines, ""]))
    subprocess.run([need("clang-19"), *flags.split(), "-c", "f.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "f.o").read_bytes())
    size = 2 if lines is ZCB else 4
    found = [binary.fetch(binary.symbols["f"] + size * index) for index in range(len(lines))]
    assert [instruction.text for instruction in found] == lines
    assert all(instruction.meaning.falls_through for instruction in found), "one has no semantics"


def test_remote_updates(need, tmp_path):
    lines = [
        "aadd dword ptr [rdi], eax",
        "aand qword ptr [r8 + rcx*4 + 8], r9",
        "aor qword ptr [rip + 0x10], rax",
        "axor dword ptr fs:[rax], ecx",
        "ret",
    ]
    (tmp_path / "f.s").write_text("\n".join([".intel_syntax noprefix", ".globl f", "f:", *lines, ""]))
    subprocess.run([need("clang-19"), "--target=x86_64", "-c", "f.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "f.o").read_bytes())
    at = binary.symbols["f"]
    for line in lines:
        assert binary.fetch(at).text == line
        at += binary.fetch(at).size
