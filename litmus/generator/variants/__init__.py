"""General rules that write a forbidden execution in other ways. They may add outcomes: the oracle judges."""

import random
from collections.abc import Callable

from litmus.capabilities import Capabilities
from litmus.cat import Model
from litmus.generator.draft import Draft, Style
from litmus.generator.execution import Execution
from litmus.generator.finish import Generated, finish
from litmus.generator.variants import control, data, events, orders, places, shadows
from litmus.generator.variants.choices import Choices

Rule = Callable[[Draft, Choices], None]

#: Rules that change the events, with their weights. They hide each other's faults (on x86 any update is a
#: fence), so a test has few of them. Each table is in the order in which its rules apply.
STRUCTURE: dict[Rule, float] = {
    events.third_location: 24,
    events.plain_data: 12,
    events.guarded: 3,
    events.earlier_load: 4,
    shadows.second_load: 7,
    shadows.second_store: 6,
    events.flag: 7,
    events.failing_cas: 16,
    events.as_update: 46,
}
_HOW_MANY = {0: 15, 1: 60, 2: 20, 3: 5}
#: The other rules, each with the share of tests that it is on for.
DETAIL: dict[Rule, float] = {
    events.update_kinds: 1,
    events.neutral_operand: 0.55,
    events.unused_result: 0.75,
    orders.stronger_order: 0.2,
    orders.split_order: 0.45,
    orders.cas_forms: 1,
    data.widths: 0.5,
    data.gnu_builtins: 0.25,
    data.neighbours: 0.06,
    data.other_spelling: 0.2,
    data.operators: 0.08,
    data.one_object: 0.15,
    data.early_conditions: 0.5,
    data.small_values: 1,
    data.boundary_values: 0.35,
    events.operand_given_away: 0.6,
    data.computed_operand: 0.2,
    data.result_use: 0.3,
    data.late_use: 0.1,
    orders.late_orders: 0.08,
    orders.consume: 0.05,
    shadows.second_fence: 0.15,
    control.waiting: 0.4,
    control.unrun_echo: 0.08,
    control.looped: 0.1,
    control.both_arms: 0.18,
    places.sites: 0.2,
    places.carriers: 0.15,
    places.callees: 0.1,
}
#: Compilers move and merge plain accesses most, so a test that has some gets more of what invites that.
_WITH_PLAIN_DATA: dict[Rule, float] = {
    orders.split_order: 0.65,
    data.one_object: 0.7,
    data.late_use: 0.2,
    control.waiting: 0.55,
    control.unrun_echo: 0.15,
    control.looped: 0.3,
    control.both_arms: 0.2,
    places.sites: 0.5,
    places.callees: 0.35,
}
#: An optimiser's analyses of places, calls and loops feed each other, so this share of the tests with plain
#: data has all three everywhere.
_SURROUNDINGS, _CROWDED = (control.looped, places.sites, places.callees), 0.4
_RATES = (0.3, 0.6, 1.0, 1.0)
_TRIES = 4


def vary(draft: Draft, rng: random.Random, capabilities: Capabilities, plain: bool = False) -> bool:
    """Each test has its own set of rules, and each rule its own rate: some faults need one rule everywhere,
    and some need its absence (Groce et al., "Swarm Testing", ISSTA 2012).

    Returns False if the test is to have ``plain`` data, and cannot.
    """
    (count,) = rng.choices(list(_HOW_MANY), list(_HOW_MANY.values()))
    chosen = [events.plain_data] if plain else rng.choices(list(STRUCTURE), list(STRUCTURE.values()), k=count)
    for rule in (rule for rule in STRUCTURE if rule in chosen):
        rule(draft, Choices(rng, capabilities, rng.choice(_RATES)))
    has_plain = any(cell.style is Style.PLAIN for cell in draft.cells)
    if plain and not has_plain:
        return False
    crowded = has_plain and rng.random() < _CROWDED
    for rule, share in (DETAIL | _WITH_PLAIN_DATA if has_plain else DETAIL).items():
        if crowded and rule in _SURROUNDINGS:
            rule(draft, Choices(rng, capabilities))
        elif rng.random() < share:
            rule(draft, Choices(rng, capabilities, rng.choice(_RATES)))
    return True


def variant(
    name: str,
    execution: Execution,
    rng: random.Random,
    capabilities: Capabilities,
    model: Model,
    against: Model | None = None,
    plain: bool = False,
) -> Generated | None:
    """One random variant, unless several tries all lost what the execution shows."""
    for _ in range(1 if plain else _TRIES):  # most executions would race however they were varied
        draft = Draft(execution)
        if not vary(draft, rng, capabilities, plain):
            break
        if test := finish(draft, f"{name}+v{rng.getrandbits(32):08x}", model, against):
            return test
    return None
