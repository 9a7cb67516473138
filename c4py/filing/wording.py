"""Say what is wrong: the title, the state, and the rule that forbids it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from c4py.filing.code import SECONDS
from c4py.filing.text import code
from c4py.finding.finding import Finding
from harness.observation import Verdict
from harness.programs.program import Failing, WholeProgram
from litmus.cat import load_model
from litmus.condition import State, Value, one_of_states, sorted_states, split_register
from litmus.errors import EnvironmentFailure, InputError
from litmus.explain import Picture, explain_test
from litmus.printer import print_program
from litmus.test import Test
from transforms.shrink.terms import all_terms, operation_terms

EXPECTED_AND_SEEN = {
    Verdict.COMPILER_CRASH: ("The compiler compiles the file.", "It crashes."),
    Verdict.COMPILER_TIMEOUT: ("The compiler ends.", "It had not ended at ten times the time limit."),
    Verdict.COMPILE_ERROR: ("The compiler takes the file, which is valid C.", "It refuses it."),
    Verdict.RUN_CRASH: ("The program ends normally: it has no undefined behaviour.", "It crashes."),
    Verdict.RUN_TIMEOUT: ("The program ends: no thread of it can wait for ever.", "It hangs."),
}
_VERBS = {
    Verdict.COMPILER_CRASH: "crashes on",
    Verdict.COMPILER_TIMEOUT: "does not finish compiling",
    Verdict.COMPILE_ERROR: "wrongly refuses",
    Verdict.ABI_MISMATCH: "disagree on how to compile",
}
_RUN_SYMPTOMS = {Verdict.RUN_CRASH: "the program crashes", Verdict.RUN_TIMEOUT: "the program hangs"}
#: For the axioms of the built-in models: what a breach is called, and what the standard says.
_AXIOMS = {
    "coherence": (
        "an ordering between threads is lost",
        "what is read and written must agree with happens-before (C17 5.1.2.4)",
    ),
    "atomicity": (
        "an update is not atomic",
        "an update reads the last value that was written before its own write (C17 7.17.3)",
    ),
    "seq-cst": (
        "seq_cst operations are reordered",
        "all seq_cst operations have one total order (C17 7.17.3)",
    ),
}
_FAILINGS: dict[Value, str] = {
    Failing.ASSERTION: "a failed assertion",
    Failing.CRASH: "a crash",
    Failing.HANG: "a hang",
}
_MOST_ALLOWED = 3
_MOST_OPERATIONS = 2


@dataclass(frozen=True)
class Breach:
    symptom: str  # for a title
    rule: str


def title_of(
    kind: Verdict, architecture: str, compilers: Sequence[str], operations: str, symptom: str
) -> str:
    """All but the compilers may be empty."""
    verb = _VERBS.get(kind, "miscompiles" if len(compilers) == 1 else "miscompile")
    symptom = symptom or _RUN_SYMPTOMS.get(kind, "")
    claim = f"{' and '.join(compilers)} {verb} {operations or 'this code'}"
    return (f"[{architecture}] " if architecture else "") + claim + (f": {symptom}" if symptom else "")


def operations_of(finding: Finding, function: str) -> str:
    """Those whose code was measured to be wrong, or else those that stand out in the wrong ``function``."""
    cause, test = finding.cause, finding.case.test
    if cause and cause.operations:
        return replace(cause, message="").summary  # a crash's words are the symptom
    terms: Collection[str] = finding.signature.terms
    if not terms and finding.reduced and test.threads:
        threads = tuple(each for each in test.threads if each.decl.name == function) or test.threads
        terms = operation_terms(replace(test, threads=threads)) or all_terms(test)
    return " and ".join(sorted(terms, key=lambda term: (-len(term), term))[:_MOST_OPERATIONS])


def state_words(test: Test, state: State) -> str:
    """As in "`r0 = 1` in `P0` and `x = 2`"."""
    if isinstance(test, WholeProgram):
        status, output = state
        return _FAILINGS.get(status, f"exit status {status}") + (
            f" and the output {code(str(output))}" if output else ""
        )
    parts = []
    for variable, value in zip(test.variables, state, strict=True):
        thread, name = split_register(variable)
        parts.append(code(f"{name} = {value}") + (f" in `P{thread}`" if thread is not None else ""))
    return " and ".join(parts)


def state_sentence(finding: Finding, state: State, is_ir: bool) -> str:
    test, seen = finding.case.test, finding.seen
    start = print_program(test.locations, test.prelude, test.threads, test.typed.types).split("\n\n")[0]
    who = "the threads, run at once," if len(test.threads) > 1 else "the code"
    opening = f"From {code(values)} {who}" if (values := start.strip("{ }\n")) else who.capitalize()
    if seen.iterations and state in seen.forbidden:
        machine = code(finding.target.machine)
        how = f"That showed in {seen.histogram[state]:,} of {seen.iterations:,} runs on {machine}."
    elif is_ir:
        how = "LLVM's memory model allows that for the IR."
    else:
        how = "The processor's memory model allows that for the machine code."
    return f"{opening} can end with {state_words(test, state)}. {how}"


def breach_of(finding: Finding, state: State) -> Breach:
    test, allowed = finding.case.test, sorted_states(finding.case.allowed)
    model = f"The model {code(PurePath(finding.model).name)}"
    if len(test.threads) > 1 and finding.reduced:
        with suppress(EnvironmentFailure, InputError):
            wanted = one_of_states(test.variables, [state])
            found, picture = explain_test(test, test.text, load_model(finding.model), wanted, SECONDS)
            if found.witness and found.witness.breaches:
                axiom = found.witness.breaches[0].axiom.name
                symptom, rule = _AXIOMS.get(axiom, (f"it breaks the axiom {axiom}", ""))
                said = f"{model} forbids it by its axiom {code(axiom)}" + (f": {rule}." if rule else ".")
                return Breach(symptom, said + _cycle(picture))
    return Breach(_wrong_value(test, state, allowed), f"{model} allows {_allowed(test, allowed)}.")


def _wrong_value(test: Test, state: State, allowed: Sequence[State]) -> str:
    if isinstance(test, WholeProgram):
        return (
            f"it can end with {state_words(test, (state[0], ''))}"
            if all(state[0] != each[0] for each in allowed)
            else "its output is wrong"
        )
    for at, (variable, value) in enumerate(zip(test.variables, state, strict=True)):
        if value not in (right := {each[at] for each in allowed}):
            instead = f", not {right.pop()}" if len(right) == 1 else ", which it cannot be"
            return f"{split_register(variable)[1]} is {value}{instead}"
    return "it can end in a forbidden state"


def _allowed(test: Test, allowed: Sequence[State]) -> str:
    if not 0 < len(allowed) <= _MOST_ALLOWED:
        return f"{len(allowed):,} final states, and not this one"
    return "only " + ", or ".join(state_words(test, state) for state in allowed)


def _cycle(picture: Picture) -> str:
    events = {row.name: f"{column.title}:{row.action}" for column in picture.columns for row in column.rows}
    steps: list[str] = []
    last = None
    for arrow in (each for each in picture.arrows if each.marked):
        start = "" if arrow.source == last else f"{'; ' if steps else ''}{events[arrow.source]}"
        steps.append(f"{start} -{arrow.relation}-> {events[arrow.target]}")
        last = arrow.target
    return f" The state needs {code(''.join(steps))}." if steps else ""
