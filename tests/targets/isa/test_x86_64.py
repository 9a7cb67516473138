"""x86-64: the semantics beside qemu, herd7's spelling, and the model."""

import subprocess

import pytest

from litmus.emit import emit
from litmus.syntax import parse_test
from targets.code.assembly import parse_assembly
from targets.code.binary import Binary
from targets.code.compiled import compiled_program
from targets.code.processor import Processor

#: rsi points at scratch words, and word 4 gives the flags.
FRAME = """mov rdi,[rdi]; push rbx; lea rsi,[rdi+160]; vmovdqu ymm0,[rdi+64]; vmovdqu ymm1,[rdi+96]
    vmovdqu ymm2,[rdi+128]; mov rax,[rdi]; mov rbx,[rdi+8]; mov rcx,[rdi+16]; mov rdx,[rdi+24]
    cmp rdx,[rdi+32]
    {}
    mov [rdi],rax; mov [rdi+8],rbx; mov [rdi+16],rcx; mov [rdi+24],rdx; vmovdqu [rdi+64],ymm0; pop rbx; ret"""
ALL = "o b e be s p l le"
SIZES = (("al", "bh", "byte"), ("ax", "bx", "word"), ("eax", "ebx", "dword"), ("rax", "rbx", "qword"))


def recorded(conditions, *lines):
    """Each line, followed by a record of the conditions that it defines."""
    record = "".join(f"; set{name} [rdi+{40 + n}]" for n, name in enumerate(conditions.split()))
    return [line + record for line in lines]


def integer_cases():
    for a, b, size in SIZES:
        at = f"{size} ptr [rsi]"
        for name in ("add", "sub", "and", "or", "xor", "adc", "sbb"):
            yield from recorded(ALL, f"{name} {a},{b}", f"{name} {a},{a}", f"lock {name} {at},-3")
        for name in ("inc", "dec", "neg", "not"):
            yield from recorded(ALL, f"{name} {a}", f"lock {name} {at}")
        for start in ("", f"mov {a},{at}; "):
            yield from recorded(ALL, *(f"{start}{lock} cmpxchg {at},{b}" for lock in ("", "lock")))
        yield from recorded(ALL, f"cmp {a},{b}", f"test {a},{b}", f"lock xadd {at},{b}", f"xadd {a},{a}")
        yield from recorded(ALL, f"xchg {a},{b}", f"xchg {at},{b}", f"mov {b},{a}", f"mov {at},-2")
        for name in ("shl", "shr", "sar"):
            yield from recorded(ALL, f"{name} {a},1")
            yield from recorded("e s", f"{name} {a},cl") + recorded("b", f"{name} {at},5")
        yield from recorded("b e", *(f"{name} {a},{count}" for name in ("rol", "ror") for count in (3, "cl")))
        yield from recorded(ALL, f"rcl {a},1", f"rcr {a},1")
        yield from recorded("o b", f"mul {b}", f"imul {b}")
    yield from ("movzx eax,al; div bl", "cbw; idiv bl", "xor edx,edx; div bx", "cwd; idiv bx", "cwde", "cdqe")
    yield from recorded(ALL, "sahf", "cmc")
    yield from ("xor edx,edx; div ebx", "cdq; idiv ebx", "shr rdx,9; div rbx", "cqo; idiv rbx")
    yield from (
        "movzx eax,bh",
        "movsx ax,bl",
        "movsx rax,word ptr [rsi]",
        "movsxd rax,ebx",
        "lea eax,[rbx+8*rcx-5]",
    )
    yield from (
        "lea rax,[ebx+ecx]",
        "push rbx; push -3; pop rcx; pop rax",
        "push rbp; mov rbp,rsp; push rax; leave",
    )
    for a, b, size in SIZES[1:]:
        yield from recorded("o b", f"imul {a},{b}", f"imul {a},{b},-77")
        yield from recorded("e", *(f"{name} {a},{b}" for name in ("bsf", "bsr", "popcnt")))
        yield from recorded("e b", f"tzcnt {a},{b}", f"lzcnt {a},{b}")
        yield from recorded("e s b", f"shld {a},{b},5", f"shrd {a},{b},5")
        yield from (
            f"movbe {a},[rsi]",
            f"movbe [rsi],{a}",
            *(f"cmov{name} {a},{b}" for name in ("a", "ge", "ns")),
        )
        for name in ("bt", "lock bts", "lock btr", "btc"):
            indexed = f"and ebx,127; sub rbx,64; {name} [rsi],{b}"
            yield from recorded("b", f"{name} {size} ptr [rsi],13", indexed, f"{name.split()[-1]} {a},{b}")
    for a, b, c in (("eax", "ebx", "ecx"), ("rax", "rbx", "rcx")):
        yield from (f"{name} {a},{b},{c}" for name in ("shlx", "shrx", "sarx", "mulx"))
        yield from (f"rorx {a},{b},9", f"bswap {a}")
        yield from recorded("e s b", f"shld {a},{b},cl", f"shrd {a},{b},cl", f"andn {a},{b},{c}")
        yield from recorded("e s b", f"blsr {a},{b}", f"blsmsk {a},{b}")
        yield from recorded(
            "e", f"blsi {a},{b}", f"and ecx,0x3f1f; bextr {a},{b},{c}", f"and ecx,30; bzhi {a},{b},{c}"
        )
    for start in ("", "mov rax,[rsi]; mov rdx,[rsi+8]; "):
        yield from recorded(
            "e", f"{start}lock cmpxchg16b [rsi]", f"{start}mov edx,[rsi+4]; lock cmpxchg8b [rsi]"
        )
    yield from (
        f"push rdi; add rdi,40; mov ecx,3; {name}; pop rdi" for name in ("rep stosq", "rep movsd", "movsb")
    )


