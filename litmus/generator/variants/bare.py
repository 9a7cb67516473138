"""The smallest tests that show a lost order, with one ordered access of each thread written in any way."""

import random
from dataclasses import replace

from litmus.atomics import Order
from litmus.capabilities import Capabilities
from litmus.cat import Model
from litmus.generator.draft import Draft
from litmus.generator.execution import Access, Execution
from litmus.generator.finish import Generated, finish
from litmus.generator.variants import DETAIL, STRUCTURE, Rule, control, data, events, orders, places, shadows
from litmus.generator.variants.choices import Choices

#: What such an access may become, with the weights.
_WAYS: dict[Rule | None, float] = {None: 4, events.as_update: 8, events.failing_cas: 5, events.flag: 2}
#: The rules that change only how it is written, each with the share of tests that it is on for.
_SPELLING: dict[Rule, float] = {
    events.update_kinds: 1,
    events.neutral_operand: 0.3,
    events.unused_result: 0.6,
    orders.stronger_order: 0.15,
    orders.cas_forms: 1,
    data.widths: 0.6,
    data.gnu_builtins: 0.45,
    data.small_values: 1,
    orders.late_orders: 0.15,
    places.carriers: 0.3,
}
_PLAIN = (events.plain_data, data.one_object)
#: A test has at most one thing that invites an optimisation. Each is some rules, with its weight.
_INVITATIONS: dict[tuple[Rule, ...], float] = {
    (): 24,
    _PLAIN: 2,
    (*_PLAIN, orders.stronger_order): 2,
    (*_PLAIN, control.waiting): 2,
    (*_PLAIN, orders.split_order): 2,
    (*_PLAIN, orders.stronger_order, orders.split_order): 2,
    (*_PLAIN, data.early_conditions, control.both_arms): 1,
    (*_PLAIN, data.early_conditions, control.unrun_echo): 1,
    (orders.split_order, shadows.second_fence): 3,
    (data.one_object, data.early_conditions, control.both_arms): 4,
    (shadows.second_load,): 1,
    (shadows.second_store,): 1,
}
#: Few processors let a store overtake a load, and an order that keeps it back mostly keeps loads back too.
_LOAD_THEN_STORE = 0.3


def bare_weight(execution: Execution) -> float:
    """Zero unless it has two locations, each with a store and a load, as have MP, SB and LB."""
    accesses = [(event.location, event.access) for thread in execution for event in thread]
    if len(accesses) != 4 or set(accesses) != {
        (at, each) for at in (0, 1) for each in (Access.STORE, Access.LOAD)
    }:
        return 0
    return _LOAD_THEN_STORE if all(thread[0].access is Access.LOAD for thread in execution) else 1


def bare_variant(
    name: str, execution: Execution, rng: random.Random, capabilities: Capabilities, model: Model
) -> Generated | None:
    """The other accesses stay as they are, so that they make up for no order that one of these loses."""
    draft, anywhere = Draft(execution), Choices(rng, capabilities)
    ordered = ([step for step in thread if step.order is not Order.RELAXED] for thread in draft.threads)
    steps = [rng.choice(each) for each in ordered if each]
    focused = replace(anywhere, focus=(*steps, *(step.cell for step in steps)))
    relaxed = any(step.order is Order.RELAXED for step in draft.steps())  # or else nothing can be plain
    fitting = {rules: weight for rules, weight in _INVITATIONS.items() if relaxed or _PLAIN[0] not in rules}
    (invited,) = rng.choices(list(fitting), list(fitting.values()))
    structure = [rule for rule in invited if rule in STRUCTURE]
    for rule in structure:
        rule(draft, anywhere)
    for step in [] if structure else steps:
        if way := rng.choices(list(_WAYS), list(_WAYS.values()))[0]:
            way(draft, replace(anywhere, focus=(step, step.cell)))
    for rule in DETAIL:
        if rule in invited or rng.random() < _SPELLING.get(rule, 0):
            rule(
                draft,
                anywhere if rule is shadows.second_fence or (structure and rule in invited) else focused,
            )
    return finish(draft, f"{name}+v{rng.getrandbits(32):08x}", model)
