"""States as users see them: filtered, over the shown variables, in herd7's and litmus7's log formats."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

from litmus.condition import Condition, Quantifier, State, Value, holds, logged, sorted_states
from litmus.unknown import Unknown

_KINDS = {Quantifier.EXISTS: "Allowed", Quantifier.NOT_EXISTS: "Forbidden", Quantifier.FORALL: "Required"}
_GAP = "The source model forbids this, but the standard mapping reaches it too: no compiler is at fault."


def shown_counts(condition: Condition, counts: Mapping[State, int]) -> Counter[State]:
    """From states over the observed variables to those that pass the filter, over the shown variables."""
    if condition.filter is None:
        return Counter(counts)
    observed, shown = condition.observed_variables(), condition.shown_variables()
    kept: Counter[State] = Counter()
    for state, count in counts.items():
        values = dict(zip(observed, state, strict=True))
        if holds(condition.filter, values):
            kept[tuple(values[variable] for variable in shown)] += count
    return kept


def shown_states(condition: Condition, states: Iterable[State]) -> list[State]:
    distinct = dict.fromkeys(states, 1)
    return sorted_states(shown_counts(condition, distinct) if condition.filter else distinct)


def state_object(variables: Sequence[str], state: State) -> dict[str, Value]:
    return dict(zip(variables, state, strict=True))


def state_line(variables: Sequence[str], state: State) -> str:
    return _line_format(tuple(variables)).format(*state)


@lru_cache(maxsize=64)
def _line_format(variables: tuple[str, ...]) -> str:
    return " ".join(f"{logged(variable)}={{}};" for variable in variables)


def state_rows(
    variables: Sequence[str], counts: Mapping[State, int], forbidden: Collection[State]
) -> list[dict[str, object]]:
    return [
        {"state": state_object(variables, state), "count": counts[state], "allowed": state not in forbidden}
        for state in sorted_states(counts)
    ]


def histogram_lines(
    variables: Sequence[str], counts: Mapping[State, int], forbidden: Collection[State]
) -> list[str]:
    return [
        f"{counts[state] or '':>12}  {state_line(variables, state)}{'  FORBIDDEN' * (state in forbidden)}"
        for state in sorted_states(counts)
    ]


def condition_holds(condition: Condition, states: Sequence[State], complete: bool = True) -> bool | None:
    """``states`` are shown states. None if there may be more, and one of those could change the answer."""
    variables = condition.shown_variables()
    true = sum(holds(condition.proposition, state_object(variables, state)) for state in states)
    answer = _validated(condition, true, len(states) - true)
    return answer if complete or answer == (condition.quantifier is Quantifier.EXISTS) else None


def gap_lines(name: str, variables: Sequence[str], gaps: Collection[State]) -> list[str]:
    lines = [f"Gap {name} {state_line(variables, state)}" for state in sorted_states(gaps)]
    return [*lines, f"  {_GAP}"] if lines else []


def herd_log(
    name: str,
    condition: Condition,
    states: Sequence[State],
    seconds: float,
    *,
    racy: bool = False,
    unknown: Unknown | None = None,
    flags: Collection[str] = (),
) -> str:
    """``states`` are shown states. The witnesses count them, where herd7 counts executions."""
    variables = condition.shown_variables()
    true = sum(holds(condition.proposition, state_object(variables, state)) for state in states)
    false = len(states) - true
    positive, negative = _witnesses(condition, true, false)
    # "??" is what herd's log tools read as no answer.
    answer = "Undef" if racy else "??" if unknown else "Ok" if _validated(condition, true, false) else "No"
    lines = [
        f"Test {name} {_KINDS[condition.quantifier]}",
        f"States {len(states)}",
        *(state_line(variables, state) for state in states),
        answer,
        "Witnesses",
        f"Positive: {positive} Negative: {negative}",
        *(f"Flag {flag}" for flag in ["*undef*"] * racy + sorted(flags)),
        f"Condition {condition}",
        _observation(name, true, false),
        f"Time {name} {seconds:.2f}",
        *([f"Unknown {name}: {unknown}"] if unknown else []),
    ]
    return "\n".join(lines) + "\n"


def litmus_log(name: str, condition: Condition, counts: Mapping[State, int], seconds: float) -> str:
    """``counts`` are of shown states. As in litmus7, ``*>`` marks those that the condition asks about."""
    variables = condition.shown_variables()
    truth = {state: holds(condition.proposition, state_object(variables, state)) for state in counts}
    true = sum(count for state, count in counts.items() if truth[state])
    false = sum(counts.values()) - true
    positive, negative = _witnesses(condition, true, false)
    validated = _validated(condition, true, false)
    marked = condition.quantifier is not Quantifier.FORALL
    lines = [
        f"Test {name} {_KINDS[condition.quantifier]}",
        f"Histogram ({len(counts)} states)",
        *(
            f"{counts[state]:<6}{'*' if truth[state] == marked else ':'}>{state_line(variables, state)}"
            for state in sorted_states(counts)
        ),
        "Ok" if validated else "No",
        "",
        "Witnesses",
        f"Positive: {positive}, Negative: {negative}",
        f"Condition {condition} is {'' if validated else 'NOT '}validated",
        _observation(name, true, false),
        f"Time {name} {seconds:.2f}",
    ]
    return "\n".join(lines) + "\n"


def _witnesses(condition: Condition, true: int, false: int) -> tuple[int, int]:
    return (false, true) if condition.quantifier is Quantifier.NOT_EXISTS else (true, false)


def _validated(condition: Condition, true: int, false: int) -> bool:
    positive, negative = _witnesses(condition, true, false)
    return positive > 0 if condition.quantifier is Quantifier.EXISTS else negative == 0


def _observation(name: str, true: int, false: int) -> str:
    return f"Observation {name} {'Never' if not true else 'Sometimes' if false else 'Always'} {true} {false}"
