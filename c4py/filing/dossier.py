"""Measure a finding for its report, and make the files that go with it."""

import re
from contextlib import suppress

from c4py.filing import ir, listing
from c4py.filing.code import MachineCode
from c4py.filing.comparison import Comparison
from c4py.filing.explorer import link_to
from c4py.filing.flatten import Untranslatable
from c4py.filing.herd import assembly_test
from c4py.filing.listing import Row
from c4py.filing.others import release_of
from c4py.filing.regression import ir_test, source_test
from c4py.filing.reproducer import Reproducer, reproduce
from c4py.filing.screen import Screen, command_for
from c4py.filing.source import STEM, plain_source
from c4py.filing.summary import Summary
from c4py.filing.text import code
from c4py.filing.wording import EXPECTED_AND_SEEN, breach_of, operations_of, state_sentence, title_of
from c4py.finding.finding import Finding
from harness.bench import Bench
from harness.observation import Verdict
from harness.stages.stage import Stage
from litmus.condition import sorted_states
from litmus.errors import EnvironmentFailure, InputError
from litmus.files import HERD_EVIDENCE
from targets.compilers.compile import attempt, input_of
from targets.compilers.compiler import Compiler
from targets.compilers.redact import redact

_FURTHER_SOURCE = re.compile(r"test-\d+\.c(pp)?")
_HARNESSED = "The functions take their arguments from c4py's harness, since {}."
_NEEDS_HARNESS = _HARNESSED.format("the fault was not seen without it")


def further_sources(finding: Finding) -> list[str]:
    """The files that the other compilers of a mix were given, with the harness."""
    return sorted(filter(_FURTHER_SOURCE.fullmatch, finding.files))


