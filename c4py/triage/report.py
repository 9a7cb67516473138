"""Write ``report.md``, ready for a compiler's bug tracker, and the script that C-Vise needs."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import jinja2

from c4py.findings.finding import Finding
from c4py.findings.folder import REPORT
from c4py.findings.signature import Signature
from c4py.triage.interestingness import SCRIPT, interestingness_script
from harness.check.evidence import EXECUTION
from harness.observation import Verdict
from harness.stress.pieces import source_of
from litmus.condition import State, sorted_states
from litmus.errors import EnvironmentFailure, InputError
from litmus.logs import histogram_lines, state_line
from targets.compilers.compile import Compiled, compile_source
from targets.compilers.compiler import C_SOURCE, CXX_SOURCE, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.redact import redact, redact_parts

#: Directives and comments that say nothing of what the code does.
_NOISE = re.compile(
    r"\s*(\.(cfi_\w+|file|loc|ident|p2align|align|type|size|globl|text|addrsig\w*|attribute|option)\b"
    r"|\.L(FB|FE|func_\w+|tmp|VL|BB|BE)\d+:|(#|//)( |$)|$)"
)
_FURTHER_SOURCE = re.compile(r"test-\d+\.c(pp)?")
_DEBUG_SECTION = re.compile(r"\s*\.section\s+\"?\.(debug|note)")
EXPECTED_AND_SEEN = {
    Verdict.COMPILER_CRASH: ("The compiler compiles the file.", "It crashes."),
    Verdict.COMPILER_TIMEOUT: ("The compiler ends.", "It had not ended at ten times the time limit."),
    Verdict.COMPILE_ERROR: ("The compiler takes the file, which is valid C.", "It refuses it."),
    Verdict.RUN_CRASH: ("The program ends normally: it has no undefined behaviour.", "It crashes."),
    Verdict.RUN_TIMEOUT: ("The program ends: no thread of it can wait for ever.", "It hangs."),
}


def with_report(finding: Finding) -> Finding:
    """Call this last: the report shows the test, the flags and the reproducer as they are now."""
    name = source_name(finding)
    source = finding.files.get(name) or source_of(finding.case.test)
    files = {REPORT: redact(_report(finding, name, source), [*finding.commands, finding.baseline])}
    if finding.kind in (Verdict.COMPILER_CRASH, Verdict.COMPILER_TIMEOUT):
        seen, limit = finding.seen, finding.target.compile_seconds
        with suppress(EnvironmentFailure, InputError):
            script = interestingness_script(
                finding.bench().compiler, Status(seen.verdict), seen.title, seen.message, limit
            )
            files |= {SCRIPT: script, name: source}
    return replace(finding, files={**finding.files, **files})


def source_name(finding: Finding) -> str:
    """Of what its compiler was given. Where C and C++ are mixed, the test's language may not tell."""
    return CXX_SOURCE if finding.case.test.language.cxx or CXX_SOURCE in finding.files else C_SOURCE


def _report(finding: Finding, first: str, source: str) -> str:
    seen, variables, commands = finding.seen, finding.case.test.variables, finding.commands
    sources = {first: source} | {
        name: text for name, text in sorted(finding.files.items()) if _FURTHER_SOURCE.fullmatch(name)
    }
    # Where only some of the mixed compilers have a part, the script alone knows which.
    if len(sources) == len(commands):
        mode = "-c" if _assembles(finding) else "-S"
        commands = [f"{cc} {mode} {name}" for cc, name in zip(commands, sources, strict=True)]

    def lines_of(states: Iterable[State]) -> list[str]:
        return [state_line(variables, state) for state in sorted_states(states)]

    return _template("finding.md.j2").render(
        finding=finding,
        title=public_title(finding.signature, seen.message, finding.commands),
        command="\n".join(commands),
        lines_of=lines_of,
        histogram=histogram_lines(variables, seen.histogram, seen.forbidden),
        execution=finding.files.get(EXECUTION),
        sources=sources,
        assembly=[] if finding.kind.at_compile_time else _assembly(finding, source),
    )


def _assembles(finding: Finding) -> bool:
    with suppress(EnvironmentFailure, InputError):  # its compiler may be gone
        return not finding.target.only_compiles or finding.bench().base.assembles
    return True


def c_file_report(signature: Signature, source: str, compiler: Compiler, compiled: Compiled) -> str:
    title = public_title(signature, compiled.messages, [compiler.text])
    text = _template("c_file.md.j2").render(title=title, source=source, compiler=compiler, compiled=compiled)
    return redact(text, [compiler.text])


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(code=_code, fenced=_fenced, cut=_cut, digits="{:,}".format)
    environment.globals.update(EXPECTED_AND_SEEN=EXPECTED_AND_SEEN)
    return environment.get_template(name)


def public_title(signature: Signature, messages: str, commands: Sequence[str]) -> str:
    """The symptom may be made of the compiler's ``messages``, which may quote a variable."""
    symptom = redact_parts(signature.symptom, commands, messages)
    return redact(replace(signature, symptom=symptom).title, commands)


def _assembly(finding: Finding, source: str) -> list[str]:
    """A method that brings its own listings knows better what was compiled, and by which compiler."""
    listings = {name: text for name, text in finding.files.items() if name.endswith(".s")}
    if listings:
        return [part for name, text in listings.items() for part in (_code(name), _listing(text))]
    try:
        compiled = compile_source(
            finding.bench().compiler, source, finding.target.compile_seconds, assembly=True
        )
    except (EnvironmentFailure, InputError) as error:
        return [f"There is none: {_code(redact(str(error), finding.commands))}"]
    if compiled.status is not Status.OK:
        return [f"There is none: with `-S` the result is {compiled.status}."]
    return [_listing(compiled.output.decode(errors="replace"))]


def _listing(assembly: str) -> str:
    lines, wanted = [], True
    for line in assembly.splitlines():
        if re.match(r"\s*\.(section|text|data)\b", line):
            wanted = not _DEBUG_SECTION.match(line)
        if wanted and not _NOISE.match(line):
            lines.append(line)
    return _fenced(_cut(lines), "asm")


def _cut(lines: Sequence[str], most: int = 200) -> str:
    return "\n".join([*lines[:most], *([f"... and {len(lines) - most:,} more"] if len(lines) > most else [])])


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def _code(text: str) -> str:
    """Text that Markdown leaves alone."""
    ticks = _longest_ticks(text)
    fence, space = "`" * (ticks + 1), " " if ticks else ""
    return f"{fence}{space}{' '.join(text.split())}{space}{fence}"


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