def vector_cases():
    combining = """pand por pxor pandn andps orpd xorps andnps paddb paddw paddd paddq psubb psubq pmullw
        pmulld pcmpeqb pcmpeqq pcmpgtw pcmpgtd pminub pminsw pmaxsd pmaxud punpcklbw punpckhwd
        punpckldq punpckhqdq unpcklps unpckhpd pmuludq pmuldq pshufb packsswb packuswb packssdw packusdw
        psadbw psllw psrlq psrad"""
    for name in combining.split():
        yield f"{name} xmm0,xmm1"
        yield f"v{name} ymm0,ymm1,{'xmm2' if name in ('psllw', 'psrlq', 'psrad') else '[rsi]'}"
    for name in ("shufps", "shufpd", "palignr", "pblendw", "blendps", "blendpd"):
        yield from (f"{name} xmm0,xmm1,0x1d", f"v{name} ymm0,ymm1,ymm2,6")
    for name in ("pslld", "psrlw", "psraw", "psrldq", "pslldq"):
        yield from (f"{name} xmm0,5", f"v{name} ymm0,ymm1,11")
    for name in ("pshufd", "pshuflw", "pshufhw"):
        yield from (f"{name} xmm0,xmm1,0x9c", f"v{name} ymm0,[rsi],0x27")
    for v in ("", "v"):
        also = "xmm1," * len(v)
        for name in ("movaps", "movdqa", "movups", "movdqu", "movq"):
            yield from (f"{v}{name} xmm0,xmm1", f"{v}{name} xmm0,[rsi]", f"{v}{name} [rsi],xmm1")
        for name in ("movss", "movsd"):
            yield from (f"{v}{name} xmm0,{also}xmm2", f"{v}{name} xmm0,[rsi]", f"{v}{name} [rsi],xmm1")
        for name in ("movlps", "movhps"):
            yield from (f"{v}{name} xmm0,{also}[rsi]", f"{v}{name} [rsi],xmm1")
        yield from (f"{v}{name} xmm0,{also}xmm2" for name in ("movlhps", "movhlps"))
        yield from (f"{v}movd xmm0,eax", f"{v}movd eax,xmm1", f"{v}movq xmm0,rax", f"{v}movq rax,xmm1")
        for size, register in (("b", "eax"), ("w", "eax"), ("d", "eax"), ("q", "rax")):
            for place in (register, "[rsi]"):
                yield from (f"{v}pinsr{size} xmm0,{also}{place},1", f"{v}pextr{size} {place},xmm1,1")
        for name in ("pmovzxbw", "pmovsxbd", "pmovsxwq", "pmovzxdq", "movddup", "pabsd"):
            yield from (f"{v}{name} xmm0,xmm1", f"{v}{name} {'y' if v else 'x'}mm0,[rsi]")
        yield from (f"{v}{name} eax,xmm1" for name in ("pmovmskb", "movmskps", "movmskpd"))
        yield from recorded("e b s", f"{v}ptest xmm0,xmm1", f"{v}ptest xmm0,xmm0")
    yield from (f"vpbroadcast{size} ymm0,{source}" for size in "bwdq" for source in ("xmm1", "[rsi]"))
    yield from ("vbroadcastss xmm0,[rsi]", "vbroadcasti128 ymm0,[rsi]", "vzeroupper", "vmovdqa [rsi],ymm1")
    yield from ("vinserti128 ymm0,ymm1,xmm2,1", "vextracti128 xmm0,ymm1,1", "vextractf128 [rsi],ymm1,1")
    yield from ("vpermq ymm0,ymm1,0x72", "vpermilps xmm0,xmm1,0x72", "vpblendd ymm0,ymm1,ymm2,0x96")
    yield from ("pblendvb xmm0,xmm1", "vblendvps ymm0,ymm1,ymm2,ymm0", "vpmovmskb eax,ymm1")
    for name in ("vmaskmovps", "vmaskmovpd", "vpmaskmovd", "vpmaskmovq"):
        yield from (f"{name} ymm0,ymm1,[rsi]", f"{name} xmm0,xmm0,[rsi]", f"{name} [rsi],ymm1,ymm2")
    yield from (f"{name} ymm0,ymm1,ymm2" for name in ("vpsllvd", "vpsrlvq", "vpsravd"))