class Dossier:
    """``source`` is as the harness has it, and ``said`` is the gist of the compiler's messages."""

    def __init__(
        self, finding: Finding, source_file: str, source: str, said: str, baseline: Compiler | None
    ) -> None:
        self._finding, self._symptom, self._baseline = finding, said, baseline
        self._screen = Screen(source_file, source, finding.seen.message)
        #: For the finding's folder, by name. ``summary`` fills them in.
        self.files: dict[str, str] = {}

    def summary(self) -> Summary:
        finding, bench, found = self._finding, None, None
        with suppress(EnvironmentFailure, InputError):  # its compiler may be gone
            bench = finding.bench()
            # A campaign may keep hundreds of findings that it did not reduce, so nothing is spent on those.
            if finding.reduced and finding.case.test.threads and (again := reproduce(finding, bench)):
                found = Comparison(*again, self._baseline)
        self._describe(found, bool(bench and bench.compiler.emits_ir))
        if found:
            with suppress(EnvironmentFailure, InputError):  # what was measured until then still holds
                self._measure(found)
        else:
            self._as_given(bench)
        if finding.experimental:
            options = ", ".join(map(code, finding.experimental))
            self._screen.facts["Options"] = f"The compiler treats as experimental or internal: {options}."
        names = list(map(release_of, bench.compilers)) if bench else [finding.banner]
        if found and found.reproducer.mix:
            names = [names[number] for number in found.reproducer.mix.compilers]
        operations = operations_of(finding, found.function if found else "")
        title = title_of(finding.kind, finding.architecture, names, operations, self._symptom)
        return self._screen.summary(title)

    def _add(self, name: str, text: str, about: str) -> None:
        if text:
            self.files[name], self._screen.files[name] = text, about

    def _describe(self, found: Comparison | None, is_ir: bool) -> None:
        finding, facts = self._finding, self._screen.facts
        if not finding.seen.forbidden:
            facts |= dict(zip(("Expected", "Seen"), EXPECTED_AND_SEEN.get(finding.kind, ()), strict=False))
            return
        states = sorted_states(finding.seen.forbidden)
        if found and found.own.code:
            states = [
                each for each in states if each in found.own.code.wrong_states
            ] or found.own.code.wrong_states
        breach = breach_of(finding, states[0])
        facts |= {"Wrong state": state_sentence(finding, states[0], is_ir), "Rule": breach.rule}
        self._symptom = breach.symptom

    def _as_given(self, bench: Bench | None) -> None:
        finding, screen = self._finding, self._screen
        files = [screen.source_file, *further_sources(finding)]
        screen.commands = [f"{cc} -c {file}" for cc, file in zip(finding.commands, files, strict=False)]
        if finding.case.test.threads:
            unreduced = _HARNESSED.format("the test is not fully reduced")
            screen.facts["Source"] = _NEEDS_HARNESS if finding.reduced else unreduced
        if finding.stage:
            self._stage(finding.stage)
        if not bench:
            return
        screen.commands = [
            command_for(*each, finding.kind) for each in zip(bench.compilers, files, strict=False)
        ]
        # A program may be in another language than its compiler's own, and opt and llc read IR.
        if screen.source_file != bench.compiler.source or bench.compiler.reads_ir:
            return
        if not bench.partners:
            screen.link = link_to(screen.source, [bench.compiler], finding.commands)
        if not finding.kind.at_compile_time and "test.s" not in finding.files:
            with suppress(EnvironmentFailure, InputError):
                made = attempt(bench.compiler, screen.source, finding.target.compile_seconds, assembly=True)
                self._add("test.s", made.output.decode(errors="replace"), "The assembly.")

    def _measure(self, found: Comparison) -> None:
        reproducer, screen = found.reproducer, self._screen
        self._sources(reproducer)
        if reproducer.mix:
            self._mixed(found)
        else:
            self._instructions(found)
            if stage := ir.stage_of(reproducer, found.own):
                self._stage(stage)
            screen.facts["Releases"] = found.releases_sentence()
            self._regressions(found, stage)
            kin = found.passing_releases[:1] or ([found.cure] if found.cure else [])
            compilers = [reproducer.command(each.compiler) for each in (found.own, *kin)]
            screen.link = link_to(screen.source, compilers, self._finding.commands)
        if isinstance(found.own.code, MachineCode):
            self._herd(found.own.code)

    def _sources(self, reproducer: Reproducer) -> None:
        source, compilers, screen = reproducer.source, reproducer.bench.compilers, self._screen
        texts, commands = {}, []
        for number in reproducer.mix.compilers if reproducer.mix else [0]:
            compiler, part = reproducer.command(compilers[number]), number if source.sites else 0
            name = source.file(compiler, part)
            texts[name] = input_of(compiler, source.text(part))[1].decode(errors="replace")
            commands.append(command_for(compiler, name, self._finding.kind))
        (screen.source_file, screen.source), *_ = texts.items()
        screen.commands = commands
        if source.sites:
            screen.source = plain_source(source.test, compilers[0].arch.layout, returning=True).text()
        if not source.calls:
            screen.facts["Source"] = _NEEDS_HARNESS
            return
        for name, text in texts.items():
            self._add(
                name, text, f"The source, which was seen to fail with no harness{self._limit(reproducer)}."
            )

    def _limit(self, reproducer: Reproducer) -> str:
        hangs = self._finding.kind is Verdict.COMPILER_TIMEOUT
        return f": it had not been compiled after {reproducer.seconds:g} s" if hangs else ""

    def _stage(self, stage: Stage) -> None:
        self._screen.facts["Pass"] = ir.pass_sentence(stage)
        for name, (text, about) in ir.ir_files(stage).items():
            self._add(name, redact(text, self._finding.commands), about)

    def _instructions(self, found: Comparison) -> None:
        wrong, screen = found.own.code, self._screen
        if found.own.compiled:
            screen.messages = found.own.compiled.messages
        elif found.reproducer.source.calls:
            self._add(f"{STEM}.s", found.assembly, "What the command makes of it.")
        if wrong and (function := found.function) and (right := found.right[0].code):
            screen.rows = listing.beside(wrong.lines_of(function), right.lines_of(function), wrong.table)
            screen.head = Row(
                False, f"wrong: {found.name_of(found.own)}", f"right: {found.name_of(found.right[0])}"
            )
            screen.caption = f"The code of `{function}`, with `!` where the two differ:"
            if found.pattern and len(wrong.source.threads) > 1:
                self._symptom = found.pattern.complaint
        elif wrong:
            screen.rows = listing.execution(wrong)
            screen.caption = (
                "The code, with `!` at each access on the way to the state, and what it reads or writes:"
            )

    def _mixed(self, found: Comparison) -> None:
        mix, screen = found.reproducer.mix, self._screen
        assert mix and found.own.code
        screen.rows = listing.parts(
            found.own.code, mix, list(map(release_of, found.reproducer.bench.compilers))
        )
        part = "operation, which the files have in a function of its own" if mix.operations else "thread"
        screen.caption = f"The code of each {part}:"
        if self._finding.kind is Verdict.ABI_MISMATCH:
            screen.facts["Mix"] = (
                "Each compiler's own code is right. The fault needs code from more than one."
            )
        screen.missing.append("There is no regression test, since a suite tests one compiler.")

    def _regressions(self, found: Comparison, stage: Stage | None) -> None:
        tests = list(filter(None, [source_test(found), ir_test(found, stage) if stage else None]))
        for test in tests:
            self._add(test.file, redact(test.text, self._finding.commands), test.description)
        if not tests:
            why = (
                "no ordering tells the right code from the wrong"
                if found.right
                else "no right code is at hand"
            )
            self._screen.missing.append(
                f"There is no regression test: no run here showed the fault, and {why}."
            )

    def _herd(self, wrong: MachineCode) -> None:
        try:
            text = assembly_test(wrong, self._finding.id)
        except Untranslatable as reason:
            self._screen.missing.append(f"There is no test for herd7: {reason}.")
        else:
            about = (
                f"The machine code, for `herd7 {HERD_EVIDENCE}`; add `-speedcheck fast` if that is slow. "
                "Read back by c4py, it reaches the state."
            )
            self._add(HERD_EVIDENCE, text, about)
