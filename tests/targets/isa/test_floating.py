"""Floating-point instructions: beside a processor or qemu, and in the memory models."""

import math
import re
import subprocess

import pytest

from litmus.floats import Format, encode
from targets.arch.power.encodings import FLOAT_ENCODINGS
from targets.code.binary import Binary

INPUTS = 1
_NUMBERS = (
    0.0,
    -0.0,
    1,
    -1,
    1.5,
    -2.75,
    3,
    0.1,
    2**31,
    -(2**31) - 1,
    2**32,
    2**63,
    2**64,
    1e-40,
    math.inf,
    math.nan,
)
_SINGLES = [*(encode(number, Format.SINGLE) for number in _NUMBERS), 0xFF80_0005, 0x7FC0_0007]
#: Doubles, pairs of singles, and the high halves of quads, with signalling NaNs and payloads.
EDGES = (
    *(encode(number, Format.DOUBLE) for number in _NUMBERS * 2),
    0xFFF0_0005_0000_0000,
    0x7FF8_0007_0000_0000,
    *(low | high << 32 for low, high in zip(_SINGLES, _SINGLES[3:] + _SINGLES[:3], strict=True)),
    *(encode(number, Format.QUAD) >> 64 for number in (1.5, -3, 2**40)),
)
ARITHMETIC = ("add", "sub", "mul", "div")

X86_FRAME = """mov rdi,[rdi]; lea rsi,[rdi+160]; vmovdqu ymm0,[rdi+64]; vmovdqu ymm1,[rdi+96]
    vmovdqu ymm2,[rdi+128]; mov rax,[rdi]; cmp rax,[rdi+8]
    {}
    setb [rdi+8]; sete [rdi+9]; setp [rdi+10]; setl [rdi+11]; mov [rdi],rax; vmovdqu [rdi+64],ymm0; ret"""
X87_FRAME = """fld qword ptr [rdi+16]; fld qword ptr [rdi+24]; fld dword ptr [rdi+32]; {}
    fstp tbyte ptr [rdi+16]; fstp tbyte ptr [rdi+32]; fstp tbyte ptr [rdi+48]"""


def sse_cases():
    for size, at in (("s", "dword ptr [rsi]"), ("d", "qword ptr [rsi]")):
        for name in (*ARITHMETIC, "min", "max", "cmpnle", "cmpunord"):
            yield from (f"{name}s{size} xmm0,{at}", f"v{name}p{size} ymm0,ymm1,ymm2")
        yield from (
            f"vcmp{name}s{size} xmm0,xmm1,xmm2" for name in ("eq", "lt", "neq_oq", "ge_oq", "ngt", "ord")
        )
        yield from (f"{name}p{size} xmm0,xmm1" for name in ("addsub", "hadd", "hsub"))
        yield from (f"comis{size} xmm0,{at}", f"vucomis{size} xmm1,xmm2", f"vtestp{size} ymm1,ymm2")
        yield from (f"cvtts{size}2si eax,{at}", f"cvtts{size}2si rax,xmm1", f"cvttp{size}2dq xmm0,xmm1")
        yield from (f"cvtsi2s{size} xmm0,rax", f"vcvtsi2s{size} xmm0,xmm1,dword ptr [rsi]")
        yield from (f"cvtdq2p{size} xmm0,xmm1", f"rounds{size} xmm0,{at},11", f"vroundp{size} ymm0,ymm1,3")
        yield from (
            f"vf{name}s{size} xmm0,xmm1,{at}" for name in ("madd132", "msub213", "nmadd231", "nmsub132")
        )
        yield from (f"vf{name}p{size} xmm0,xmm1,xmm2" for name in ("maddsub231", "msubadd213"))
    yield from (
        "cvtss2sd xmm0,xmm1",
        "vcvtsd2ss xmm0,xmm1,[rsi]",
        "cvtps2pd xmm0,[rsi]",
        "vcvtpd2ps xmm0,ymm1",
    )
    yield from ("insertps xmm0,xmm1,0x9c", "vinsertps xmm0,xmm1,[rsi],0x10", "vpermilpd ymm0,ymm1,6")
    yield from ("movshdup xmm0,xmm1", "vmovsldup ymm0,ymm1")
    yield "stmxcsr [rsp-8]; ldmxcsr [rsp-8]; mov eax,[rsp-8]; and eax,-64"


def x87_cases():
    for name in (*ARITHMETIC, "subr", "divr"):
        yield from (f"f{name} st,st(2)", f"f{name} st(1),st", f"f{name}p st(2),st; fld1")
        yield from (f"f{name} qword ptr [rsi]", f"fi{name} dword ptr [rsi]")
    yield from (f"fcmov{name} st,st(2)" for name in ("b", "e", "be", "u", "nb", "ne", "nbe", "nu"))
    yield from ("fchs", "fabs", "fxch st(2)", "fst st(2)", "fstp st(1); fldz", "ffreep st(0); fld st(1)")
    yield from ("fcomi st,st(1)", "fucomip st,st(2); fld tbyte ptr [rsi]", "fst dword ptr [rsi]")
    yield from (f"fisttp {size} ptr [rsi]; fild {size} ptr [rdi]" for size in ("word", "dword", "qword"))
    yield "fnstcw [rsi]; mov word ptr [rsi+2],0xf7f; fldcw [rsi+2]; fistp qword ptr [rdi]; fldcw [rsi]; fldz"
    yield "fnstenv [rsp-32]; fnclex; fldenv [rsp-32]; fnstsw ax; and eax,0x3800"


