"""i686: its ways to move eight bytes, its older processors, and herd7's spelling."""

import subprocess

import pytest

from litmus.unknown import Cause
from targets.arch.x86 import I686
from targets.code.archives import atomic_library
from targets.code.assembly import parse_assembly
from targets.code.processor import Processor
from targets.code.promises import processor_of
from targets.compilers.compiler import identify
from tests.targets.code.test_compiled import built
from tests.targets.isa.threads import answered, explored

#: The array is at esi, and the result in eax.
FRAME = (
    ".intel_syntax noprefix; push esi; push ebx; mov esi,[esp+12]; mov esi,[esi]; sub esp,16; xor eax,eax;"
    "{}; add esp,16; mov ecx,[esp+16]; mov [ecx],eax; pop ebx; pop esi; ret"
)
I486, PENTIUM = Processor.having({"i486"}), Processor.having({"i486", "cx8"})
X87_STORE = "mov dword ptr [esp],1; mov dword ptr [esp+4],1; fild qword ptr [esp]; fistp qword ptr [esi]"
X87_LOAD = "fild qword ptr [esi]; fistp qword ptr [esp]; mov eax,[esp]; xor eax,[esp+4]"
EXCHANGE = "xor edx,edx; mov ebx,1; mov ecx,1; lock cmpxchg8b [esi]"


@pytest.fixture
def outcomes(need):
    return lambda first, second="nop", on=None: explored(I686, need("clang-19"), FRAME, (first, second), on)


@pytest.mark.parametrize(
    ("store", "load", "processor", "torn"),
    [
        (X87_STORE, X87_LOAD, PENTIUM, False),
        (X87_STORE, X87_LOAD, I486, True),
        (EXCHANGE, "movlps xmm0,[esi]; movlps [esp],xmm0; mov eax,[esp]; xor eax,[esp+4]", None, False),
        (EXCHANGE, "mov eax,[esi]; xor eax,[esi+4]", None, True),
    ],
)
def test_when_eight_bytes_are_torn(outcomes, store, load, processor, torn):
    assert answered(outcomes(store, load, processor)) == {(0, 0), (0, int(torn))}


def test_the_x87_moves_an_integer_beside_bytes_that_nothing_wrote(outcomes):
    move = "mov dword ptr [esp],7; fild qword ptr [esp]; fld1; fxch; fistp qword ptr [esp+8]; fstp st(0)"
    assert answered(outcomes(f"{move}; mov eax,[esp+8]")) == {(7, 0)}


@pytest.mark.parametrize(
    ("code", "processor", "lacking"),
    [
        ("mfence", PENTIUM, "sse2"),
        (EXCHANGE, I486, "cx8"),
        ("lock xadd [esi],eax", Processor.having(()), "i486"),
    ],
)
def test_an_instruction_that_the_processor_lacks_has_no_answer(outcomes, code, processor, lacking):
    unknown = outcomes(code, on=processor).unknown
    assert (unknown.cause, unknown.detail.split()[-1]) == (Cause.PROCESSOR, lacking)


@pytest.mark.parametrize(("name", "count"), [("i386", 0), ("i486", 1), ("i686", 2), ("core2", 4)])
def test_what_a_command_promises(need, name, count):
    features = ["i486", "cx8", "sse", "sse2"]
    processor = processor_of([identify(f"{need('clang-19')} --target={I686.triple} -march={name}")])
    assert list(filter(processor.promises, features)) == features[:count]


@pytest.mark.parametrize(
    ("code", "result"),
    [
        ("fldz; fld1; fucompp; fnstsw ax; sahf; seta al; movzx eax,al", 1),
        ("fld1; fldz; fcompp; fnstsw ax; and eax,0x4500", 0x100),
        ("mov eax,6; stc; rcr eax,1; rcl eax,1; cmc; adc eax,0", 6),
        ("push 5; call 1f; jmp 2f; 1: mov eax,[esp+4]; ret 4; 2:", 5),
        ("call 1f; 1: call 2f; 2: pop eax; pop ecx; sub eax,ecx", 5),
    ],
)
def test_what_only_32_bit_code_does(outcomes, code, result):
    assert answered(outcomes(code)) == {(result, 0)}


#: Only the code that it chooses for a Pentium has the instruction, and that tells the two apart.
LIBRARY = """#include <cpuid.h>
static int older(long long *p) { return 1; }
static int newer(long long *p) { return 2 + __sync_val_compare_and_swap(p, 0, 0); }
static void *choose(void) { unsigned a, b, c, d = 0; __get_cpuid(1, &a, &b, &c, &d);
    return d & bit_CMPXCHG8B ? newer : older; }
int load(long long *) __asm__("__atomic_load_8") __attribute__((ifunc("choose")));"""


@pytest.mark.parametrize(("processor", "results"), [(I486, {1, 2}), (PENTIUM, {2})])
def test_a_library_that_asks_the_processor(need, tmp_path, outcomes, processor, results):
    (tmp_path / "l.o").write_bytes(built(f"{need('clang-19')} --target={I686.triple} -O1", LIBRARY))
    subprocess.run([need("ar"), "rc", "l.a", "l.o"], cwd=tmp_path, check=True)
    library = atomic_library((tmp_path / "l.a").read_bytes())
    found = outcomes(
        "mov [esp],esi; call __atomic_load_8", on=Processor(processor.promises, libatomic=lambda: library)
    )
    assert answered(found) == {(result, 0) for result in results}


@pytest.mark.parametrize(
    ("code", "state"),
    [
        ("MOV [x],$7; MOV EAX,[x]", (7, 7)),
        ("MOV EAX,2; XCHG [x],EAX; LOCK; INC [x]; LOCK ADD (ESI),$-1", (5, 2)),
        ("MOVB [%p],$1; MOV EAX,$-1; MOVW EAX,[x]", (1, 1)),
        ("CMP [x],$5; JE L; MOV EAX,$1; L: MFENCE", (0, 5)),
    ],
)
def test_herd7s_spelling(code, state):
    test = parse_assembly(f"X86 t\n{{ x=5; 0:ESI=x; %p=x; }}\nP0 ;\n{code} ;\nlocations [0:EAX; x]")
    assert test.program.outcomes().states == {state}
