"""herd7's assembly tests: their states, their dialects, and what is wrong with a bad one."""

import json
import subprocess
import sys

import pytest

from litmus.condition import holds
from litmus.errors import InputError
from targets.code.assembly import parse_assembly
from tests.samples import rows

#: herd7 7.57 lets an exchange of 2 read the only write of 1, and that write still come last. The Intel manual
#: makes an exchange atomic, and later releases of herd7 agree.
EXCHANGE_OVERWRITTEN = {
    **{f"x86_64_{n:03}": {"0:rax": 1, "x": 1} for n in (21, 25, 36, 52, 60, 70, 82, 120, 126)},
    **{f"x86_64_{n:03}": {"1:rax": 1, "y": 1} for n in (31, 34)},
    "x86_64_087": {"0:rbx": 1, "x": 1},
}


def outcomes(text):
    return parse_assembly(text).program.outcomes(seconds=60)


def written(language, initial, threads, condition):
    columns = [[f"P{number}", *thread.split("; ")] for number, thread in enumerate(threads)]
    lines = [[(c[row] if row < len(c) else "") for c in columns] for row in range(max(map(len, columns)))]
    return "\n".join(
        [f"{language} t", f"{{ {initial} }}", *(" | ".join(row) + " ;" for row in lines), condition]
    )


def allows(text):
    test = parse_assembly(text)
    found = test.program.outcomes(seconds=60)
    assert found.unknown is None
    return any(
        holds(test.condition.proposition, dict(zip(found.variables, s, strict=True))) for s in found.states
    )


@pytest.mark.parametrize("update", ["SWPH W2,W1,[X0]", "LDXRH W1,[X0]; STXRH W4,W2,[X0]"])
def test_mixed_sizes_of_one_location_are_read_in_order(update):
    """Arm's AARCH-24643: once half of a write was read, a later load cannot miss its other half."""
    threads = [f"MOV W2,#7; {update}; LDAR W3,[X0]", "STR W1,[X0]"]
    initial = "uint32_t x; 0:X0=x; 1:X0=x; uint32_t 1:X1=0x50005"
    assert not allows(written("AArch64", initial, threads, "exists (0:X1=5 /\\ 0:X3=7 /\\ 0:X4=0)"))
    assert allows(written("AArch64", initial, threads, "exists (0:X1=5 /\\ 0:X3=0x50007 /\\ 0:X4=0)"))


def test_the_value_that_an_atomic_add_writes_orders_what_depends_on_reading_it_back():
    reader = "MOV W1,#2; LDADD W1,W0,[X2]; LDADD W1,W4,[X2]; LDAR W5,[X2]; MOV W6,#1; STR W6,[X3]"
    threads = ["LDR W0,[X3]; MOV W1,#1; STLR W1,[X2]", reader]
    initial, condition = "0:X2=y; 0:X3=x; 1:X2=y; 1:X3=x", "exists (0:X0=1 /\\ 1:X0=1)"
    assert not allows(written("AArch64", initial, threads, condition))
    swapping = [thread.replace("LDADD", "SWP") for thread in threads]
    assert allows(written("AArch64", initial, swapping, condition))


@pytest.mark.parametrize("corpus", ["aarch64", "ppc64", "riscv64", "x86_64"])
def test_states_are_those_of_herd(corpus):
    assert rows(f"machine/{corpus}")
    for row in rows(f"machine/{corpus}"):
        found, states = outcomes(row["text"]), row["machine"]["states"]
        if impossible := EXCHANGE_OVERWRITTEN.get(row["name"]):
            assert any(impossible.items() <= state.items() for state in states), row["name"]
            states = [state for state in states if not impossible.items() <= state.items()]
        expected = {tuple(state[name] for name in found.variables) for state in states}
        assert (found.states, found.unknown) == (expected, None), row["text"]


