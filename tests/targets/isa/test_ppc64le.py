"""POWER: the decoder beside the assembler, the semantics beside qemu, and the model."""

import random
import re
import struct
import subprocess

import pytest

from targets.arch.power.decode import disassemble
from targets.arch.power.encodings import ENCODINGS, PREFIXED
from targets.code.assembly import parse_assembly
from targets.code.binary import Binary

GCC = ("powerpc64le-linux-gnu-gcc", "-mcpu=power10", "-Wa,-mregnames")
#: r9 points into the scratch words. Word 4 gives the carry and the condition register.
FRAME = """ld r3,0(r3); ld r6,0(r3); ld r7,8(r3); ld r8,16(r3); ld r5,24(r3); ld r4,32(r3); mfcr r11
    mtcrf 255,r4; addc r4,r4,r4; lxv vs33,48(r3); lxv vs34,64(r3); lxv vs35,80(r3); lxv vs36,96(r3)
    lxv vs1,112(r3); addi r9,r3,144; li r10,16
    {}
    std r6,0(r3); std r7,8(r3); subf r9,r3,r9; std r9,16(r3); li r4,0; addze r4,r4; std r4,24(r3)
    mfcr r4; std r4,32(r3); stxv vs33,48(r3); stxv vs1,112(r3); mtcrf 255,r11; blr"""
REGISTERS = {
    "RT": "r6",
    "RA": "r8",
    "RA0": "r8",
    "RB": "r5",
    "RC": "r7",
    "FT": "f1",
    "FB": "f1",
    "EH": "1",
    **{f"V{role}": f"v{n}" for n, role in enumerate("TABC", 1)},
    **{f"X{role}": f"vs{n}" for n, role in enumerate("TABC", 33)},
    "XQ": "vs33",
    "XP": "vs33",
    "D": "-6(r9)",
    "DS": "-4(r9)",
    "DQ": "16(r9)",
}
NUMBERS = {
    **dict.fromkeys(("BT", "BA", "BB", "BC", "SH", "MB", "ME"), range(32)),
    **dict.fromkeys(("SH6", "MB6"), range(64)),
    "SI": range(-32768, 32768),
    "UI": range(65536),
    "SIM": range(-16, 16),
    "UIM": range(4),
    "TO": (4, 1, 16),
    "IMM8": range(256),
    "SHB": range(16),
    "DM": range(4),
    "FXM": (1, 16, 128),
    **dict.fromkeys(("BF", "BFA"), tuple(f"cr{n}" for n in range(8))),
}
#: What follows an instruction, or goes before it, to hide the bits that it leaves undefined.
UNDEFINED = {
    r"(divw|mulhw)u?\.": "{}; mtcrf 128,r5; clrldi r6,r6,32",
    r"(divw|mulhw)u?|mod.w": "{}; clrldi r6,r6,32",
    r"p?lxs.*|mtvsr(d|wa|wz)": "{}; xxpermdi vs33,vs33,vs33,0",
    r"p?lf.*|fmr": "{}; xxpermdi vs1,vs1,vs1,0",
    r"pla": "{}; subf r6,r3,r6",
    r"(l|st)xvl": "li r10,11; sldi r10,r10,56; {}",
    r"lve.x": "{}; vspltb v1,v1,15",
    r"vs[lr]": "vspltb v3,v3,0; {}",
    r"vextu.[lr]x": "rldicl r8,r8,0,61; {}",
    r"st.cx\.": "lqarx r4,r9,r10; {}; {}",
    r"m[ft](lr|ctr)": "mflr r0; mtlr r8; mtctr r5; {}; mflr r7; mfctr r9; add r9,r9,r3; mtlr r0",
}


def written(encoding, rng):
    texts = dict(REGISTERS)
    if re.match(r"l.*[xl]$|st.*[xl]\.?$", encoding.name):
        texts.update(RA0="r9", RB="r10")
    elif encoding.operands[:1] == ("RA",):
        texts.update(RA="r6", RT="r8")
    if re.match(r"p(l|st)q", encoding.name):
        texts.update(D="16(r9)")
    operands = [texts.get(field) or str(rng.choice(NUMBERS[field])) for field in encoding.operands]
    return f"{encoding.name} {', '.join(operands)}"


def every_instruction():
    rng = random.Random(0)
    encodings = [*ENCODINGS, *(one for group in PREFIXED.values() for one in group)]
    repeated = [one for one in encodings for _ in range(4 if one.name.startswith("rl") else 1)]
    splats = ["xxspltiw vs33, 2882400001", "xxsplti32dx vs33, 0, 305419896", "xxsplti32dx vs1, 1, 7"]
    return [written(encoding, rng) for encoding in repeated] + splats


def assembled(need, tmp_path, lines):
    """The assembler may put a nop before a prefixed instruction, so each has its own label."""
    labelled = (f".p2align 3\n.globl i{n}\ni{n}: {line}\n" for n, line in enumerate(lines))
    (tmp_path / "f.s").write_text("".join(labelled))
    subprocess.run([need(GCC[0]), *GCC[1:], "-c", "f.s"], cwd=tmp_path, check=True)
    binary = Binary((tmp_path / "f.o").read_bytes())
    return [binary.fetch(binary.symbols[f"i{n}"]) for n in range(len(lines))]


