"""Litmus tests as whole programs have the states that the symbolic executor finds in the same code."""

import pytest

from litmus.emit import HEADER, emit
from litmus.syntax import parse_test
from litmus.types import Int
from targets.code.compiled import compiled_program
from tests.samples import HOSTED_ARCHS, rows

#: ``@`` stands for relaxed.
TESTS = [
    """{ } P0(atomic_int* x, atomic_int* y) { atomic_store_explicit(x, 1, @);
       atomic_thread_fence(memory_order_release); atomic_store_explicit(y, 1, @); }
       P1(atomic_int* x, atomic_int* y) { int r = atomic_load_explicit(y, @);
       int s = atomic_load_explicit(x + (r >> 1), @); } locations [1:r; 1:s]""",
    """{ x = 1; } P0(atomic_int* x) { int r = *x; while (!atomic_compare_exchange_weak(x, &r, 3 * r)); }
       P1(atomic_int* x) { int r = 1; int s = atomic_compare_exchange_weak_explicit(x, &r, 7, @, @); }
       locations [x; 0:r; 1:s]""",
    """{ } struct s { _Atomic char a; _Atomic char b; short c : 5; };
       P0(struct s* s) { int r = atomic_fetch_add(&s->a, 200); s->c = -3; }
       P1(struct s* s) { char e = 0; atomic_compare_exchange_strong(&s->b, &e, 7); s->a = 1; }
       locations [0:r; s.a; s.b; s.c]""",
    """{ } P0(atomic_int* x) { *x = 1; } P1(atomic_int* x) { int r = 0; while (!*x) r = 1; }
       locations [1:r]""",
]
DRIVER = """
static void *run{n}(void *out) {{
  void (*volatile thread)(void *const *, void *) = {prefix}P{n};  // so that it is not inlined
  thread(locations, out);
  return 0;
}}
static _Alignas(16) char out{n}[{size}];
"""


def whole(test, emitted, prefix):
    """It prints the bytes of each variable of the state."""
    lines = [
        "int pthread_create(), pthread_join(), printf(const char *, ...);",
        *(
            f"static _Alignas(16) unsigned char location{n}[] = {{{', '.join(map(str, image.data))}}};"
            for n, image in enumerate(emitted.images)
        ),
        "static void *const locations[] = {",
        *(f"location{n}," for n in range(len(emitted.images))),
        "};",
        *(DRIVER.format(n=n, prefix=prefix, size=size + 1) for n, size in enumerate(emitted.out_sizes)),
        "int main(void) { unsigned long threads[8];",
        *(f"pthread_create(threads + {n}, 0L, run{n}, out{n});" for n in range(len(test.threads))),
        *(f"pthread_join(threads[{n}], 0L);" for n in range(len(test.threads))),
    ]
    for slot in emitted.slots:
        place = f"out{slot.thread}" if slot.location is None else f"location{slot.location}"
        bits = f"*(__UINT{8 * slot.size}_TYPE__ *)({place} + {slot.offset}) >> {slot.shift}"
        lines.append(f'printf("%llu ", (unsigned long long)({bits}));')
    return "\n".join([HEADER, emitted.source, *lines, "return 0; }"])


def difference(stepped, command, test):
    emitted = emit(test, "t_")
    program = stepped(command, whole(test, emitted, "t_"))
    right, found = compiled_program(test, emitted, "t_", program.code).outcomes(seconds=60), program.explore()
    assert (right.unknown, found.unknown, found.fault) == (None, None, None)
    return right.states ^ {
        tuple(
            slot.type.convert(int(text)) for slot, text in zip(emitted.slots, main.text.split(), strict=True)
        )
        for outcome in found.outcomes
        for _, main in outcome.results
    }


def is_plain(test):
    emitted = emit(test, "t_")
    whole_numbers = all(
        isinstance(slot.type, Int) and slot.size in (1, 2, 4, 8) and not slot.type.is_bool
        for slot in emitted.slots
    )
    return whole_numbers and not emitted.ends and not any(image.pointers for image in emitted.images)


@pytest.mark.parametrize("arch", HOSTED_ARCHS, ids=str)
def test_the_two_executors_agree(stepped, arch):
    written = [f"C t\n{text}".replace("@", "memory_order_relaxed") for text in TESTS]
    drawn = [row["text"] for row in rows("drawn")[HOSTED_ARCHS.index(arch) :: 4][:2]]
    for index, test in enumerate(filter(is_plain, map(parse_test, written + drawn))):
        command = f"{arch.cross_gcc} -O{index % 3} -fno-strict-aliasing"
        assert not difference(stepped, command, test), test.text