@pytest.mark.parametrize(
    ("reader", "reordered"),
    [
        ("LDR W0,[X2]", True),
        ("LDAR W0,[X2]", False),
        ("LDAPR W0,[X2]", False),
        ("LDR W0,[X2]; DMB ISHLD", False),
        ("LDR W0,[X2]; DMB ISHST", True),
        ("LDR W0,[X2]; DMB NSH", True),
        ("LDR W0,[X2]; EOR W5,W0,W0; ADD X1,X1,W5,SXTW", False),
        ("LDR W0,[X2]; CBNZ W0,L; L:", True),
        ("LDR W0,[X2]; CBNZ W0,L; L: ISB", False),
        ("LDR W0,[X2]; CMP W0,#1; CSEL X1,X1,X1,EQ", True),
        ("LDR W0,[X2]; STR W0,[X3]; LDR W5,[X3]; EOR W5,W5,W5; ADD X1,X1,W5,SXTW", False),
        ("LDADD WZR,W0,[X2]; DMB ISHLD", False),
        ("MOV W5,#2; STADD W5,[X2]; DMB ISHLD; LDR W0,[X2]; SUB W0,W0,#2", True),
    ],
)
def test_message_passing_on_arm(reader, reordered):
    threads = ["MOV W0,#1; STR W0,[X1]; STLR W0,[X2]", f"{reader}; LDR W4,[X1]"]
    initial = "0:X1=x; 0:X2=y; 1:X1=x; 1:X2=y; 1:X3=z;"
    assert allows(written("AArch64", initial, threads, r"exists (1:X0=1 /\ 1:X4=0)")) == reordered


@pytest.mark.parametrize(
    ("accesses", "reordered"),
    [
        ("sw t0,0(a0); fence rw,rw; lw a2,0(a1)", False),
        ("sw t0,0(a0); fence w,r; lw a2,0(a1)", False),
        ("sw t0,0(a0); fence iorw,ow; lw a2,0(a1)", True),
        ("sw t0,0(a0); fence.tso; lw a2,0(a1)", True),
        ("amoswap.w.aq zero,t0,(a0); lw a2,0(a1)", False),
        ("amoswap.w zero,t0,(a0); fence r,r; lw a2,0(a1)", False),
        ("amoswap.w.rl zero,t0,(a0); lw a2,0(a1)", True),
        ("amoswap.w.rl zero,t0,(a0); lr.w.aq a2,(a1)", False),
    ],
)
def test_store_buffering_on_riscv(accesses, reordered):
    text = written(
        "RISCV", "0:a0=x; 0:a1=y; 1:a0=y; 1:a1=x;", [f"li t0,1; {accesses}"] * 2, r"exists (0:a2=0 /\ 1:a2=0)"
    )
    assert allows(text) == reordered


@pytest.mark.parametrize(("stored", "reordered"), [("r1", False), ("r5", True)])
def test_the_result_of_stwcx_depends_on_its_registers_as_in_herd(stored, reordered):
    writer = "li r1,1; stw r1,0(r2); lwsync; stw r1,0(r4)"
    reader = f"lwarx r1,r0,r4; stwcx. {stored},r0,r4; bne L; L: isync; lwz r3,0(r2)"
    text = written("PPC", "0:r2=x; 0:r4=y; 1:r2=x; 1:r4=y;", [writer, reader], r"exists (1:r1=1 /\ 1:r3=0)")
    assert allows(text) == reordered


@pytest.mark.parametrize(
    ("between", "reordered"), [("nop", True), ("sfence", True), ("mfence", False), ("lock;incl (z)", False)]
)
def test_store_buffering_on_x86_as_in_herd(between, reordered):
    threads = [f"movl $1,({own}); {between}; movl ({other}),%eax" for own, other in ("xy", "yx")]
    assert allows(written("X86_64", "", threads, r"exists (0:rax=0 /\ 1:rax=0)")) == reordered


@pytest.mark.parametrize(("load", "torn"), [("LDR X4,[X1]; LSR X5,X4,#32", False), ("LDP W4,W5,[X1]", True)])
def test_only_a_single_access_is_atomic(load, torn):
    threads = ["MOV X0,#0x100000001; STR X0,[X1]", load, "LDR W0,[X1]"]
    initial = "uint64_t x; 0:X1=x; 1:X1=x; 2:X1=x;"
    assert allows(written("AArch64", initial, threads, r"exists (1:X4=1 /\ 1:X5=0)")) == torn


def test_a_retry_loop_is_no_bound():
    increment = "L: LDXR W0,[X1]; ADD W0,W0,#1; STXR W2,W0,[X1]; CBNZ W2,L"
    found = outcomes(written("AArch64", "0:X1=x; 1:X1=x; 2:X1=x;", [increment] * 3, "exists (x=3)"))
    assert (found.states, found.unknown) == ({(3,)}, None)


