"""Rules that choose where a location lies, what type carries its values, and which function holds a step."""

from itertools import groupby

from litmus.atomics import OPERATIONS, Kind, Spelling
from litmus.generator.carriers import POOL_LENGTH, Carrier, record
from litmus.generator.draft import LENT, Callee, Cell, Draft, Site, Step, Style
from litmus.generator.spelling import function_of
from litmus.generator.variants.choices import Choices
from litmus.library import FLAG
from litmus.types import INT, LONG, Pointer, has_odd_size, integer, with_atomic
from litmus.widths import atomic_floats, atomic_widths, takes_struct

#: Alias analysis knows most about a static and about fresh memory.
_SITES = {
    Site.STATIC: 5,
    Site.HEAP: 5,
    Site.EXTERN: 2,
    Site.ELEMENT: 1,
    Site.LOCAL: 1,
    Site.THREAD_LOCAL: 1,
}
_CALLEES = {Callee.CALLED: 4, Callee.FOREIGN: 1, Callee.INLINED: 1}


def sites(draft: Draft, choose: Choices) -> None:
    """A location is a named variable, an element at a computed index, or memory that one thread lends."""
    can = choose.capabilities
    offered = {Site.HEAP: can.heap, Site.THREAD_LOCAL: can.thread_locals}
    options = _SITES if can.gnu_builtins else {Site.STATIC: 2, Site.EXTERN: 1}
    options = {site: weight for site, weight in options.items() if offered.get(site, True)}
    for cell in choose.some(cell for cell in draft.cells if cell not in draft.packed):
        (site,) = choose.rng.choices(list(options), list(options.values()))
        users = [at for at, thread in enumerate(draft.threads) if any(step.cell is cell for step in thread)]
        if users and cell.type != FLAG and not any(step.operand_in is cell for step in draft.steps()):
            cell.site, cell.owner = site, choose.rng.choice(users)
            cell.qualifier = choose.rng.choice(("", "", "", "", "", "volatile", "aligned"))
        if cell.site in LENT and cell.style is Style.PLAIN:
            _lend_late(draft, cell)
        if cell.site is Site.HEAP and cell.lent_late and choose.chance(0.7):
            has_maker = any(other.maker and other.owner == cell.owner for other in draft.cells)
            doubled = any(step.dead_copy and step.dead_copy.whole for step in draft.threads[cell.owner])
            cell.maker = None if has_maker or doubled else _callee(choose)


def _lend_late(draft: Draft, cell: Cell) -> None:
    """Its address is published just before the flag: until then the compiler knows it to be private."""
    for number, thread in enumerate(draft.threads):
        used = False
        for step in thread:
            if used and step.writes and step.cell.style is not Style.PLAIN and step.only_if is not False:
                cell.owner, cell.lent_late, step.publishes = number, True, (*step.publishes, cell)
                return
            if step.guards:  # nobody may wait for an address that might never come
                break
            used |= step.cell is cell


def carriers(draft: Draft, choose: Choices) -> None:
    """A location that nothing computes with is a pointer, a floating number or a struct."""
    can = choose.capabilities
    widths = [bits for bits in atomic_widths(can) if bits <= LONG.bits]
    for cell in choose.some(cell for cell in draft.cells if _only_moves(draft, cell)):
        options = [Carrier(each) for each in atomic_floats(can)]
        if cell.site in (Site.PARAMETER, *LENT):
            options += [Carrier(Pointer(INT))] * 2
        for _ in range(3):
            made = record(integer(choose.rng.choice(widths), True), choose.rng.randint(1, 4))
            odd = has_odd_size(with_atomic(made.type, True))
            steps = odd and (cell.site is Site.ELEMENT or any(s.consumes or s.indexed for s in draft.steps()))
            if not steps and takes_struct(can, made.type.size):
                options.append(made)
        cell.carrier = choose.rng.choice(options) if options else None


def _only_moves(draft: Draft, cell: Cell) -> bool:
    steps = draft.accesses(cell)
    steps += [step.dead_copy.step for step in steps if step.dead_copy]
    values = [
        cell.initial,
        *(value for step in steps for value in (step.operand, step.expected, step.written)),
    ]
    return (
        cell.style is not Style.GNU
        and not cell.type.is_bool
        and cell not in draft.packed
        and all(0 <= value < POOL_LENGTH for value in values)
        and all(map(_moves, steps))
        and not any(step.operand_in is cell for step in draft.steps())
    )


def _moves(step: Step) -> bool:
    standard = (
        function_of(step) not in OPERATIONS or OPERATIONS[function_of(step)].spelling is Spelling.STANDARD
    )
    in_memory = step.operand_in or (step.kind is Kind.CAS and step.expected_in_memory)
    return standard and not in_memory and step.kind in (Kind.LOAD, Kind.STORE, Kind.EXCHANGE, Kind.CAS)


def callees(draft: Draft, choose: Choices) -> None:
    """Steps stand in helpers that are inlined, are not, or might be replaced at link time.

    Programs have three sorts: a wrapper for each atomic operation, a lock's function that holds a run of
    them, and one that holds anything.
    """
    for thread in choose.some(draft.threads):
        syncs = [at for at, step in enumerate(thread) if step.cell.style is not Style.PLAIN]
        runs = [[at for _, at in run] for _, run in groupby(enumerate(syncs), lambda pair: pair[1] - pair[0])]
        start = choose.rng.randrange(len(thread))
        anything = [list(range(start, choose.rng.randint(start + 1, len(thread))))]
        wrappers, kind = [[at] for at in syncs], _callee(choose)
        for part in choose.rng.choice((wrappers, wrappers, runs, runs, anything)):
            thread[part[0]].callee = kind, len(part)


def _callee(choose: Choices) -> Callee:
    kinds = _CALLEES if choose.capabilities.gnu_builtins else {Callee.INLINED: 1}
    return choose.rng.choices(list(kinds), list(kinds.values()))[0]