@pytest.mark.parametrize("cases", [integer_cases, vector_cases])
def test_every_instruction_does_what_it_does_on_a_processor(need, disagreements, cases):
    """qemu stands in only where there is no AVX2 or BMI: it has had faults of its own in both."""
    with open("/proc/cpuinfo") as info:
        launcher = (
            [] if {"avx2", "bmi2"} <= set(info.read().split()) else [need("qemu-x86_64"), "-cpu", "max"]
        )
    gcc = [need("x86_64-linux-gnu-gcc")]
    wrong = disagreements(gcc, launcher, ".intel_syntax noprefix", FRAME, list(cases()))
    assert not wrong, "\n".join(wrong)


def compiled(need, tmp_path, *threads, features=None):
    """The threads find x at rdi, y at rdx and their results' place at rsi."""
    test = parse_test(
        "C t\n{ } P0(__int128* x, long* y) { long a = 0; } P1(__int128* x, long* y) { long a = 0; }"
        "locations [0:a; 1:a]"
    )
    bodies = (
        f".globl t_P{n}\nt_P{n}: mov rdx,[rdi+8]; mov rdi,[rdi]; {code}; mov [rsi],rax; ret\n"
        for n, code in enumerate(threads)
    )
    (tmp_path / "f.s").write_text(".intel_syntax noprefix\n" + "".join(bodies))
    subprocess.run([need("x86_64-linux-gnu-gcc"), "-c", "f.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "f.o").read_bytes())
    return compiled_program(
        test, emit(test, "t_"), "t_", binary, None if features is None else Processor.having(features)
    ).outcomes()


@pytest.mark.parametrize(
    ("between", "reordered"),
    [
        ("nop", True),
        ("sfence; lfence", True),
        ("or qword ptr [rsp-8],0", True),
        ("mfence", False),
        ("lock or qword ptr [rsp-8],0", False),
        ("xchg [rsp-8],rcx", False),
        ("mov eax,5; lock cmpxchg [rsp-8],rcx", False),
    ],
)
def test_store_buffering(need, tmp_path, between, reordered):
    threads = (
        f"mov qword ptr [{a}],1; {between}; mov rax,[{b}]" for a, b in (("rdi", "rdx"), ("rdx", "rdi"))
    )
    assert compiled(need, tmp_path, *threads).states == {(0, 1), (1, 0), (1, 1)} | (
        {(0, 0)} if reordered else set()
    )


@pytest.mark.parametrize(("lock", "lost"), [("", True), ("lock", False)])
def test_only_a_locked_update_is_atomic(need, tmp_path, lock, lost):
    thread = f"mov eax,1; {lock} xadd [rdx],rax"
    assert ((0, 0) in compiled(need, tmp_path, thread, thread).states) == lost


@pytest.mark.parametrize(
    ("load", "features", "torn"),
    [
        ("vmovdqa", None, False),
        ("movaps", frozenset({"avx"}), False),
        ("movaps", frozenset(), True),
        ("movups", None, True),
    ],
)
def test_when_sixteen_bytes_are_torn(need, tmp_path, load, features, torn):
    writer = "xor eax,eax; xor edx,edx; mov ebx,1; mov ecx,1; lock cmpxchg16b [rdi]"
    reader = f"{load} xmm0,[rdi]; movq rax,xmm0; pextrq rcx,xmm0,1; xor rax,rcx"
    assert compiled(need, tmp_path, writer, reader, features=features).states == {(0, 0), (0, int(torn))}


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("mov ecx,0x1234; kmovb k1,ecx; knotw k2,k1; kmovq rax,k2", 0xFFCB),
        (
            "mov ecx,0x1234; kmovd k1,ecx; kshiftlw k2,k1,4; kandnd k2,k1,k2;kmovw [rdx],k2; mov rax,[rdx]",
            0x2140,
        ),
        ("kxnorb k1,k1,k1; xor eax,eax; kortestb k1,k1; setc al; kortestw k1,k1; setc ah", 1),
        *(
            (
                "mov ecx,0xf0; movd xmm0,ecx; mov ecx,0xcc; movd xmm1,ecx; mov ecx,0xaa;"
                "vpbroadcastb xmm18,ecx;"
                f"vpternlogq xmm0,xmm1,xmm18,{table}; pextrb eax,xmm0,0",
                table,
            )
            for table in (0xDE, 0x21)
        ),
    ],
)
def test_avx512_as_the_manual_has_it(need, tmp_path, code, result):
    """Neither qemu nor every processor runs these."""
    assert compiled(need, tmp_path, code, "xor eax,eax").states == {(result, 0)}


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("movnti [rdx],rax", "unsupported instruction: movnti"),
        ("movntdq [rdi],xmm0", "vector arithmetic: movntdq"),
        ("vpcmpeqd k1,xmm0,xmm1", "vector arithmetic: vpcmpeqd"),
        ("vmovdqa32 [rdi]{k1},xmm1", "vector arithmetic: vmovdqa32"),
        ("movaps xmm0,[rsp]", "a misaligned access may trap"),
        ("div qword ptr [rdx]", "a division may trap"),
        ("ud2", "the code may trap"),
    ],
)
def test_what_has_no_answer(need, tmp_path, code, reason):
    assert str(compiled(need, tmp_path, code, "nop").unknown).startswith(reason)


