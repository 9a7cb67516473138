"""Satisfy clauses over a circuit. This is the one module that imports z3."""

import time
from collections.abc import Iterable, Sequence

import z3

from litmus.errors import EnvironmentFailure
from litmus.generator.circuit import TRUE, Circuit, Literal


def _spell(literals: Iterable[Literal]) -> str:
    return " ".join([f"w{literal}" if literal > 0 else f"(not w{-literal})" for literal in literals])


class Solver:
    """It passes z3 SMT-LIB text, which is many times quicker than a call from Python for each gate."""

    def __init__(self, circuit: Circuit, deadline: float | None = None) -> None:
        self._circuit = circuit
        self._deadline = deadline
        self._context = z3.Context()  # of its own, as a context serves one thread at a time
        self._solver = z3.SolverFor("QF_FD", ctx=self._context)
        self._solver.set(ctrl_c=False, phase="always_false", random_freq=0.0)
        # Simplifying between searches costs more than it saves on circuits of this size.
        self._solver.set("simplify.delay", 1 << 30)
        self._defined = {TRUE, *circuit.inputs}
        self._inputs = {wire: z3.Bool(f"w{wire}", self._context) for wire in circuit.inputs}
        declarations = "".join(f"(declare-const w{wire} Bool)" for wire in sorted(self._defined))
        self._solver.from_string(f"{declarations}(assert w{TRUE})")

    def require(self, clauses: Iterable[Sequence[Literal]]) -> None:
        clauses = list(clauses)
        gates = self._circuit.gates
        pending = {abs(literal) for clause in clauses for literal in clause} - self._defined
        needed: list[Literal] = []
        while pending:
            needed += pending
            self._defined |= pending
            pending = {abs(part) for wire in pending for part in gates[wire]} - self._defined
        lines = [f"(define-const w{wire} Bool (and {_spell(gates[wire])}))" for wire in sorted(needed)]
        lines += [f"(assert (or {_spell(clause)}))" for clause in clauses]
        self._solver.from_string("\n".join(lines))

    def solve(self) -> set[Literal] | None:
        """The inputs that are true in some solution, or None if there is none.

        Raises ``TimeoutError`` at the deadline, which is by ``time.time()``.
        """
        if self._deadline is not None:
            left = self._deadline - time.time()
            if left <= 0:
                raise TimeoutError
            self._solver.set(timeout=int(min(left, 86_400) * 1000) + 1)
        answer = self._solver.check()
        if answer == z3.unsat:
            return None
        if answer != z3.sat:
            if self._deadline is not None and time.time() + 0.1 > self._deadline:
                raise TimeoutError
            raise EnvironmentFailure(f"z3 gave no answer: {self._solver.reason_unknown()}")
        model = self._solver.model()
        return {wire for wire, constant in self._inputs.items() if z3.is_true(model.eval(constant))}
