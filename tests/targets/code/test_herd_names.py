"""Models that use the names which herd7 predefines, and herd7's MIPS dialect."""

import pytest

from litmus.errors import InputError
from targets.code.assembly import parse_assembly

COHERENT = "acyclic po-loc | rf | co | fr\n"


@pytest.fixture
def states(tmp_path):
    def explore(text, model=None):
        test = parse_assembly(text)
        (tmp_path / "my.cat").write_text(f'"mine"\n{model}')
        found = test.program.outcomes(test.model_for(str(tmp_path / "my.cat") if model else "c11"), 60)
        assert not found.unknown
        return found.states

    return explore


THROUGH_MEMORY = """AArch64 t { 0:X1=x; 0:X2=y; 1:X1=x; 1:X2=y; 1:X3=z; }
    P0          | P1                  ;
    MOV W0,#1   | LDR W0,[X2]         ;
    STR W0,[X1] | STR W0,[X3]         ;
    DMB ISH     | LDR W4,[X3]         ;
    STR W0,[X2] | EOR W4,W4,W4        ;
                | LDR W5,[X1,W4,SXTW] ;
    exists (1:X0=1 /\\ 1:X5=0)"""


def test_dependencies_that_a_model_builds_from_registers_are_replaced(states):
    axiom = "acyclic [Exp]; (addr | fencerel(DMB.SY) | rfe | fre | [TLBI]; iico_ctrl)"
    assert (1, 0) in states(THROUGH_MEMORY, COHERENT + axiom)
    assert (1, 0) not in states(THROUGH_MEMORY, f"{COHERENT}let addr = (iico_data | rf-reg)+\n{axiom}")


def test_any_other_use_of_registers_is_refused_by_name(states):
    with pytest.raises(InputError, match="a check that needs `rf-reg`"):
        states(THROUGH_MEMORY, "let rec flow = rf-reg | flow; flow\nacyclic flow | po")


def test_an_amo_is_one_event_unless_the_model_joins_its_halves(states):
    test = """RISCV t { 0:x5=1; 0:x6=x; 0:x7=y; 0:x8=z; 1:x5=1; 1:x6=x; 1:x7=y; }
        P0                  | P1          ;
        sw x5,0(x6)         | sw x5,0(x7) ;
        fence w,w           | fence rw,rw ;
        amoswap.w x9,x5,(x8) | lw x10,0(x6) ;
        fence r,r           |             ;
        lw x10,0(x7)        |             ;
        exists (0:x10=0 /\\ 1:x10=0)"""
    fenced = "[W]; fencerel(Fence.w.w); [W] | [R]; fencerel(Fence.r.r); [R] | fencerel(Fence.rw.rw)"
    assert (0, 0) not in states(test, f"{COHERENT}acyclic {fenced} | fre")
    assert (0, 0) in states(test, f"{COHERENT}acyclic {fenced} | fre | amo")


@pytest.mark.parametrize(("barrier", "weak"), [("sync", False), ("nop", True)])
@pytest.mark.parametrize("model", [None, COHERENT + "acyclic [R]; po | fencerel(SYNC) | rfe | fre"])
def test_mips_lets_a_write_be_passed(states, barrier, weak, model):
    test = f"""MIPS t {{ %a0=x; %b0=y; %a1=x; %b1=y; }}
        P0            | P1           ;
        ori %T2,$0,1  | lw $2,0(%b1) ;
        sw %T2,0(%a0) | lw v1,(%a1)  ;
        {barrier}     |              ;
        sw %T2,0(%b0) |              ;
        exists (1:$2=1 /\\ 1:$3=0)"""
    assert ((1, 0) in states(test, model)) == weak


def test_mips_extends_constants_as_herd7_does(states):
    test = """MIPS t { int64_t 0:v0; 0:$3=7; 0:a4=P0:L; }
        P0; daddiu v0,zero,65535; ori $a5,$0,-1; dext t0,a5,12,8; jr a4; li $3,0; L: nop;
        locations [0:v0; 0:$3; 0:t0; 0:a5]"""
    assert states(test) == {(-1, 7, 15, 65535)}
