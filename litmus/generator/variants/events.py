"""Rules that change which events a test has, and which operation stands for each."""

from litmus.atomics import OPERATIONS, Kind, Order
from litmus.generator.draft import Cell, Draft, Step, Style
from litmus.generator.execution import acquires, releases
from litmus.generator.spelling import alternatives, function_of
from litmus.generator.variants.choices import Choices, of_kind
from litmus.types import Int, integer

FLAG = Int(1, False, "atomic_flag", atomic=True)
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


def third_location(draft: Draft, choose: Choices) -> None:
    """All order comes from updates of one more location: of any two, one synchronises with the other."""
    cell = draft.new_cell()
    order = Order.ACQ_REL if choose.chance(0.8) else Order.SEQ_CST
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


def plain_data(draft: Draft, choose: Choices) -> None:
    """Data is plain, and each thread goes on only if it has seen the flag."""
    cell = next(filter(draft.make_plain, choose.rng.sample(draft.cells, len(draft.cells))), None)
    if cell and choose.chance(0.6):
        _hand_over(draft, cell, choose)
    # All the flags are read in one way and written in one way, as another on the path would hide a fault.
    for kind, ways in ((Kind.LOAD, (Kind.EXCHANGE, Kind.CAS)), (Kind.STORE, (Kind.EXCHANGE,))):
        way = choose.rng.choice(ways)
        for step in list(of_kind(draft, kind)) if cell and choose.chance(0.35) else ():
            draft.make_update(step, way)


def _hand_over(draft: Draft, cell: Cell, choose: Choices) -> None:
    """The thread that gets the data had it before, and gave it away: its two accesses must not be merged."""
    users = [thread for thread in draft.threads if any(step.cell is cell for step in thread)]
    taker = next((thread for thread in users if any(step.guards for step in thread)), None)
    if taker is None:
        return
    earlier = Step(Kind.LOAD if choose.chance() else Kind.STORE, Order.RELAXED, cell)
    if earlier.writes:
        for step in draft.accesses(cell):
            step.source = step.source or (earlier if step.reads else None)
        cell.chain.insert(0, earlier)
    token = draft.new_cell()
    token.chain.append(given := Step(Kind.STORE, Order.RELEASE, token, write_matters=True))
    taker[:0] = [earlier, given]
    for thread in users:
        if thread is not taker:
            thread.insert(0, Step(Kind.LOAD, Order.ACQUIRE, token, given, read_matters=True, guards=True))


def guarded(draft: Draft, choose: Choices) -> None:
    """The rest of a thread depends on a branch, which a processor may take as order and a compiler remove."""
    for step in choose.some(step for thread in draft.threads for step in thread[:-1] if step.read_matters):
        step.guards = True


def earlier_load(draft: Draft, choose: Choices) -> None:
    """A thread starts by loading what it loads again later, which invites the compiler to reuse the value."""
    for thread in choose.some(draft.threads):
        if loads := [step for step in thread[1:] if step.reads and step.cell.style is not Style.PLAIN]:
            thread.insert(0, Step(Kind.LOAD, Order.RELAXED, choose.rng.choice(loads).cell))


def flag(draft: Draft, choose: Choices) -> None:
    """A location is a flag that starts set: a store clears it, and a load is a test-and-set."""
    cells = [cell for cell in draft.cells if [step.kind for step in cell.chain] == [Kind.STORE]]
    for cell in choose.some(
        cell for cell in cells if cell.style is Style.ATOMIC and choose.capabilities.narrow
    ):
        cell.type, cell.initial = FLAG, 1
        cell.chain[0].kind = Kind.CLEAR
        if choose.capabilities.gnu_builtins and choose.capabilities.sets_one and choose.chance():
            cell.style, cell.type = Style.GNU, integer(8, False)
            cell.chain[0].function = choose.rng.choice(alternatives(cell.chain[0]))
        for step in draft.accesses(cell):
            if step.reads:
                draft.make_update(step, Kind.TEST_AND_SET)


def failing_cas(draft: Draft, choose: Choices) -> None:
    for step in choose.some(of_kind(draft, Kind.LOAD)):
        step.kind, step.fails = Kind.CAS, True


def as_update(draft: Draft, choose: Choices) -> None:
    """A load or a store is an update. What one of them read may show only in which write is left."""
    # Two such updates in a row would be no more than stores, so one of a thread is enough.
    unseen = [thread for thread in draft.threads if choose.chance(0.4)]
    for step in choose.some(of_kind(draft, Kind.LOAD, Kind.STORE)):
        thread = next((thread for thread in unseen if step in thread and step.reads), None)
        draft.make_update(step, Kind.EXCHANGE)
        if thread:
            unseen.remove(thread)
            step.keeps_value, step.write_matters = False, True


def update_kinds(draft: Draft, choose: Choices) -> None:
    """Each update becomes one of few kinds, as some faults need the same one in two threads."""
    kinds = choose.rng.choices(list(_UPDATES), list(_UPDATES.values()), k=choose.rng.choice((1, 2, 3)))
    for step in of_kind(draft, Kind.EXCHANGE):
        if step.keeps_value and (
            not step.source or step.source in step.cell.chain[: step.cell.chain.index(step)]
        ):
            step.kind, step.operator = choose.rng.choice(kinds)


def neutral_operand(draft: Draft, choose: Choices) -> None:
    for step in choose.some(step for step in of_kind(draft, Kind.FETCH, Kind.CAS) if not step.write_matters):
        step.neutral = step.writes


def unused_result(draft: Draft, choose: Choices) -> None:
    for step in choose.some(step for step in draft.accesses() if step.updates and not step.read_matters):
        step.keeps_value = step.keeps_success = False


def operand_given_away(draft: Draft, choose: Choices) -> None:
    """A function takes a value from plain memory, which the thread that sees its write then overwrites."""
    for thread in draft.threads:
        for at, reader in enumerate(thread, 1):
            giver = reader.source
            sees = reader.kind is Kind.LOAD and reader.keeps_value and acquires(reader.order)
            if not (giver and sees and releases(giver.order) and _points(giver)) or giver in thread:
                continue
            cell = giver.operand_in = draft.new_cell()
            cell.type, cell.style = giver.cell.type, Style.PLAIN
            cell.initial = giver.expected if giver.kind is Kind.CAS else giver.operand
            cell.chain.append(store := Step(Kind.STORE, Order.RELAXED, cell))
            store.operand = store.written = cell.type.convert(cell.initial ^ 1)
            cell.recorded = reader.guards = giver.expected_in_memory = True
            thread.insert(at, store)
            return


def _points(step: Step) -> bool:
    """Whether it takes a value by pointer, once."""
    form = OPERATIONS.get(function_of(step))
    if not form or step.retries or step.copies:
        return False
    return not form.expected_by_value if step.kind is Kind.CAS else form.by_pointer