def test_a_failed_turn_counts_if_it_leaves_a_trace():
    loop = "L: LDXR W0,[X1]; STXR W2,W0,[X1]; CBZ W2,End; MOV W3,#1; B L; End:"
    found = outcomes(written("AArch64", "0:X1=x;", [loop], "exists (0:X3=1)"))
    assert (found.states, found.unknown) == ({(0,), (1,)}, None)


def test_a_loop_without_end_is_unknown():
    loop = "L: ADD W3,W3,#1; LDR W0,[X1]; CBZ W0,L"
    found = outcomes(
        written("AArch64", "0:X1=x; 1:X1=x;", [loop, "MOV W0,#1; STR W0,[X1]"], "exists (0:X3=1)")
    )
    assert "the loop at line 4" in str(found.unknown)


def test_types_arrays_pointers_and_symbolic_registers():
    initial = "int a[2] = {1, -2}; int *p = &a; %p=p; uint8_t 0:X2; int64_t 0:X3;"
    thread = "LDR X0,[%p]; LDR W2,[X0,#4]; LDRSW X3,[X0,#4]; STR W2,[X0]; ADD X0,X0,#4"
    found = outcomes(written("AArch64", initial, [thread], "locations [a; p; 0:X0; 0:W2; 0:X3]"))
    assert found.variables == ("0:X0", "0:X2", "0:X3", "a[0]", "a[1]", "p")
    assert found.states == {("a+4", 254, -2, -2, -2, "a")}


@pytest.mark.parametrize(
    "instruction",
    ["TLBI VMALLE1", "LDR W0", "LDR W0,[X1", "ADD W0,W1,[X1]", "B Nowhere", "LDR W0,[X9]", "MOV"],
)
def test_an_instruction_without_meaning_is_named(instruction):
    found = outcomes(written("AArch64", "0:X1=x;", [f"NOP; {instruction}"], "exists (x=0)"))
    assert str(found.unknown).endswith(f": {instruction} at line 5")
    assert not found.states


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("BPF t\n{ }\nP0 ;\nnop ;", 1, "cannot read BPF tests"),
        ("AArch64 t\nVariant=vmsa\n{ }\nP0 ;", 1, "variant 'vmsa'"),
        ("AArch64 t\n{ }\nP1 | P0 ;", 3, "threads' names"),
        ("AArch64 t\n{ }\nP0 | P1 ;\nNOP ;", 4, "1 columns"),
        ("AArch64 t\n{ }\nP0 ;\nL: ;\nL: ;", 5, "defined twice"),
        ("AArch64 t\n{ }\nP0 ;\nB .+64 ;", 4, "jumps out"),
        ("AArch64 t\n{\n0:Y1=x; }\nP0 ;", 3, "'Y1' is not a register"),
        ("AArch64 t\n{\n1:X1=x; }\nP0 ;", 3, "no thread 1"),
        ("AArch64 t\n{ float x; }\nP0 ;", 2, "type 'float'"),
        ("AArch64 t\n{ x = 1 2; }\nP0 ;", 2, "cannot read the value"),
        ("AArch64 t\n{ int a[1] = {1, 2}; }\nP0 ;", 2, "too many values"),
        ("RISCV t\n{ }\nP0 ;\n\nexists (0:X99=1)", 5, "not a register"),
        ("RISCV t\n{ int a[2]; }\nP0 ;\nexists (a[2]=1)", 4, "no part of a"),
    ],
)
def test_bad_input(text, line, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parse_assembly(text, "t.litmus")
    assert (caught.value.file, caught.value.line) == ("t.litmus", line)


@pytest.mark.parametrize(("model", "count"), [("c11", 4), ("sc", 3), ("strong.cat", 3)])
def test_the_command(tmp_path, model, count):
    thread = "MOV W0,#1; STR W0,[X1]; LDR W3,[X2]"
    text = written("AArch64", "0:X1=x; 0:X2=y; 1:X1=y; 1:X2=x;", [thread] * 2, r"exists (0:X3=0 /\ 1:X3=0)")
    (tmp_path / "t.litmus").write_text(text)
    (tmp_path / "strong.cat").write_text("acyclic po | [L] ; po | rf | co | fr")
    command = [sys.executable, "-m", "c4py", "outcomes", "t.litmus", "--json", "--model", model]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    record = json.loads(done.stdout)
    assert (len(record["states"]), record["racy"]) == (count, False)
    assert {"0:X3": 1, "1:X3": 1} in record["states"]