@pytest.mark.parametrize(
    ("code", "state"),
    [
        ("movl $7,(x); MOVL (x),%EAX", (7, 7)),
        ("movq $-1,%rax; movb $0,%al; mov %eax,[x]", (-256, -256)),
        ("movl $2,%eax; lock xaddl %eax,(x); lock; incl (x)", (5, 8)),
        ("movl $5,%eax; movl $9,%ebx; lock cmpxchg (x),%ebx", (5, 9)),
        ("movl $4,%eax; lock cmpxchgl %ebx,0(%rsi)", (5, 5)),
        ("movl $1,%ecx; movl -4(%rsi,%rcx,4),%eax; shl 2,%eax; xchg %eax,(%p)", (5, 20)),
        ("cmpl $6,(x); jlt L; movl $1,%eax; L: setnb %ah; ret; incl (x)", (0, 5)),
    ],
)
def test_herd7s_spelling(code, state):
    test = parse_assembly(f"X86_64 t\n{{ x=5; 0:rsi=x; %p=x; }}\nP0 ;\n{code} ;\nlocations [0:rax; x]")
    assert test.program.outcomes().states == {state}


def test_an_exchange_reads_no_later_write():
    program = parse_assembly(
        "X86_64 t\n{ 0:rax=2; }\nP0 | P1 ;\nxchgl (x),%eax | movl $1,(x) ;\nlocations [0:rax; x]"
    ).program
    assert program.outcomes().states == {(0, 1), (1, 2)}
