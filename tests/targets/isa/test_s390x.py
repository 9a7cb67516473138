"""z/Architecture: the semantics beside qemu, what orders accesses, and what is accessed at once."""

import random
import re

import pytest

from litmus.unknown import Cause
from targets.arch.s390x import S390X
from targets.arch.s390x.decode import ENCODINGS, disassemble
from targets.arch.s390x.isa import HIGH_WORDS, SEMANTICS
from tests.targets.isa.conftest import EDGES
from tests.targets.isa.test_floating import EDGES as REALS

TARGET = "--target=s390x-linux-gnu -march=z15"
LIBRARY = """.globl _start, read, write
    _start: aghi %r15,-160; brasl %r14,main; lghi %r2,0; svc 1
    read: svc 3; br %r14
    write: svc 4; br %r14"""
#: An operand in memory is at 16(%r1). Word 6 gives the condition code.
FRAME = """lg %r2,0(%r2); stmg %r8,%r13,64(%r15); std %f8,128(%r15); std %f10,136(%r15); std %f12,144(%r15)
    lmg %r4,%r5,0(%r2); lmg %r8,%r9,16(%r2); lg %r12,32(%r2); la %r1,112(%r2); tmll %r12,0x300
    ld %f6,104(%r2); ld %f10,112(%r2); vl %v4,56(%r2); vl %v8,72(%r2); vl %v12,88(%r2); vl %v20,112(%r2)
    {}
    stmg %r4,%r5,0(%r2); lghi %r0,0; ipm %r0; stg %r0,48(%r2)
    std %f4,56(%r2); std %f6,104(%r2); std %f12,88(%r2)
    lmg %r8,%r13,64(%r15); ld %f8,128(%r15); ld %f10,136(%r15); ld %f12,144(%r15); br %r14"""
#: What may follow each first byte to give r4, r8 and r12 or 16(%r1). A dot is any digit, and x an opcode's.
FORMS = {
    range(0x10, 0x40): ["48"],
    range(0x40, 0xA0): ["481010", "401010"],
    (0xA5, 0xA7): ["4x...."],
    (0xB3, 0xB9): ["xxc048", "xx0048", "xx5048", "xx0040"],
    range(0xBA, 0xC0): ["481010", "4b1010", "461010"],
    (0xC0, 0xC2, 0xCC): ["4x........"],
    (0xE3, 0xEB, 0xED): ["48101000xx", "40101000xx"],
    (0xE5,): ["xx1010...."],
    (0xEC,): ["48......xx", "48....00xx", "40....00xx"],
}
#: They leave the frame, are written out below, or are wrong in qemu 7.2, as stmh, mdeb and mxdb are.
LEFT_OUT = re.compile(
    r"[bjv].*|(l|st|c|ex|pfd).*rl|ex|l[am]y?|lm[gh]|stm[ygh]?|(st|l|e|s)fpc|c\w*[jb](l?[hle]e?)?|tc.b"
    r"|m[as][ed]b|m(de|xd)br?"
)
#: How many cases one run takes, to keep it short.
SAMPLE = 150
WRITTEN = [
    *(f"{name} %f4,%f8,16(%r1)" for name in ("madb", "mseb")),
    *(f"tc{letter}b %f4,{mask}" for letter, mask in zip("edx", (1365, 2730, 207), strict=True)),
    *(
        f"{name} 17({size},%r1),{source}(%r1)"
        for name in ("mvc", "xc", "nc", "oc", "clc")
        for size, source in ((21, 44), (9, 17), (13, 14))
    ),
    "lghi %r9,10; exrl %r9,1f; j 2f; 1: mvc 16(1,%r1),40(%r1); 2:",
    "la %r4,16(%r1); lghi %r5,19; la %r8,50(%r1); lghi %r9,5; 1: mvcle %r4,%r8,7; jo 1b; sgr %r4,%r1",
    *(f"lg %r4,16(%r1); lg %r5,24(%r1); {name} %r4,%r8,16(%r1)" for name in ("csg", "cdsg")),
    *(f"{name} %r4,%r5,16(%r1)" for name in ("lm", "lmh", "lmg", "stm", "stmg")),
    *(
        f"{test},1f; lghi %r5,1; 1:"
        for test in (
            "brct %r4",
            "brctg %r4",
            "brcth %r4",
            "brxh %r4,%r8",
            "brxle %r4,%r8",
            "brxhg %r4,%r9",
            "brxlg %r4,%r8",
            *(f"brc {mask}" for mask in range(16)),
            *(f"c{kind}rj %r4,%r8,{mask}" for kind, mask in (("", 2), ("g", 4), ("l", 10), ("lg", 12))),
            *(
                f"c{kind}ij %r4,{number},{mask}"
                for kind, number, mask in (("", -1, 6), ("g", -2, 2), ("l", 200, 4), ("lg", 128, 10))
            ),
        )
    ),
]
#: The numbers that a vector instruction may take, where they are not all 1. Each word is one choice.
NUMBERS = {
    r"vf[asdm]": "2,0 3,0 3,8 4,8",
    r"vfn?m[as]": "0,2 0,3 8,3",
    r"vfc..?": "2,0,1 3,0,0 3,8,1 4,8,1",
    r"wf[ck]": "2,0 3,0 4,0",
    r"vfpso": "2,0,0 3,0,1 4,8,2",
    r"vftci": "1365,2,0 2730,3,0 207,3,8 3888,4,8",
    r"vfll": "2,0 3,8",
    r"vflr": "3,8,0 4,8,0 4,8,3",
    r"vfmin|vfmax": "2,0,0 2,0,1 2,0,2 2,0,3 2,0,4",
    r"vcfp.": "2,0,0 3,0,0",
    r"vc.fp|vfi": "2,0,5 3,0,5",
    r"vac|vaccc|vsbi|vsbcbi": "4",
    r"va|vs|vacc|vscbi": "0 3 4",
    r"vsum[gq]": "2",
    r"vllez": "0 2 3 6",
    r"vceq|vchl?": "0,1 3,1 2,0",
    r"vl|vst|vlm|vstm": "3",
    r"vgm": "3,9,1 60,2,3",
    r"vgbm": "43981",
    r"vpdi": "1 4",
    r"vsldb|vs[lr]d": "0 5",
    r"vlei.|vrepi": "-300,1",
    r"vecl?|vesra|verll|vlrep|vmr.|vpk": "1 3",
}


