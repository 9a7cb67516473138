"""General rules that write a forbidden execution in other ways. They may add outcomes: the oracle judges."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from litmus.atomics import CAS_ORDERS, LOAD_ORDERS, OPERATIONS, STORE_ORDERS, UPDATE_ORDERS, Kind, Order
from litmus.cat import Model
from litmus.generator.draft import OPERATOR, Cell, Dialect, Draft, Step, Style, fence
from litmus.generator.execution import Execution, acquires, order_with, releases
from litmus.generator.finish import Generated, finish
from litmus.generator.spelling import alternatives, function_of, result_of
from litmus.generator.values import assign_values, boundaries
from litmus.types import BOOL, INT, Int, integer

T = TypeVar("T")

_TRIES = 4
_FLAG = Int(1, False, "atomic_flag", atomic=True)
#: Each kind of update, with its weight. Compilers treat the first three most unlike each other.
_UPDATES = {
    (Kind.EXCHANGE, ""): 4,
    (Kind.CAS, ""): 4,
    (Kind.FETCH, "+"): 2,
    (Kind.FETCH, "-"): 1,
    (Kind.FETCH, "|"): 1,
    (Kind.FETCH, "&"): 1,
    (Kind.FETCH, "^"): 1,
}


@dataclass
class Dice:
    """What a rule draws on. ``rate`` is the share of the places where it applies that it takes."""

    rng: random.Random
    dialect: Dialect
    rate: float = 1.0

    def some(self, places: Iterable[T]) -> list[T]:
        """At least one, if there is one."""
        found = list(places)
        chosen = [place for place in found if self.rng.random() < self.rate]
        return chosen or self.rng.sample(found, min(1, len(found)))

    def coin(self, chance: float = 0.5) -> bool:
        return self.rng.random() < chance

    def integer(self) -> Int:
        widths = (8, 16, 32, 64, 128, 128) if self.dialect.atomic128 else (8, 16, 32, 64)
        return integer(self.rng.choice(widths), self.coin())


def _of_kind(draft: Draft, *kinds: Kind) -> Iterator[Step]:
    return (step for step in draft.steps() if step.kind in kinds and step.cell.style is not Style.PLAIN)


def _legal_orders(step: Step) -> tuple[Order, ...]:
    if step.kind is Kind.FENCE:
        return UPDATE_ORDERS[1:]
    return UPDATE_ORDERS if step.updates else LOAD_ORDERS if step.reads else STORE_ORDERS


# Which events there are


def third_location(draft: Draft, dice: Dice) -> None:
    """All order comes from updates of one more location: of any two, one synchronises with the other."""
    cell = draft.new_cell()
    order = Order.ACQ_REL if dice.coin(0.8) else Order.SEQ_CST
    for thread in draft.threads:
        accesses = [step for step in thread if step.kind is not Kind.FENCE]
        thread.clear()
        for step in accesses:
            if thread and thread[-1].cell is not step.cell:
                thread.append(Step(Kind.EXCHANGE, order, cell, cell.chain[-1] if cell.chain else None))
                cell.chain.append(thread[-1])
            step.order = Order.RELAXED
            thread.append(step)
    if not cell.chain:
        draft.cells.pop()


def plain_data(draft: Draft, dice: Dice) -> None:
    """Data is plain, and each thread goes on only if it has seen the flag."""
    if dice.coin(0.8):
        any(map(draft.make_plain, dice.rng.sample(draft.cells, len(draft.cells))))
    else:
        for step in dice.some(step for thread in draft.threads for step in thread[:-1] if step.reads):
            step.guards = True


def earlier_load(draft: Draft, dice: Dice) -> None:
    """A thread starts by loading what it loads again later, which invites the compiler to reuse the value."""
    for thread in dice.some(draft.threads):
        if loads := [step for step in thread[1:] if step.reads and step.cell.style is not Style.PLAIN]:
            thread.insert(0, Step(Kind.LOAD, Order.RELAXED, dice.rng.choice(loads).cell))


def flag(draft: Draft, dice: Dice) -> None:
    """A location is a flag that starts set: a store clears it, and a load is a test-and-set."""
    cells = [cell for cell in draft.cells if [step.kind for step in cell.chain] == [Kind.STORE]]
    for cell in dice.some(cell for cell in cells if cell.style is Style.ATOMIC):
        cell.type, cell.initial = _FLAG, 1
        cell.chain[0].kind = Kind.CLEAR
        for step in draft.accesses(cell):
            if step.reads:
                draft.make_update(step, Kind.TEST_AND_SET)


def unseen_read(draft: Draft, dice: Dice) -> None:
    """A load is an exchange whose result is unused. What it read shows only in which write is left."""
    for step in dice.some(_of_kind(draft, Kind.LOAD)):
        draft.make_update(step, Kind.EXCHANGE)
        step.keeps_value, step.write_matters = False, True


def failing_cas(draft: Draft, dice: Dice) -> None:
    for step in dice.some(_of_kind(draft, Kind.LOAD)):
        step.kind, step.fails = Kind.CAS, True


def as_update(draft: Draft, dice: Dice) -> None:
    for step in dice.some(_of_kind(draft, Kind.LOAD, Kind.STORE)):
        draft.make_update(step, Kind.EXCHANGE)


def update_kinds(draft: Draft, dice: Dice) -> None:
    """Each update becomes one of few kinds, as a test with the same one twice is often the sharper."""
    kinds = dice.rng.choices(list(_UPDATES), list(_UPDATES.values()), k=2)
    for step in _of_kind(draft, Kind.EXCHANGE):
        if step.keeps_value and (
            not step.source or step.source in step.cell.chain[: step.cell.chain.index(step)]
        ):
            step.kind, step.operator = dice.rng.choice(kinds)


def neutral_operand(draft: Draft, dice: Dice) -> None:
    for step in dice.some(step for step in _of_kind(draft, Kind.FETCH, Kind.CAS) if not step.write_matters):
        step.neutral = step.writes


def unused_result(draft: Draft, dice: Dice) -> None:
    for step in dice.some(step for step in draft.accesses() if step.updates and not step.read_matters):
        step.keeps_value = step.keeps_success = False


# Their orders


def stronger_order(draft: Draft, dice: Dice) -> None:
    for step in dice.some(step for step in draft.steps() if step.cell.style is not Style.PLAIN):
        step.order = dice.rng.choice([order for order in _legal_orders(step) if order.includes(step.order)])


def split_order(draft: Draft, dice: Dice) -> None:
    """An access leaves its order, or one half of it, to fences beside it."""
    for step in dice.some(step for step in draft.accesses() if step.order is not Order.RELAXED):
        thread = next(thread for thread in draft.threads if step in thread)
        before, after = (Order.RELEASE, releases(step.order)), (Order.ACQUIRE, acquires(step.order))
        if step.order is Order.SEQ_CST:
            before = after = (Order.SEQ_CST, True)
        elif step.order is Order.ACQ_REL and dice.coin(0.3):
            before, after = (
                (before, (Order.ACQUIRE, False)) if dice.coin() else ((Order.RELEASE, False), after)
            )
        step.order = order_with(acquires(step.order) and not after[1], releases(step.order) and not before[1])
        for side, (order, wanted) in enumerate((before, after)):
            at = thread.index(step)
            beside = thread[at + 1 : at + 2] if side else thread[max(0, at - 1) : at]
            if wanted and beside and not (beside[0].kind is Kind.FENCE and beside[0].order.includes(order)):
                thread.insert(at + side, fence(order))


def _other_orders(step: Step) -> list[Order]:
    return [pair[not step.fails] for pair in CAS_ORDERS if pair[step.fails] is step.order]


def cas_forms(draft: Draft, dice: Dice) -> None:
    """Any of the ten pairs of orders; weak or strong; alone or in a loop; with any of its results kept."""
    for step in _of_kind(draft, Kind.CAS):
        step.other_order = dice.rng.choice(_other_orders(step))
        step.retries = not step.fails and not step.neutral and dice.coin(0.15)
        step.weak = dice.coin(0.7 if step.retries else 0.25)
        step.expected_in_memory = not step.guards and dice.coin(0.15)
        if step.keeps_value and dice.coin():
            # Success alone tells what a CAS read, unless it failed or tried again.
            only_success = not (step.fails or step.retries) and dice.coin()
            step.keeps_value, step.keeps_success = not only_success, only_success


# Their types and spellings


def widths(draft: Draft, dice: Dice) -> None:
    for cell in dice.some(cell for cell in draft.cells if cell.type == INT):
        two_values = len(cell.chain) == 1 and not any(s.operator or s.fails for s in draft.accesses(cell))
        cell.type = BOOL if two_values and dice.coin(0.1) else dice.integer()


def gnu_builtins(draft: Draft, dice: Dice) -> None:
    if not dice.dialect.gnu_builtins:
        return
    for cell in dice.some(
        dict.fromkeys(step.cell for step in draft.steps() if step.cell.style is Style.ATOMIC)
    ):
        cell.style = Style.GNU
        cell.type = integer(8, False) if cell.type == _FLAG else cell.type
        for step in cell.chain:
            if step.kind is Kind.FETCH and not step.neutral and dice.coin(0.15):
                step.operator = "nand"


def neighbours(draft: Draft, dice: Dice) -> None:
    """Narrow locations share a word, with each other and with bytes that must not change."""
    cells = [cell for cell in draft.cells if cell.style is not Style.PLAIN and not cell.initial]
    cells = [cell for cell in cells if cell.style is cells[0].style]
    if cells:
        ctype = integer(dice.rng.choice((8, 16)), dice.coin())
        for cell in cells:
            cell.type = ctype
        spare = [dice.rng.choice(boundaries(ctype)) for _ in range(max(1, 4 - len(cells)))]
        cells += [Cell("", ctype, cells[0].style, initial=value) for value in spare]
        draft.packed = dice.rng.sample(cells, len(cells))


def other_spelling(draft: Draft, dice: Dice) -> None:
    for step in dice.some(step for step in draft.steps() if step.cell.style is not Style.PLAIN):
        step.function = dice.rng.choice(alternatives(step, dice.dialect))
        if step.function != OPERATOR and OPERATIONS[step.function].expected_by_value:
            step.expected_in_memory = False


# Their values


def small_values(draft: Draft, dice: Dice) -> None:
    assign_values(draft, dice.rng, extreme=False)
    for cell in draft.cells:
        cell.recorded = (
            len(cell.chain) > 1 or any(step.updates for step in draft.accesses(cell)) or dice.coin()
        )


def boundary_values(draft: Draft, dice: Dice) -> None:
    assign_values(draft, dice.rng, extreme=True)


def computed_operand(draft: Draft, dice: Dice) -> None:
    """An operand is known only at run time, and is converted from another type, whose spare bits are junk."""
    places = [(step, "operand") for step in _of_kind(draft, Kind.STORE, Kind.EXCHANGE, Kind.FETCH, Kind.CAS)]
    places += [(step, "expected") for step in _of_kind(draft, Kind.CAS) if not step.expected_in_memory]
    for step, role in dice.some(places):
        ctype, value = step.cell.type, step.operand if role == "operand" else step.expected
        source = integer(64 if dice.coin(0.6) else dice.rng.choice((8, 16, 32)), dice.coin())
        given = source.convert(value ^ dice.rng.getrandbits(64) << ctype.bits)
        step.supplies[role] = (source, given) if ctype.convert(given) == value else (ctype, value)


def result_use(draft: Draft, dice: Dice) -> None:
    """A result is widened, compared or tested for a bit: compilers fuse each with the access."""
    for step in dice.some(step for step in draft.accesses() if step.reads and step.keeps_value):
        ctype, value = step.cell.type, result_of(step)
        if dice.coin(0.3) or ctype.is_bool:
            step.result_type = integer(max(64, ctype.bits), dice.coin())
            continue
        probes = [("==", value), ("!=", value)]
        if ctype.signed:
            probes += [("<", 0), (">", 0)]
        if step.operator in ("|", "&", "^") and not step.neutral:
            probes += 4 * [("&", ctype.convert(~step.operand) if step.operator == "&" else step.operand)]
        step.probe = dice.rng.choice(probes)


def both_arms(draft: Draft, dice: Dice) -> None:
    """A step stands in both arms of a branch. The arm that never runs may differ a little, as a compiler
    that merges the two must notice."""
    for step in dice.some(step for step in draft.steps() if function_of(step) != OPERATOR)[:2]:
        twin = replace(step)
        if dice.coin(0.8):
            orders = _legal_orders(step)
            weaker = [order for order in orders if not order.includes(step.order)]
            twin.order = dice.rng.choice(weaker or orders)
        if step.kind is Kind.CAS:
            twin.other_order = dice.rng.choice(_other_orders(twin))
            twin.weak = step.weak if step.function else dice.coin()
        if dice.coin(0.2):
            twin.operand = step.cell.type.convert(step.operand ^ 1)
        step.twin = twin, dice.coin()


Rule = Callable[[Draft, Dice], None]
#: The rules in the order in which they apply, each with the share of tests that it is on for.
RULES: dict[Rule, float] = {
    third_location: 0.2,
    plain_data: 0.12,
    earlier_load: 0.05,
    flag: 0.04,
    unseen_read: 0.15,
    failing_cas: 0.15,
    as_update: 0.5,
    update_kinds: 1,
    neutral_operand: 0.5,
    unused_result: 0.65,
    stronger_order: 0.2,
    split_order: 0.4,
    cas_forms: 1,
    widths: 0.5,
    gnu_builtins: 0.25,
    neighbours: 0.06,
    other_spelling: 0.2,
    small_values: 1,
    boundary_values: 0.35,
    computed_operand: 0.2,
    result_use: 0.25,
    both_arms: 0.15,
}


def vary(draft: Draft, rng: random.Random, dialect: Dialect) -> None:
    """Each test has its own set of rules, and each rule its own rate: some faults need one rule everywhere,
    and some need its absence (Groce et al., "Swarm Testing", ISSTA 2012)."""
    for rule, share in RULES.items():
        if rng.random() < share:
            rule(draft, Dice(rng, dialect, rng.choice((0.3, 0.6, 1.0))))


def variant(
    name: str,
    execution: Execution,
    rng: random.Random,
    dialect: Dialect,
    model: Model,
    against: Model | None = None,
) -> Generated | None:
    """One random variant, unless several tries all lost what the execution shows."""
    for _ in range(_TRIES):
        draft = Draft(execution)
        vary(draft, rng, dialect)
        if test := finish(draft, f"{name}+v{rng.getrandbits(32):08x}", model, against):
            return test
    return None
