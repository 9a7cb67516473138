"""What shows a checked failure: its execution, its code, and a script that makes that code again."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from harness.check.builds import Mix
from harness.check.listing import instructions_of
from harness.check.verdicts import Checked, check
from harness.observation import Case, Effort
from harness.rendering import render
from litmus.condition import one_of_states, sorted_states
from litmus.explain import Picture, as_svg, as_text
from litmus.logs import state_line
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.compile import compile_argv, compile_source, input_of
from targets.compilers.compiler import C_SOURCE, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.options import program_and_options, words_of
from targets.compilers.redact import redact

EXECUTION = "execution.txt"
_SECONDS = 10.0


def picture(checked: Checked) -> Picture:
    """An execution that reaches the first forbidden state, over the disassembly or the IR."""
    assert checked.witness
    test, program = checked.build.test, checked.build.program(checked.witness)
    state = sorted_states(checked.seen.forbidden)[0]
    title = f"{test.name}: {program.model.name} allows {state_line(test.variables, state)}"
    return program.picture(title, one_of_states(test.variables, [state]))[1]


def evidence(
    case: Case, compilers: Sequence[Compiler], compile_seconds: float, at_compile_time: bool
) -> Mapping[str, str]:
    """Files, by name."""
    (checked,) = check([case], compilers, compile_seconds, Effort(seconds=_SECONDS))
    build = checked.build
    failing = build.failure()
    alone = compilers.index(failing[0]) if failing else 0
    mix = checked.witness or Mix((alone,) * len(case.test.threads))
    files, steps = {}, []
    for place, number in enumerate(mix.compilers, 1):
        compiler, stem, source = compilers[number], _stem(place), build.source(mix, number)
        if compiler.reads_ir:
            files[C_SOURCE] = source
        name, contents = input_of(compiler, source)
        files[stem + PurePath(name).suffix] = contents.decode(errors="replace")
        compiled = (
            compile_source(compiler, source, compile_seconds, assembly=True) if checked.witness else None
        )
        if compiled and compiled.status is Status.OK:
            files[f"{stem}.s"] = compiled.output.decode(errors="replace")
        steps.append((compiler, f"{stem}.s" in files))
    if checked.witness:
        drawn = picture(checked)
        files |= {EXECUTION: as_text(drawn), "execution.svg": as_svg(drawn)}
        if not compilers[0].emits_ir:
            files["disassembly.txt"] = _disassembly(checked, mix)
    files["reproduce.sh"] = script(case.test.name, steps, compile_seconds, at_compile_time)
    return files


def script(
    name: str, steps: Sequence[tuple[Compiler, bool]], compile_seconds: float, at_compile_time: bool
) -> str:
    """Each step is a compiler, and whether the assembly or the IR that it gave was kept."""

    def described(place: int, compiler: Compiler, assembly: bool) -> dict[str, object]:
        program, options = program_and_options(compiler.command)
        argv = compile_argv(compiler, compiler.source, "test.s" if assembly else "test.o", assembly)
        return {
            "variable": "CC" if place == 1 else f"CC{place}",
            "stem": _stem(place),
            "ending": PurePath(compiler.source).suffix,
            "program": program,
            "flags": words_of(options),
            "arguments": argv[len(compiler.command) :],
        }

    first = steps[0][0]
    return render(
        "check/reproduce.sh.j2",
        name=name,
        steps=[described(place, *step) for place, step in enumerate(steps, 1)],
        at_compile_time=at_compile_time,
        arch=None if first.emits_ir else first.arch,
        seconds=f"{HANG_FACTOR * compile_seconds:g}",
        compares=all(assembly for _, assembly in steps),
    )


def _stem(place: int) -> str:
    return "test" if place == 1 else f"test-{place}"


def _disassembly(checked: Checked, mix: Mix) -> str:
    parts = []
    for name, number, binary in checked.build.functions(mix):
        entry = binary.symbols[name]
        lines = [f"  {each.address:#x}  {each.text}\n" for each in instructions_of(binary, entry)]
        parts.append(f"{name}, from {redact(checked.build.compilers[number].text)}\n{''.join(lines)}")
    return "\n".join(parts)