def scalar_cases():
    rng, found = random.Random(0), {}
    for firsts, forms in FORMS.items():
        for first, form in ((first, form) for first in firsts for form in forms):
            for opcode in range(16 ** form.count("x")):
                digits = re.sub("x+", f"{opcode:0{form.count('x')}x}", form)
                code = bytes.fromhex(
                    f"{first:02x}" + re.sub(r"\.", lambda _: f"{rng.randrange(16):x}", digits)
                )
                for _, name, operands in disassemble(code, 0):
                    rounds = re.fullmatch(r"cl?[fg][edx]br|fi.br", name)
                    mode = ", 5," if rounds else ", 0," if re.fullmatch("c.l[fg]br", name) else ""
                    if "(%r8" not in operands and mode in operands:
                        found.setdefault(
                            name, f".byte {','.join(map(str, code))}" + "; ltr %r4,%r4" * bool(rounds)
                        )
    known = (
        name
        for name in found
        if re.sub(r"(?<=[a-z]{3})(l?h|n?l?e)$", "", name) in SEMANTICS or name in SEMANTICS | HIGH_WORDS
    )
    return [
        f"{found[name]} # {name}"
        for name in known
        if not LEFT_OUT.fullmatch(name) and not name.endswith("bra")
    ]


def vector_cases():
    registers = {"v2": "%v4", "v3": "%v8", "v4": "%v12", "v8": "%v20", "r2": "%r4", "r3": "%r8", "r4": "%r12"}
    for name, fields in (each for opcode, each in ENCODINGS.items() if opcode >> 8 == 0xE7):
        usual = ",".join("1" for field in fields if field[0] in "us")
        place = "1" if re.match(r"vl[gv][gv]|ve", name) else "16(%r1)"
        operands = [registers.get(field, place) for field in fields if field[0] not in "us"]
        before = {"vll": "lghi %r8,10", "vstl": "lghi %r8,10"}.get(name, "")
        if re.fullmatch("vsl|vsr[la]", name):
            before = "vrepb %v12,%v12,3"
        elif re.fullmatch("vlm|vstm", name):
            operands[1], before = "%v5", "vlr %v5,%v8"
        for numbers in next(
            (text for names, text in NUMBERS.items() if re.fullmatch(names, name)), usual
        ).split() or [""]:
            line = f"{before}; {name} {','.join(filter(None, [*operands, numbers]))}"
            if name == "vflr" or (re.search(r"\b3,8|8,3$", numbers) and name != "vfll"):
                yield f"{line}; vrepf %v4,%v4,0"  # the other elements are unpredictable
            else:
                yield f"{line}; vsteg %v4,64(%r2),1"


