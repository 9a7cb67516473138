"""Drop a mutated program that has undefined behaviour, or that passes by never reaching its checks."""

import re
from collections import Counter
from collections.abc import Sequence

from isolate.failure import Failure, Kind
from isolate.families.mutations import Splice, spliced
from isolate.judging.sanitizers import REPORT, SANITIZERS, WARNINGS, build_and_run, doubts_in, with_warnings
from targets.compilers.compiler import Compiler
from targets.machines.process import Completed

UNDEFINED, DISAGREES, UNCHECKED = "undefined behaviour", "a trusted build disagrees", "a check is skipped"
_MARK = '({ static char c4py_seen; if (!c4py_seen) __builtin_puts("c4py check %d"); c4py_seen = 1; }), '
_MARKED = re.compile(rb"c4py check (\d+)")
_SLOWER, _SHORTEST_RUN = 10, 1.0


class Vetter:
    """A warning that the failing program gets too does not count against its mutants."""

    def __init__(
        self, failure: Failure, good: Compiler | None, text: str, checks: Sequence[tuple[int, int]]
    ) -> None:
        self._failure, self._text = failure, text
        self._trusted = with_warnings(good or failure.compiler).with_flags(["-O0", "-w"])
        self._marks = [Splice(start, start, "(" + _MARK % at) for at, (start, _) in enumerate(checks)]
        self._marks += [Splice(end, end, ")") for _, end in checks]
        self._warned = self._warnings(text)
        self._seconds = failure.seconds
        self._sanitizers: Sequence[str] = ()
        self._right: Completed | None = None
        self.notes: list[str] = []
        if failure.kind is Kind.WRONG_CODE:
            self._calibrate()

    @property
    def able(self) -> bool:
        """Without a build that runs the failing program well, nothing can vouch for its mutants."""
        return bool(self._right) or self._failure.kind is not Kind.WRONG_CODE

    def objection(self, splices: Sequence[Splice]) -> str | None:
        """A program that only has to compile is never run, so only warnings can reject it."""
        if self._warnings(spliced(self._text, splices)) - self._warned:
            return UNDEFINED
        if not self._right:
            return None
        ran = self._run(splices, self._sanitizers)
        if ran and REPORT.search(ran.messages):
            return UNDEFINED
        if not ran or ran.status != self._right.status:
            return DISAGREES
        return None if _reached(ran) >= _reached(self._right) else UNCHECKED

    def _calibrate(self) -> None:
        plain = self._run((), ())
        if not plain or plain.status is None:
            self.notes.append(f"no mutants were tried, as the program fails under {self._trusted.text} too")
            return
        self._right = plain
        for sanitizers in SANITIZERS:
            ran = self._run((), sanitizers)
            if ran and (report := REPORT.search(ran.messages)):
                self.notes = [f"the failing program may itself be at fault: {report[0]}"]
            elif ran and ran.status == plain.status:
                self._sanitizers, self._right = sanitizers, ran
                break
        else:
            self.notes.append("no sanitizer passes this program, so a witness may have undefined behaviour")
        self._seconds = max(_SHORTEST_RUN, _SLOWER * self._right.seconds)

    def _warnings(self, source: str) -> Counter[str]:
        compiler = with_warnings(self._failure.compiler)
        argv = [*compiler.command, *WARNINGS, "-S", "test.c", "-o", "test.s"]
        done = compiler.host.run(argv, b"", self._failure.seconds, {"test.c": _encoded(source)})
        return doubts_in(done.messages)

    def _run(self, splices: Sequence[Splice], sanitizers: Sequence[str]) -> Completed | None:
        """None if it cannot be built."""
        source = spliced(self._text, [*splices, *self._marks])
        return build_and_run(source, self._trusted, sanitizers, self._failure.seconds, self._seconds)[1]


def _reached(ran: Completed) -> set[bytes]:
    return set(_MARKED.findall(ran.stdout))


def _encoded(source: str) -> bytes:
    return source.encode(errors="surrogateescape")
