"""Run the engine, and answer its questions. See ``engine/stateless/host.h``."""

import ctypes
import mmap
from collections.abc import Callable, Generator, Mapping
from enum import IntEnum

from litmus.oracle.engine import stateless_library
from litmus.oracle.stateless.answers import Answers
from litmus.oracle.stateless.code import Code
from litmus.oracle.stateless.protocol import MAX_THREADS
from litmus.oracle.stateless.traces import ENTRY, Snapshot

_Ask = ctypes.CFUNCTYPE(None, ctypes.c_int)


class Question(IntEnum):
    STEP = 0
    PROGRESS = 1
    OUTCOME = 2
    FAILURE = 3
    DOUBT = 4
    HANG = 5
    RAISED = 6
    NOT_EXTENSIBLE = 7
    TOO_LONG = 8
    MISUSE = 9
    NO_MEMORY = 10


def _address(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Host(ctypes.Structure):
    _fields_ = (
        ("actions", ctypes.c_void_p),
        ("facts", ctypes.c_void_p),
        ("ask", _Ask),
        ("code", ctypes.c_void_p * 3),
        ("entries", ctypes.c_void_p),
        *((name, ctypes.c_long) for name in ("executions", "blocked", "cyclic", "model_runs")),
        *((name, ctypes.c_int) for name in ("roots", "names", "si", "coherent", "atomic", "version")),
        ("arguments", ctypes.c_int * 3),
        ("answer", ctypes.c_int),
        ("count", ctypes.c_int),
        ("ends", ctypes.c_int * MAX_THREADS),
    )

    def use(self, code: Code, names: Mapping[str, int]) -> None:
        """The caller keeps the code alive."""
        self.code[:] = [words.buffer_info()[0] if words else None for words in code.parts]
        self.names, self.si = len(names), names.get("si", -1)
        self.coherent, self.atomic = code.laws
        self.version += 1

    def snapshot(self, answers: Answers) -> Snapshot:
        return Snapshot(answers, ctypes.string_at(self.entries, self.count * ENTRY.size), tuple(self.ends))

    def run(self, answers: Answers, answer: Callable[[Question, int, int, int], int]) -> None:
        """``answer`` takes a question and three arguments. What it raises ends the search."""
        raised: list[BaseException] = []

        # ctypes swallows what a callback raises. Ctrl-C can stop a function before it enters a ``try``,
        # but a generator resumes inside one.
        def serve() -> Generator[None, int, None]:
            try:
                while True:
                    self.answer = answer(Question((yield)), *self.arguments)
            except GeneratorExit:
                raise
            except BaseException as error:
                self.answer = -1
                raised.append(error)
            yield

        server = serve()
        next(server)
        self.actions, self.facts, self.roots = _address(answers.table), _address(answers.facts), answers.roots
        self.ask = _Ask(server.send)
        stateless_library().explore(ctypes.byref(self))
        server.close()
        if raised:
            raise raised.pop()
