"""Draw programs with the tags of each model."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from random import Random

import targets.arch
from benchmarks.searches.language import Line, Program, Tags
from litmus.cat import C_TAGS, Model, load_model

_DATA_CELLS = 3
#: Each of three threads may have one for its start and one for its end.
CELLS = _DATA_CELLS + 6


@dataclass(frozen=True)
class Machine:
    """Each choice is words for tags, and an update's has those of its read, a slash, and those of its write.

    The first choice is the weakest, and the likeliest. ``other_tags`` are those that only the model names.
    """

    file: str
    loads: str
    stores: str
    updates: str
    fences: str
    other_tags: str = ""
    is_c: bool = False

    @property
    def initial_tags(self) -> Tags:
        return ("NA",) if self.is_c else ()

    @property
    def full_fence(self) -> Line:
        return Line("fence", tags=tuple(self.fences.split(",")[0].split()))


_C = Machine(
    "c11",
    "A RLX,A ACQ,A SC,NA",
    "A RLX,A REL,A SC,NA",
    ",".join(f"A RMW {order}/A RMW {order}" for order in ("RLX", "ACQ", "REL", "ACQ_REL", "SC")),
    "A ACQ,A REL,A SC",
    is_c=True,
)
_RISCV = Machine(
    "riscv/rvwmo.cat",
    ",AQ Zalasr",
    ",RL Zalasr",
    "X/X,X AQ/X,X/X RL,X AQ RL/X AQ RL",
    "PR PW SR SW,PR SR SW,PR PW SW,PR SR,PW SW,TSO",
)
MACHINES = {
    "c11": _C,
    "rc11": replace(_C, file="rc11"),
    "sc": replace(_C, file="sc"),
    "x86": Machine("x86/x86-tso.cat", "", "", "X/X", "MFENCE", "RAO SFENCE"),
    "aarch64": Machine(
        "aarch64/aarch64.cat", ",A,Q", ",L", "/,A/,/L,A/L", "DMB.SY,DMB.LD,DMB.ST,ISB", "NoRet DSB.ST"
    ),
    "armv7": Machine("arm/armv7.cat", "", "", "/", "DMB.SY,DMB.ST,ISB", "DMB.LD DSB.ST"),
    "power": Machine("power/power.cat", "", "", "X/X", "SYNC,LWSYNC,ISYNC,EIEIO"),
    "riscv": _RISCV,
    "mips": Machine("mips/mips.cat", "", "", "/", "SYNC.RR SYNC.RW SYNC.WR SYNC.WW,SYNC.RR,SYNC.WW,SYNC.RW"),
}


@cache
def model_of(machine: Machine) -> Model:
    if machine.is_c:
        return load_model(machine.file, C_TAGS)
    words = " ".join((machine.loads, machine.stores, machine.updates, machine.fences, machine.other_tags))
    tags = frozenset(words.replace(",", " ").replace("/", " ").split())
    return load_model(Path(targets.arch.__file__).parent / machine.file, tags)


def _signal(machine: Machine, cell: int, starts: int | None = None) -> list[Line]:
    store = Line("store", (cell,), constant=1, starts=starts)
    return [replace(store, write_tags=("A", "REL"))] if machine.is_c else [machine.full_fence, store]


def _await(machine: Machine, cell: int) -> list[Line]:
    load = Line("load", (cell,), waits=True)
    return [replace(load, tags=("A", "ACQ"))] if machine.is_c else [load, machine.full_fence]


def draw(rng: Random, machine: Machine, lines: int) -> Program:
    """Each program has its own mix, so that some are all updates, and some all load buffering."""
    threads, cells = rng.choice((2, 2, 3, 3, 4)), rng.randint(1 + (rng.random() < 0.9), _DATA_CELLS)
    ordered, dependent, waiting, wide, repeated = (rng.choice((0, 0, 0.2, 0.5)) for _ in range(5))
    weights = [3, 3, rng.choice((0, 1, 4)), 4 * ordered]
    reads_first = rng.random() < 0.5
    constants = iter(range(1, 32))

    def pick(choices: str) -> str:
        return rng.choice(choices.split(",")) if rng.random() < ordered else choices.split(",")[0]

    def line(registers: list[int], last: bool) -> Line:
        def register() -> int | None:
            return rng.choice(registers) if registers and rng.random() < dependent else None

        (kind,) = rng.choices(("load", "store", "update", "fence"), weights)
        if reads_first and kind != "update" and (last or not registers):
            kind = "store" if registers else "load"
        if kind == "fence":
            return Line("fence", tags=tuple(rng.choice(machine.fences.split(",")).split()))
        is_wide = not machine.is_c and cells > 1 and rng.random() < wide / 2
        tested = register()
        made = Line(
            "load",
            (0, 1) if is_wide else (rng.randrange(cells),),
            constant=rng.randint(0, 1) if rng.random() < repeated else next(constants),
            address=register(),
            when=None if tested is None else (tested, rng.random() < 0.5),
        )
        if kind == "load":
            return replace(made, tags=tuple(pick(machine.loads).split()), waits=rng.random() < waiting / 2)
        if kind == "store":
            return replace(
                made, kind="store", write_tags=tuple(pick(machine.stores).split()), data=register()
            )
        tags, write_tags = (tuple(half.split()) for half in pick(machine.updates).split("/"))
        made = replace(made, kind="update", tags=tags, write_tags=write_tags, amo=rng.random() < 0.5)
        if rng.random() < 0.6:
            return replace(made, data=len(thread) if rng.random() < 0.5 else register())
        expects, waits = rng.choice((0, 0, 1, 2)), rng.random() < waiting
        if machine.is_c and rng.random() < 0.5:
            made = replace(made, tags=("A", "RLX"), success_tags=tags)
        return replace(made, expects=expects, waits=waits, weak=rng.random() < 0.2)

    lengths = [1] * threads
    for _ in range(lines - threads):
        lengths[min(rng.sample(range(threads), 2), key=lengths.__getitem__)] += 1
    program = []
    children = range(1, threads) if rng.random() < 0.3 else range(0)
    for number, length in enumerate(lengths):
        thread = _await(machine, _DATA_CELLS + number - 1) if number in children else []
        spawning = rng.randrange(length) if number == 0 else None
        for place in range(length):
            for child in children if place == spawning else ():
                thread += _signal(machine, _DATA_CELLS + child - 1, child)
            registers = [at for at, each in enumerate(thread) if each.reads and each.cells[0] < _DATA_CELLS]
            thread.append(line(registers, place == length - 1))
        program.append(thread)
    for child in children:
        program[child] += _signal(machine, CELLS - child)
        program[0] += _await(machine, CELLS - child)
    return program