def test_instructions_are_read_as_they_were_written(need, tmp_path):
    lines = [line.strip().replace("mtcrf", "mtocrf") for line in every_instruction()]
    lines += [
        "mtcrf 3, r5",
        "mr r3, r4",
        "lwarx r3, 0, r4",
        "blr",
        "bctrl",
        "bnelr cr5",
        "bdzlr",
        "pld r3, -70000(r4)",
    ]
    assert [instruction.text for instruction in assembled(need, tmp_path, lines)] == lines


def test_branches(need, tmp_path):
    lines = ["b .+8", "beq .-8", "bge- cr7,.+4", "bgt+ cr1,.", "bdnz .-4", "bdz .+12", "bns cr2,.+4"]
    found = assembled(need, tmp_path, lines)
    assert [one.text.split(" 0x")[0] for one in found] == [
        "b", "beq cr0,", "bge cr7,", "bgt cr1,", "bdnz", "bdz", "bns cr2,",
    ]  # fmt: skip
    assert [one.meaning.target - one.address for one in found] == [8, -8, 4, 0, -4, 12, 4]


@pytest.mark.parametrize("word", [0, 0x7C64_2E14, 0x7C40_04AC, 0x4800_0002, 0xFC21_102B], ids=hex)
def test_what_is_not_covered_is_not_taken_for_a_neighbour(word):
    """Such as addo for add, or ptesync for sync."""
    assert list(disassemble("little", struct.pack("<I", word), 0)) == [(4, ".long", hex(word))]


@pytest.mark.slow
def test_every_instruction_does_what_it_does_under_qemu(need, disagreements):
    cases = []
    for line in every_instruction():
        frames = (frame for names, frame in UNDEFINED.items() if re.fullmatch(names, line.split()[0]))
        case = next(frames, "{}").replace("{}", line)
        if compared := re.match(r"cmp[lwd]\w* cr(\d)|[^v ]\w*\. ", line):  # it copies the summary overflow
            case += "; crclr " + str(4 * int(compared[1] or 0) + 3)
        cases.append(case)
    # A store-conditional is defined only at the size that was reserved.
    cases = [re.sub(r"lqarx(.*st(.)cx)", r"l\2arx\1", case) for case in cases]
    launcher = [need("qemu-ppc64le"), "-cpu", "power10"]
    wrong = disagreements([need(GCC[0]), *GCC[1:]], launcher, ".abiversion 2", FRAME, cases)
    assert not wrong, "\n".join(wrong)


def two_threads(first, second, condition):
    columns = [first.split(";"), second.split(";")]
    rows = (
        " | ".join((column[n:] or [""])[0] for column in columns) + " ;"
        for n in range(max(map(len, columns)))
    )
    return parse_assembly(
        "PPC t\n{ 0:r1=1; 1:r1=1; 0:r8=x; 0:r9=y; 1:r8=x; 1:r9=y; }\nP0 | P1 ;\n"
        + "\n".join(rows)
        + f"\nexists ({condition})"
    ).program


@pytest.mark.parametrize(
    ("fence", "between", "reordered"),
    [
        ("lwsync", "lwsync", False),
        ("eieio", "sync", False),
        ("isync", "sync", True),
        ("sync", "isync", True),
        ("sync", "cmpw r2,r2; bne L; L:", True),
        ("sync", "cmpw cr7,r2,r2; bne cr7,L; L: isync", False),
        ("sync", "cmpw cr7,r2,r2; bne cr6,L; L: isync", True),
        ("sync", "xor r4,r2,r2; add r8,r8,r4", False),
        ("sync", "rlwinm r4,r2,0,0,0; add r8,r8,r4", False),
        ("sync", "cmpwi r2,0; isel r8,r8,r8,2", False),
    ],
)
def test_message_passing(fence, between, reordered):
    writer, reader = f"stw r1,0(r8); {fence}; stw r1,0(r9)", f"lwz r2,0(r9); {between}; lwz r3,0(r8)"
    assert ((1, 0) in two_threads(writer, reader, r"1:r2=1 /\ 1:r3=0").outcomes().states) == reordered


@pytest.mark.parametrize(("fence", "reordered"), [("lwsync", True), ("hwsync", False)])
def test_store_buffering(fence, reordered):
    threads = (f"stw r1,0({mine}); {fence}; lwz r2,0,{other}" for mine, other in (("r8", "r9"), ("r9", "r8")))
    assert ((0, 0) in two_threads(*threads, r"0:r2=0 /\ 1:r2=0").outcomes().states) == reordered


@pytest.mark.parametrize(("litmus", "reordered"), [(False, False), (True, True)], ids=["compiled", "herd7"])
def test_an_acquiring_exchange(litmus, reordered):
    reader = "L: lwarx r2,r0,r9; stwcx. r5,r0,r9; bne L; isync; lwz r3,0(r8)"
    program = two_threads("stw r1,0(r8); sync; stw r1,0(r9)", reader, r"1:r2=1 /\ 1:r3=0")
    assert ((1, 0) in program.outcomes(program.threads[0].code.isa.model(litmus)).states) == reordered


@pytest.mark.parametrize(
    ("load", "torn"), [("lq r2,0(r8)", False), ("lqarx r2,r0,r8", False), ("ld r2,8(r8); ld r3,0(r8)", True)]
)
def test_a_quadword_is_one_access(load, torn):
    writer = "li r0,1; stq r0,0(r8); lwz r5,0(r8)"
    states = two_threads(writer, load, r"1:r2=1 /\ 1:r3=0").outcomes().states
    assert states == {(0, 0), (1, 1)} | ({(0, 1), (1, 0)} if torn else set())
