"""Rules that change a test's types, spellings and values."""

from litmus.atomics import EXTREMES, OPERATIONS, Kind, Spelling
from litmus.generator.draft import OPERATOR, Cell, Draft, Style
from litmus.generator.spelling import alternatives, result_of
from litmus.generator.values import assign_values, boundaries
from litmus.generator.variants.choices import Choices, of_kind
from litmus.generator.variants.events import FLAG
from litmus.types import BOOL, INT, LONG, integer
from litmus.widths import widest_sync


def widths(draft: Draft, choose: Choices) -> None:
    for cell in choose.some(cell for cell in draft.cells if cell.type == INT):
        two_values = len(cell.chain) == 1 and not any(s.operator or s.fails for s in draft.accesses(cell))
        cell.type = (
            BOOL if two_values and choose.capabilities.narrow and choose.chance(0.1) else choose.integer()
        )


def gnu_builtins(draft: Draft, choose: Choices) -> None:
    if not choose.capabilities.gnu_builtins:
        return
    cells = dict.fromkeys(step.cell for step in draft.steps() if step.cell.style is Style.ATOMIC)
    for cell in choose.some(cells):
        cell.style = Style.GNU
        cell.type = integer(8, False) if cell.type == FLAG else cell.type
        for step in cell.chain:
            if step.kind is Kind.FETCH and not step.neutral and choose.chance(0.15):
                step.operator = "nand"
            elif step.kind is Kind.FETCH and choose.capabilities.extremes and choose.chance(0.4):
                step.operator = choose.rng.choice(EXTREMES)
    if choose.chance():  # most spellings are GNU's, and each would be rare if it took two draws
        other_spelling(draft, choose)


def neighbours(draft: Draft, choose: Choices) -> None:
    """Narrow locations share a word, with each other and with bytes that must not change."""
    cells = [cell for cell in draft.cells if cell.style is not Style.PLAIN and not cell.initial]
    cells = [cell for cell in cells if cell.style is cells[0].style]
    if cells and choose.capabilities.narrow:
        ctype = integer(choose.rng.choice((8, 16)), choose.chance())
        for cell in cells:
            cell.type = ctype
        spare = [choose.rng.choice(boundaries(ctype)) for _ in range(max(1, 4 - len(cells)))]
        cells += [Cell("", ctype, cells[0].style, initial=value) for value in spare]
        draft.packed = choose.rng.sample(cells, len(cells))


def one_object(draft: Draft, choose: Choices) -> None:
    """The compiler knows that the locations differ, as it would of variables, and so may optimise more."""
    draft.together = True


def early_conditions(draft: Draft, choose: Choices) -> None:
    """What only the run knows is read as each thread starts, and so does not stand between its steps."""
    draft.reads_early = True


def other_spelling(draft: Draft, choose: Choices) -> None:
    """Implicit orders, operators, and builtins that return the new value, take pointers or predate C11."""
    for step in choose.some(step for step in draft.steps() if step.cell.style is not Style.PLAIN):
        wide = step.cell.type.bits > min(LONG.bits, widest_sync(choose.capabilities))
        step.function = choose.rng.choice(
            [name for name in alternatives(step) if not (wide and _is_sync(name))]
        )
    # On 128 bits the others may take a lock in libatomic, which an inlined __sync builtin would not respect.
    for cell in draft.cells:
        choices = {step: list(filter(_is_sync, alternatives(step))) for step in draft.accesses(cell)}
        if cell.type.bits > LONG.bits and choose.capabilities.sync128 and all(choices.values()):
            for step, names in choices.items():
                step.function = choose.rng.choice(names)
    for step in draft.steps():
        step.expected_in_memory &= not _is_sync(step.function)


def operators(draft: Draft, choose: Choices) -> None:
    """An update whose result is unused is ``+=``, ``++``, or ``*=``, which needs a loop."""
    for step in choose.some(of_kind(draft, Kind.FETCH, Kind.EXCHANGE, Kind.STORE)):
        cell = step.cell
        free = cell.style is Style.ATOMIC and not cell.type.is_bool and cell not in draft.packed
        if free and not step.read_matters and step.source in (None, *cell.chain[: cell.chain.index(step)]):
            draft.make_update(step, Kind.FETCH)
            cell.type = integer(cell.type.bits, False)  # so that nothing overflows
            step.function, step.keeps_value, step.increments = OPERATOR, False, choose.chance()
            step.operator = choose.rng.choice(("+", "+", "*", step.operator or "-"))
            step.neutral = False


def _is_sync(function: str) -> bool:
    return function in OPERATIONS and OPERATIONS[function].spelling is Spelling.SYNC


def small_values(draft: Draft, choose: Choices) -> None:
    assign_values(draft, choose.rng, extreme=False)
    for cell in draft.cells:
        cell.recorded = (
            len(cell.chain) > 1 or any(step.updates for step in draft.accesses(cell)) or choose.chance()
        )


def boundary_values(draft: Draft, choose: Choices) -> None:
    assign_values(draft, choose.rng, extreme=True)


def computed_operand(draft: Draft, choose: Choices) -> None:
    """An operand is known only at run time, and is converted from another type, whose spare bits are junk."""
    places = [(step, "operand") for step in of_kind(draft, Kind.STORE, Kind.EXCHANGE, Kind.FETCH, Kind.CAS)]
    places += [(step, "expected") for step in of_kind(draft, Kind.CAS) if not step.expected_in_memory]
    for step, role in choose.some(places):
        ctype, value = step.cell.type, step.operand if role == "operand" else step.expected
        widest = LONG.bits if choose.capabilities.atomic64 else INT.bits
        source = integer(widest if choose.chance(0.6) else choose.rng.choice((8, 16, 32)), choose.chance())
        given = source.convert(value ^ choose.rng.getrandbits(LONG.bits) << ctype.bits)
        step.supplies[role] = (source, given) if ctype.convert(given) == value else (ctype, value)


def late_use(draft: Draft, choose: Choices) -> None:
    """A result is needed only in a later branch, to which a compiler would like to move the access."""
    loads = (step for thread in draft.threads for step in thread[:-1] if step.kind is Kind.LOAD)
    for step in choose.some(step for step in loads if not step.guards):
        step.late_use = True


def result_use(draft: Draft, choose: Choices) -> None:
    """A result is widened, compared or tested for a bit: compilers fuse each with the access."""
    for step in choose.some(step for step in draft.accesses() if step.reads and step.keeps_value):
        ctype, value = step.cell.type, result_of(step)
        if choose.chance(0.3) or ctype.is_bool:
            step.result_type = integer(max(LONG.bits, ctype.bits), choose.chance())
            continue
        probes = [("==", value), ("!=", value)]
        if ctype.signed:
            probes += [("<", 0), (">", 0)]
        if step.operator in ("|", "&", "^") and not step.neutral:
            probes += 4 * [("&", ctype.convert(~step.operand) if step.operator == "&" else step.operand)]
            probes += 3 * [("&", ctype.convert(value & -value) or 2)]  # often another bit than the operand's
        step.probe = choose.rng.choice(probes)