AARCH64_FRAME = """ldr x0,[x0]; ldp x1,x2,[x0]; ldp q0,q1,[x0,64]; ldp q2,q3,[x0,96]; cmp x1,x2
    {}
    cset w2,mi; cset w3,eq; cset w4,cs; cset w5,vs; stp x1,x2,[x0]; stp x3,x4,[x0,16]; str x5,[x0,32]
    str q0,[x0,64]; ret"""


def aarch64_cases():
    for r, v in (("s", "2s"), ("d", "2d")):
        for name in (*ARITHMETIC, "max", "min", "maxnm", "minnm", "nmul", "abd", "cmge", "cmgt", "cmeq"):
            yield f"f{name} {r}0,{r}1,{r}2"
        yield from (f"f{name} {r}0,{r}1,{r}2,{r}3" for name in ("madd", "msub", "nmadd", "nmsub"))
        yield from (f"f{name} {r}0,{r}1" for name in ("neg", "abs", "rintz", "cvtzs"))
        yield from (f"f{name} v0.{v},v1.{v},v2.{v}" for name in ("sub", "mla", "mls", "addp"))
        yield from (f"fcadd v0.{v},v1.{v},v2.{v},{degrees}" for degrees in (90, 270))
        yield from (f"fmul v0.{v},v1.{v},v2.{r}[1]", f"faddp {r}0,v1.{v}", f"fcmlt v0.{v},v1.{v},0.0")
        yield from (f"fcmp {r}1,{r}2", f"fcmpe {r}1,0.0", f"fccmp {r}1,{r}2,5,hi", f"fcsel {r}0,{r}1,{r}2,lt")
        yield from (f"fmov {r}0,-0.1328125", f"fmov v0.{v},31.0", f"ucvtf v0.{v},v1.{v}")
        for sign in "su":
            yield from (
                f"fcvtz{sign} w1,{r}1",
                f"fcvtz{sign} x1,{r}1,5",
                f"{sign}cvtf {r}0,x1",
                f"{sign}cvtf {r}0,w1,3",
            )
    yield from ("fcvt s0,d1", "fcvt d0,s1", "fcvtl v0.2d,v1.2s", "fcvtl2 v0.2d,v1.4s", "fcvtn2 v0.4s,v1.2d")
    yield from ("fcmp d1,d2; mrs x1,nzcv", "and x1,x1,0xf0000000; msr nzcv,x1")
    yield "mrs x1,fpcr; mrs x3,fpsr; msr fpcr,x1; msr fpsr,x3"


RISCV_FRAME = """ld a0,0(a0); ld a1,0(a0); fld fa0,8(a0)
    {}
    sd a1,0(a0); fsd fa0,8(a0); ret"""


def riscv_cases():
    for size, load in (("s", "flw"), ("d", "fld")):
        lines = [
            *(
                f"f{name}.{size} fa0,fa1,fa2"
                for name in (*ARITHMETIC, "min", "max", "sgnj", "sgnjn", "sgnjx")
            ),
            *(f"f{name}.{size} fa0,fa1,fa2,fa3" for name in ("madd", "msub", "nmadd", "nmsub")),
            *(
                f"f{name}.{size} fa0,fa1"
                for name in ("mv", "neg", "abs", "cvt.d" if size == "s" else "cvt.s")
            ),
            *(f"f{name}.{size} a1,fa1,fa2" for name in ("eq", "lt", "le")),
            *(f"fcvt.{kind}.{size} a1,fa1,rtz; fcvt.{size}.{kind} fa0,a2" for kind in ("w", "wu", "l", "lu")),
        ]
        start = "".join(f"{load} fa{n},{8 + 8 * n}(a0); " for n in (1, 2, 3))
        yield from (f"{start}ld a2,48(a0); {line}" for line in lines)
    yield from ("fmv.w.x fa0,a1", "fmv.x.w a1,fa0", "fneg.s fa0,fa0", "frflags a2; fsflags a2; frrm a1")


POWER = ("powerpc64le-linux-gnu-gcc", "-mcpu=power10", "-Wa,-mregnames")
#: Each source is in a register of each kind, and r9 points into the scratch words.
POWER_FRAME = """ld r3,0(r3); mfcr r11; li r10,16; mtcrf 255,r10; addi r9,r3,144
    lxv vs1,16(r3); lxv vs2,32(r3); lxv vs3,48(r3); lxv vs4,64(r3)
    {}
    mfcr r4; std r4,0(r3); subf r9,r3,r9; std r9,8(r3); stxv vs1,16(r3); mtcrf 255,r11; blr"""
