"""Write ``report.md``, ready for a compiler's bug tracker, and the script that C-Vise needs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from c4py.filing import summary as summaries
from c4py.filing.summary import Summary
from c4py.filing.text import render
from c4py.finding.finding import Finding
from c4py.finding.folder import REPORT
from c4py.finding.signature import Signature
from c4py.triage.baseline import baseline_bench
from c4py.triage.interestingness import SCRIPT, interestingness_script
from harness.check.evidence import EXECUTION
from harness.observation import Verdict
from harness.programs.program import WholeProgram
from harness.stress.pieces import source_of
from litmus.condition import State, sorted_states
from litmus.errors import EnvironmentFailure, InputError
from litmus.logs import histogram_lines, state_line
from targets.compilers.compile import Compiled
from targets.compilers.compiler import C_SOURCE, CXX_SOURCE, IR_SOURCE, Compiler
from targets.compilers.diagnosis import Status
from targets.compilers.redact import redact, redact_parts


def with_report(finding: Finding) -> Finding:
    """Call this last: the report shows the test, the flags and the reproducer as they are now."""
    from c4py.filing.dossier import Dossier, further_sources  # slow to load, and most campaigns find nothing

    name, seen, commands = source_name(finding), finding.seen, [*finding.commands, finding.baseline]
    test = finding.case.test
    source = test.text if isinstance(test, WholeProgram) else finding.files.get(name) or source_of(test)
    said = redact_parts(seen.title, commands, seen.message) if finding.kind.at_compile_time else ""
    dossier = Dossier(finding, name, source, said, _baseline_of(finding))
    summary = dossier.summary().redacted(commands)
    files = dossier.files | {
        summaries.FILE: summary.text,
        REPORT: redact(_report(finding, summary, further_sources(finding)), commands),
    }
    if finding.kind in (Verdict.COMPILER_CRASH, Verdict.COMPILER_TIMEOUT):
        with suppress(EnvironmentFailure, InputError):
            script = interestingness_script(
                finding.bench().compiler,
                Status(seen.verdict),
                seen.title,
                seen.message,
                finding.target.compile_seconds,
            )
            files |= {SCRIPT: script, name: source}
    return replace(finding, files={**finding.files, **files})


def _baseline_of(finding: Finding) -> Compiler | None:
    if finding.baseline and finding.reduced:
        with suppress(EnvironmentFailure, InputError):
            return baseline_bench(replace(finding.target, cc=finding.baseline), finding.flags).compiler
    return None


def source_name(finding: Finding) -> str:
    """Of what its compiler was given. Where C and C++ are mixed, the test's language may not tell."""
    if isinstance(finding.case.test, WholeProgram):
        return finding.case.test.file_name
    usual = CXX_SOURCE if finding.case.test.language.cxx else C_SOURCE
    return next((name for name in (IR_SOURCE, CXX_SOURCE) if name in finding.files), usual)


def _report(finding: Finding, summary: Summary, further: Iterable[str]) -> str:
    seen, variables = finding.seen, finding.case.test.variables

    def lines_of(states: Iterable[State]) -> list[str]:
        return [state_line(variables, state) for state in sorted_states(states)]

    return render(
        "finding.md.j2",
        finding=finding,
        summary=summary,
        title=public_title(finding.signature, seen.message, finding.commands),
        lines_of=lines_of,
        histogram=histogram_lines(variables, seen.histogram, seen.forbidden),
        further_sources={name: finding.files[name] for name in further if name in "".join(summary.commands)},
        execution=finding.files.get(EXECUTION),
    )


def c_file_report(signature: Signature, source: str, compiler: Compiler, compiled: Compiled) -> str:
    from c4py.filing.screen import file_summary  # slow to load

    said = redact_parts(signature.symptom, [compiler.text], compiled.messages)
    summary = file_summary(source, compiler, compiled, said).redacted([compiler.text])
    return redact(render("c_file.md.j2", summary=summary, output=compiled.messages), [compiler.text])


def public_title(signature: Signature, messages: str, commands: Sequence[str]) -> str:
    """The symptom may be made of the compiler's ``messages``, which may quote a variable."""
    symptom = redact_parts(signature.symptom, commands, messages)
    return redact(replace(signature, symptom=symptom).title, commands)
