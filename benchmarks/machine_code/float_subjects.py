"""Make tests of the programs over floats."""

from collections.abc import Callable
from functools import partial

from benchmarks.machine_code.differential import Subject
from benchmarks.machine_code.float_programs import COMPLEX, MAKERS, Program
from litmus.data_layout import DataLayout
from litmus.emit import emit
from litmus.syntax import parse_test
from targets.compilers.choose import machine_for
from targets.compilers.compiler import Compiler
from targets.compilers.support import breaks_wide_atomics

#: The bytes of a number that are not padding.
_SIZE = "_Generic(v, long double: __LDBL_MANT_DIG__ == 64 ? 10 : sizeof v, default: sizeof v)"
_MACROS = "\n".join(
    f"#define {name}(a, b) __builtin_complex(({ctype})(a), ({ctype})(b))" for ctype, name in MAKERS.items()
)


def _scalars(program: Program) -> list[str]:
    found = []
    for name, ctype in (program.registers | program.locations).items():
        whole = name if name in program.registers else f"(*({ctype} *){name})"
        if ctype in COMPLEX:
            found += [f"__real__ {whole}", f"__imag__ {whole}"]
        else:
            found += [f"{whole}.{member}" for member in program.members] if "struct" in ctype else [whole]
    return found


def as_bytes(layout: DataLayout, quadwords: bool, seed: int) -> Subject:
    """A program whose state is the bits of its results, with no oracle's view of its types.

    The test only declares memory: its code is replaced by the program's.
    """
    program = Program(seed, seed % 4 < 2, quadwords, layout.has_int128)
    scalars = _scalars(program)
    sizes = dict.fromkeys(program.locations, 4) | {f"o{n}": 16 for n in range(-(-len(scalars) // 8))}
    memory = " ".join(f"uint64_t {name}[{size}] = {{0}};" for name, size in sizes.items())
    test = parse_test(
        f"C floats-{seed}\n{{ {memory} }}\n"
        f"P0({', '.join(f'uint64_t* {name}' for name in sizes)}) {{ }}\n"
        f"locations [{'; '.join(f'o{n // 16}[{n % 16}]' for n in range(2 * len(scalars)))}]\n",
        layout=layout,
    )
    at = {location.name: f"locations[{index}]" for index, location in enumerate(test.locations)}
    lines = [
        _MACROS,
        program.prelude,
        f"void t{seed}_P0(void *const *locations, void *unused) {{",
        *(
            f"{text} = {at[name]};"
            for name, text in zip(program.locations, program.parameters(), strict=True)
        ),
        *(
            f"*({ctype} *){name} = ({ctype}){{{program.initial[name].strip('{}')}}};"
            for name, ctype in program.locations.items()
        ),
        '__asm__ volatile("" ::: "memory");',
        *program.body,
        '__asm__ volatile("" ::: "memory");',
        *(
            f"{{ __auto_type v = {scalar}; "
            f"__builtin_memcpy((char *){at[f'o{n // 8}']} + {n % 8 * 16}, &v, {_SIZE}); }}"
            for n, scalar in enumerate(scalars)
        ),
        "}\n",
    ]
    return Subject(test, emit(test, f"t{seed}_"), "\n".join(lines))


def as_litmus(target: DataLayout, quadwords: bool, seed: int) -> Subject:
    """A tame program as a test for the oracle."""
    program, shown = Program(seed, True, quadwords, target.has_int128), []
    for name, ctype in (program.registers | program.locations).items():
        parts = ("real", "imag") if ctype in COMPLEX else program.members if "struct" in ctype else ()
        whole = f"0:{name}" if name in program.registers else name
        shown += [f"{whole}.{part}" for part in parts] or [whole]
    lines = [
        f"C floats-{seed}",
        f"{{ {' '.join(f'{name} = {value};' for name, value in program.initial.items())} }}",
        program.prelude,
        f"P0({', '.join(program.parameters())}) {{",
        *program.body,
        "}",
        f"locations [{'; '.join(shown)}]",
    ]
    test = parse_test("\n".join(lines), layout=target)
    emitted = emit(test, f"t{seed}_", target=target)
    return Subject(test, emitted, emitted.source, for_oracle=True)


def float_subjects(compiler: Compiler, for_oracle: bool) -> Callable[[int], Subject]:
    """By seed, for the machine that runs this compiler's code."""
    quadwords = not breaks_wide_atomics(machine_for(compiler))
    return partial(as_litmus if for_oracle else as_bytes, compiler.arch.layout, quadwords)