POWER_OPERANDS = {
    **{
        f"{kind}{role}": f"{name}{n}"
        for kind, name in (("F", "f"), ("X", "vs"), ("V", "v"))
        for n, role in enumerate("TABC", 1)
    },
    "RA0": "r9", "RB": "r10", "D": "-8(r9)", "DS": "-4(r9)", "BF": "cr6", "RM": "0", "FLM": "252", "BT": "3",
}  # fmt: skip


def power_lines():
    return [
        f"{name} {', '.join(POWER_OPERANDS[field] for field in fields)}"
        for name, _, fields in FLOAT_ENCODINGS
    ]


def power_cases():
    for line in power_lines():
        name = line.split()[0]
        if re.fullmatch(r"f(n?m?add|n?m?sub|mul|div)s|xs(n?m?add|n?m?sub|mul|div)[am]?sp", name):
            line = "".join(f"xsrsp vs{n},vs{n}; " for n in range(1, 5)) + line
        if re.fullmatch(r"xsn?m(add|sub)qp", name):  # whose product must be exact
            line = f"xscvdpqp v2,v2; xscvdpqp v3,v3; {line}"
        if re.search(r"\bv\d", line):
            line = (
                "".join(f"xxlor vs{32 + n},vs{n},vs{n}; " for n in (1, 2, 3)) + f"{line}; xxlor vs1,vs33,vs33"
            )
        if re.fullmatch(r"xvcv.p.x.s", name):  # qemu 7.2 lets a NaN in one lane spoil the next
            line = f"xxpermdi vs3,vs3,vs3,0; {'xxspltw vs3,vs3,0; ' if name.endswith('ws') else ''}{line}"
        # What the manual leaves undefined, or the flags of FPSCR.
        if re.match(r"fctiw|mffs", name):
            line += f"; mfvsrd r4,vs1; clrldi r4,r4,{56 if name[0] == 'm' else 32}; mtvsrd vs1,r4"
        yield line if name.startswith("xv") or name.endswith("qp") else f"{line}; xxpermdi vs1,vs1,vs1,0"
    yield "mffs f0; mtfsb1 31; mtfsb0 30; fadd f1,f2,f3; mtfsf 1,f0; xxpermdi vs1,vs1,vs1,0"
    yield f"xxspltidp vs1,{encode(-0.1, Format.SINGLE)}"


def test_x86_64(need, disagreements):
    cases = [*sse_cases(), *map(X87_FRAME.format, x87_cases())]
    launcher = [need("qemu-x86_64"), "-cpu", "max"] if not _runs_fma() else []
    gcc = [need("x86_64-linux-gnu-gcc")]
    wrong = disagreements(gcc, launcher, ".intel_syntax noprefix", X86_FRAME, cases, INPUTS, EDGES)
    assert not wrong, "\n".join(wrong)


def _runs_fma():
    with open("/proc/cpuinfo", encoding="utf-8") as info:
        return {"avx2", "fma"} <= set(info.read().split())


@pytest.mark.parametrize(
    ("gcc", "qemu", "header", "frame", "cases"),
    [
        (["aarch64-linux-gnu-gcc"], "qemu-aarch64 -cpu max", ".arch armv8.3-a", AARCH64_FRAME, aarch64_cases),
        (["riscv64-linux-gnu-gcc"], "qemu-riscv64", "", RISCV_FRAME, riscv_cases),
        (POWER, "qemu-ppc64le -cpu power10", ".abiversion 2", POWER_FRAME, power_cases),
    ],
    ids=["aarch64", "riscv64", "ppc64le"],
)
def test_under_qemu(need, disagreements, gcc, qemu, header, frame, cases):
    need(gcc[0])
    need(qemu.split()[0])
    wrong = disagreements(gcc, qemu.split(), header, frame, list(cases()), INPUTS, EDGES)
    assert not wrong, "\n".join(wrong)


LSFE = [
    *(
        f"ldf{name}{order} s3, s17, [x2]"
        for name, order in zip(("add", "max", "min", "maxnm"), ("", "a", "l", "al"), strict=True)
    ),
    "ldfminnm d31, d0, [sp]",
    "stfadd s1, [x30]",
    "stfmaxnml d1, [x2]",
]
ZFA = [
    *(f"{name} fs1, fa7, ft11" for name in ("fminm.s", "fmaxm.d")),
    *(f"{name} a3, fs11, ft0" for name in ("fleq.d", "fltq.s")),
    "fround.d fa0, ft8, rtz",
]


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        (" ".join(POWER), power_lines()),
        ("clang-22 --target=aarch64 -march=armv9.6-a+lsfe", LSFE),
        ("clang-19 --target=riscv64 -march=rv64g_zfa", ZFA),
    ],
    ids=["ppc64le", "lsfe", "zfa"],
)
def test_instructions_are_read_as_they_were_written(need, tmp_path, command, lines):
    need(command.split()[0])
    (tmp_path / "f.s").write_text("\n".join([".globl f", "f:", *lines, ""]))
    subprocess.run([*command.split(), "-c", "f.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "f.o").read_bytes())
    found = [binary.fetch(binary.symbols["f"] + 4 * index) for index in range(len(lines))]
    assert [instruction.text for instruction in found] == lines
    assert all(instruction.meaning.falls_through for instruction in found), "one has no semantics"
