"""Decide whether a smaller program is miscompiled as the first was, and is still well defined."""

from dataclasses import replace

from isolate.judging.programs import Runner
from isolate.judging.referees import Referees, Standing
from isolate.judging.sanitizers import WARNINGS, doubts_in, same_result, with_warnings
from litmus.errors import EnvironmentFailure
from targets.compilers.batch import HANG_FACTOR
from targets.compilers.choose import machine_for
from targets.compilers.compile import attempt
from targets.compilers.compiler import Compiler
from targets.compilers.diagnosis import Status
from targets.machines.process import Completed

#: Many edits make a loop endless, so the limit follows the time of the first program.
_LEAST_RUN_SECONDS = 0.25
_SHOWN = 2000


class SameMiscompile:
    """Each of the two compilers must end a program as it ended the first, and their results must differ."""

    def __init__(self, source: str, compiler: Compiler, reference: Compiler, seconds: float) -> None:
        self._compiler, self._reference, self._seconds = compiler, reference, seconds
        self._runner = Runner(machine_for(compiler), seconds, seconds)
        wrong, right = self._results(source)
        self._endings = wrong.ending, right.ending
        limit = max(_LEAST_RUN_SECONDS, HANG_FACTOR * right.seconds)
        self._runner = replace(self._runner, run_seconds=min(seconds, limit))
        self._warning = with_warnings(compiler).with_flags(WARNINGS[:2])
        self._warned = doubts_in(attempt(self._warning, source, seconds).messages)
        # No sanitizer sees a breach of the rule on aliasing, but the switch that forgives it tells.
        self._forgiving = compiler.with_flags(
            ["-relaxed-aliasing" if compiler.family.mode_flag else "-fno-strict-aliasing"]
        )
        self.needs_aliasing = not self._is_wrong(self._runner.run(self._forgiving, source), right)
        self.referees = Referees(source, reference, right, seconds)
        self._standings: dict[str, Standing] = {}

    def __call__(self, source: str) -> bool:
        """The cheapest questions come first."""
        compiled = attempt(self._warning, source, self._seconds, keep_ir=True)
        if compiled.status is not Status.OK or doubts_in(compiled.messages) - self._warned:
            return False
        wrong = self._runner.run_output(self._compiler, compiled.output)
        if isinstance(wrong, str) or wrong.ending != self._endings[0]:
            return False
        right = self._runner.run(self._reference, source)
        if isinstance(right, str) or right.ending != self._endings[1] or same_result(wrong, right):
            return False
        if not self.needs_aliasing and not self._is_wrong(self._runner.run(self._forgiving, source), right):
            return False
        if (standing := self.referees.judge(source, right, self._runner.run_seconds)) is None:
            return False
        self._standings[source] = standing
        return True

    def keep(self, source: str) -> None:
        """Later programs are held to this one, so a warning that has gone cannot come back."""
        self.referees.standing = self._standings.get(source, self.referees.standing)
        self._standings.clear()

    def comparison(self, source: str) -> str:
        """What the program does under each compiler."""
        wrong, right = self._results(source)
        return "\n".join(
            f"{compiler.text}: {done.ending}\n{done.messages[:_SHOWN]}".strip()
            for compiler, done in ((self._compiler, wrong), (self._reference, right))
        )

    def _results(self, source: str) -> tuple[Completed, Completed]:
        wrong, right = (self._runner.run(each, source) for each in (self._compiler, self._reference))
        if isinstance(wrong, str) or isinstance(right, str):
            raise EnvironmentFailure(
                f"the program no longer runs: {wrong if isinstance(wrong, str) else right}"
            )
        return wrong, right

    @staticmethod
    def _is_wrong(seen: Completed | str, right: Completed) -> bool:
        return not isinstance(seen, str) and not same_result(seen, right)
