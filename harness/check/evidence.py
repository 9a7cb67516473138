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
from targets.compilers.compile import compile_argv, compile_source
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.options import program_and_options, words_of
from targets.compilers.redact import redact

EXECUTION = "execution.txt"
_SECONDS = 10.0


def picture(checked: Checked) -> Picture:
    """An execution that reaches the first forbidden state, over the disassembly."""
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
        compiler, stem = compilers[number], "test" if place == 1 else f"test-{place}"
        files[stem + PurePath(compiler.source).suffix] = source = build.source(mix, number)
        compiled = (
            compile_source(compiler, source, compile_seconds, assembly=True) if checked.witness else None
        )
        if compiled and compiled.status is Status.OK:
            files[f"{stem}.s"] = compiled.output.decode(errors="replace")
        program, options = program_and_options(compiler.command)
        assembly = f"{stem}.s" in files
        argv = compile_argv(compiler, compiler.source, "test.s" if assembly else "test.o", assembly)
        steps.append(
            {
                "variable": "CC" if place == 1 else f"CC{place}",
                "stem": stem,
                "ending": PurePath(compiler.source).suffix,
                "program": program,
                "flags": words_of(options),
                "arguments": argv[len(compiler.command) :],
            }
        )
    if checked.witness:
        drawn = picture(checked)
        files |= {EXECUTION: as_text(drawn), "execution.svg": as_svg(drawn)}
        files["disassembly.txt"] = _disassembly(checked, mix)
    files["reproduce.sh"] = render(
        "check/reproduce.sh.j2",
        name=case.test.name,
        steps=steps,
        at_compile_time=at_compile_time,
        arch=compilers[0].arch,
        seconds=f"{HANG_FACTOR * compile_seconds:g}",
        compares=all(f"{step['stem']}.s" in files for step in steps),
    )
    return files


def _disassembly(checked: Checked, mix: Mix) -> str:
    parts = []
    for name, number, binary in checked.build.functions(mix):
        entry = binary.symbols[name]
        lines = [f"  {each.address:#x}  {each.text}\n" for each in instructions_of(binary, entry)]
        parts.append(f"{name}, from {redact(checked.build.compilers[number].text)}\n{''.join(lines)}")
    return "\n".join(parts)
