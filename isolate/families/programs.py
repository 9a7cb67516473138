"""Witnesses for any C file: mutate it, ask the failure's judge, and vet what the judge could rule on."""

import time
from collections import Counter

from isolate.failure import Failure, Kind, Outcome
from isolate.families.mutations import FAMILIES, Mutation, spliced
from isolate.families.reader import read_program
from isolate.families.sites import sites_of
from isolate.families.vetting import Vetter
from isolate.families.witness import Witness, WitnessSource
from litmus.limits import allow_deep_trees
from targets.compilers.compiler import C_SOURCE, Compiler

#: Most mutants fail as the original does. A few of those are useful, and more would crowd out the rest.
_FAILING_AHEAD = 3
#: After this many mutants in a row that were of no use, more are unlikely to pay for their compiles.
_PATIENCE = 12


class ProgramWitnesses(WitnessSource):
    """Under ``good`` the program is right; by default that is its own command at -O0."""

    def __init__(self, failure: Failure, good: Compiler | None = None, seed: int = 0) -> None:
        super().__init__(seed)
        self._failure, self._good = failure, good
        self._text = ""
        self._vet: Vetter | None = None
        self._untried: dict[str, list[Mutation]] = {}
        self._notes: list[str] = []
        self._prepared = False
        self.tally: Counter[str] = Counter()  # what became of the mutants

    def propose(self, deadline: float) -> Witness | None:
        if not self._prepared and time.monotonic() < deadline:
            self._prepared = True
            self._prepare()
        for _ in range(_PATIENCE):
            if not self._untried or time.monotonic() > deadline:
                break
            family = self._bandit.choose(self._untried)
            mutation = self._untried[family].pop()
            if not self._untried[family]:
                del self._untried[family]
            if witness := self._try(mutation, family):
                return witness
        return None

    def notes(self) -> tuple[str, ...]:
        none_passed = self.tally and not self.tally[Outcome.PASS]
        ending = (
            [f"none of {self.tally.total()} mutated programs was a passing witness"] if none_passed else []
        )
        return (*self._notes, *ending)

    def _prepare(self) -> None:
        allow_deep_trees()
        failure, alone = self._failure, "so configurations alone serve as witnesses"
        if failure.compiler.source != C_SOURCE:
            self._notes.append(f"only C is mutated, {alone}")
            return
        source = {"test.c": failure.source.encode(errors="surrogateescape")}
        done = failure.compiler.host.run(
            [*failure.compiler.command, "-E", "test.c"], b"", failure.seconds, source
        )
        program = read_program(
            failure.source, done.stdout.decode(errors="surrogateescape") if done.ok else ""
        )
        sites = sites_of(program, keep_checks=failure.kind is Kind.WRONG_CODE)
        offers = {name: list(family(program, sites, self._rng)) for name, family in FAMILIES.items()}
        if not any(offers.values()) or (program.skipped and not sites.statements):
            self._notes.append(f"pycparser cannot read the file, {alone}")
            return
        if program.text != failure.source and failure.ask(source=program.text).outcome is not Outcome.FAIL:
            self._notes.append(f"the file does not fail once it is preprocessed, {alone}")
            return
        if program.skipped:
            self._notes.append(
                f"pycparser cannot read {program.skipped} of the statements, which stay as they are"
            )
        self._text, self._vet = program.text, Vetter(failure, self._good, program.text, sites.checks)
        self._notes += self._vet.notes
        if self._vet.able:
            self._untried = {name: self._rng.sample(each, len(each)) for name, each in offers.items() if each}

    def _try(self, mutation: Mutation, family: str) -> Witness | None:
        assert self._vet
        source = spliced(self._text, mutation.splices)
        outcome = self._failure.ask(source=source).outcome
        if outcome is Outcome.UNKNOWN:
            self.tally[outcome] += 1
        elif (
            outcome is Outcome.FAIL and self.tally[outcome] >= _FAILING_AHEAD + self.tally[Outcome.PASS] // 2
        ):
            self.tally["one failure too many"] += 1
        elif objection := self._vet.objection(mutation.splices):
            self.tally[objection] += 1
        else:
            self.tally[outcome] += 1
            return Witness(source, f"{family}: {mutation.says}", outcome is Outcome.PASS, family)
        return None