def test_instructions_do_what_they_do_under_qemu(need, disagreements):
    cases = random.Random(0).sample([*scalar_cases(), *WRITTEN, *vector_cases()], SAMPLE)
    linking = ["-nostdlib", f"--ld-path={need('ld.lld-19')}", "-Qunused-arguments"]
    compiler, launcher = [need("clang-19"), *TARGET.split(), *linking], [need("qemu-s390x"), "-cpu", "max"]
    wrong = disagreements(compiler, launcher, LIBRARY, FRAME, cases, 1, (*EDGES, *REALS), S390X.layout)
    assert not wrong, "\n".join(wrong)


@pytest.fixture
def explored(in_assembly):
    """r2 points to the location, r1 is 1, and r0 is the result."""
    frame = "lg %r2,0(%r2); lghi %r1,1; lghi %r0,0; {}; stg %r0,0(%r3); br %r14"
    return lambda *threads, features=("z196",): in_assembly(S390X, "-march=z15", frame, threads, features)


@pytest.mark.parametrize(
    ("store", "features", "ordered"),
    [
        ("st %r1,{0}(%r2)", (), False),
        ("st %r1,{0}(%r2); bcr 15,0", (), True),
        ("st %r1,{0}(%r2); bcr 14,0", ("z196",), True),
        pytest.param("st %r1,{0}(%r2); bcr 14,0", (), False, id="a fast branch on an old processor"),
        pytest.param("st %r1,{0}(%r2); l %r4,{0}(%r2)", (), True, id="a fetch waits for its own location"),
        pytest.param("st %r1,{0}(%r2); cs %r1,%r1,12(%r2)", (), True, id="a swap that fails"),
        ("laa %r4,%r1,{0}(%r2)", ("z196",), True),
        ("asi {0}(%r2),1", ("z196",), False),
    ],
)
def test_store_buffering(explored, store, features, ordered):
    """The first thread passes on what it read, plus 1."""
    found = explored(
        f"{store.format(0)}; l %r0,4(%r2); ahi %r0,1; st %r0,8(%r2)",
        f"{store.format(4)}; l %r0,0(%r2); sll %r0,4; o %r0,8(%r2)",
        features=features,
    )
    assert (found.unknown, (0x01,) not in found.states) == (None, ordered)


@pytest.mark.parametrize(("features", "lost"), [((), True), (("z196",), False)])
def test_an_immediate_is_added_atomically_from_z196_on(explored, features, lost):
    found = explored(
        "asi 0(%r2),1; st %r1,4(%r2)", "asi 0(%r2),1; l %r0,4(%r2); ms %r0,0(%r2)", features=features
    )
    assert ((1,) in found.states) == lost


@pytest.mark.parametrize(
    ("writer", "reader", "torn"),
    [
        ("lghi %r0,1; stpq %r0,0(%r2)", "lpq %r0,0(%r2); xgr %r0,%r1", False),
        ("lghi %r0,1; stpq %r0,0(%r2)", "lmg %r0,%r1,0(%r2); xgr %r0,%r1", True),
        ("lghi %r0,1; stmg %r0,%r1,0(%r2)", "lpq %r0,0(%r2); xgr %r0,%r1", True),
        ("mvghi 0(%r2),-1", "mvc 48(8,%r15),0(%r2); l %r0,48(%r15); x %r0,52(%r15)", False),
        ("mvghi 0(%r2),-1", "mvc 52(8,%r15),0(%r2); l %r0,52(%r15); x %r0,56(%r15)", True),
    ],
)
def test_what_is_accessed_at_once(explored, writer, reader, torn):
    found = explored(writer, reader)
    assert (found.unknown, found.states != {(0,)}) == (None, torn)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("lan %r0,%r1,0(%r2)", Cause.PROCESSOR),
        ("lpq %r0,8(%r2)", Cause.UNDEFINED),
        ("lt %r0,0(%r2); jne .+2", Cause.UNDEFINED),
        ("svc 1", Cause.UNSUPPORTED),
    ],
)
def test_what_may_trap_has_no_answer(explored, code, cause):
    assert explored("st %r1,0(%r2)", code, features=()).unknown.cause is cause
