"""The routines on strings, and ``realloc``."""

from functools import partial

from targets.code.strings import read_block, write_block
from targets.isa.word import Word
from targets.stepping.cpu import Stepper
from targets.stepping.library.calls import Routine, first_argument, read_text, write_text


def _text(cpu: Stepper, index: int, limit: int | None = None) -> str:
    """The numbers are those of the arguments."""
    return read_text(cpu, cpu.argument(index), None if limit is None else cpu.number(cpu.argument(limit)))


def _compare(limit: int | None, cpu: Stepper) -> int:
    a, b = _text(cpu, 0, limit), _text(cpu, 1, limit)
    return (a > b) - (a < b)


def _copy(appends: bool, gives_end: bool, cpu: Stepper) -> Word:
    target, text = cpu.argument(0), _text(cpu, 1)
    write_text(cpu, target + (len(_text(cpu, 0)) if appends else 0), text + "\0")
    return target + len(text) if gives_end else target


def _copy_padded(cpu: Stepper) -> Word:
    write_text(cpu, cpu.argument(0), _text(cpu, 1, 2).ljust(cpu.argument(2).node, "\0"))
    return cpu.argument(0)


def _find(counted: bool, last: bool, cpu: Stepper) -> Word | int:
    start, wanted = cpu.argument(0), chr(cpu.number(cpu.argument(1, 8)))
    text = read_text(cpu, start, cpu.number(cpu.argument(2)), ends=False) if counted else _text(cpu, 0) + "\0"
    index = text.rfind(wanted) if last else text.find(wanted)
    return start + index if index >= 0 else 0


def _duplicate(cpu: Stepper) -> int:
    text = _text(cpu, 0) + "\0"
    block = cpu.heap.fresh(cpu.caller, len(text), 1, False)
    write_text(cpu, cpu.word(block), text)
    return block


def _realloc(cpu: Stepper) -> int:
    old, size = cpu.argument(0), cpu.number(cpu.argument(1))
    block = cpu.heap.fresh(cpu.caller, size, 1, False)
    kept = min(size, cpu.world.memory.allocated.get(old.node, 0))
    write_block(cpu, cpu.word(block), read_block(cpu, old, kept))
    cpu.free(old)
    return block


#: Of ``std::allocator<char>``. From C++20 on, all else of libstdc++'s ``std::string`` is in its headers.
_ALLOCATOR = [f"_ZNSaIcE{name}" for n in "12" for name in (f"C{n}Ev", f"C{n}ERKS_", f"D{n}Ev")]
TEXT: dict[str, Routine] = {
    **dict.fromkeys(_ALLOCATOR, first_argument),
    "strlen": lambda cpu: len(_text(cpu, 0)),
    "strnlen": lambda cpu: len(_text(cpu, 0, 1)),
    "strcmp": partial(_compare, None),
    "strncmp": partial(_compare, 2),
    "strcpy": partial(_copy, False, False),
    "stpcpy": partial(_copy, False, True),
    "strcat": partial(_copy, True, False),
    "strncpy": _copy_padded,
    "strchr": partial(_find, False, False),
    "strrchr": partial(_find, False, True),
    "memchr": partial(_find, True, False),
    "strdup": _duplicate,
    "realloc": _realloc,
}
