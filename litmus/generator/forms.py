"""The few ways to write an execution that keep its events and orders, in C that herd7 reads."""

from collections.abc import Iterator

from litmus.atomics import Kind
from litmus.generator.draft import Draft, Step
from litmus.generator.execution import Execution


def forms(execution: Execution) -> Iterator[tuple[str, Draft]]:
    """Each with the suffix for its name. The first has only loads, stores, exchanges and fences."""
    yield "", (first := Draft(execution))
    own = [index for index, step in enumerate(first.accesses()) if step.read_matters or step.write_matters]
    reads = [index for index in own if first.accesses()[index].reads]
    choices = {f"+cas{index}": [index] for index in own} | ({"+cass": reads} if reads[1:] else {})
    for suffix, chosen in choices.items():
        draft = Draft(execution)
        for index in chosen:
            _as_cas(draft, draft.accesses()[index])
        yield suffix, draft
    for index in own:
        draft = Draft(execution)
        if not (step := draft.accesses()[index]).updates:
            _as_update(draft, step)
            yield f"+rmw{index}", draft
    draft = Draft(execution)
    if updates := [step for step in draft.accesses() if step.updates]:
        for step in updates:
            step.kind, step.operator, step.operand = Kind.FETCH, "+", step.written - step.read
        yield "+add", draft
    for index, cell in enumerate(first.cells if first.cells[1:] else []):
        draft = Draft(execution)
        if draft.make_plain(draft.cells[index]):
            yield f"+plain-{cell.name}", draft


def _as_cas(draft: Draft, step: Step) -> None:
    """In place of a load it always fails. In place of a write it succeeds in the forbidden execution."""
    if step.writes:
        draft.make_update(step, Kind.CAS)
        step.expected = step.read
    else:
        step.kind, step.fails = Kind.CAS, True
        step.expected = len(step.cell.chain) + 1
        step.operand = step.expected + 1


def _as_update(draft: Draft, step: Step) -> None:
    """A store is an exchange, and a load adds 0."""
    if step.writes:
        draft.make_update(step, Kind.EXCHANGE)
    else:
        draft.make_update(step, Kind.FETCH)
        step.operator, step.written = "+", step.read
