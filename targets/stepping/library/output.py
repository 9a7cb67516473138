"""``printf`` and its kin, and libstdc++'s streams. What a thread writes to the standard output is kept.

Addresses differ from one build to the next, so none is shown. Nor is a floating value, since each ABI passes
those in its own way.
"""

import re
from functools import partial

from targets.isa.base import Unsupported, signed
from targets.isa.calls import Call
from targets.isa.word import Word
from targets.stepping.cpu import Stepper
from targets.stepping.library.calls import (
    INT_BITS,
    Routine,
    first_argument,
    load_pointer,
    read_text,
    succeed,
    write_text,
)
from targets.stepping.world import World

_CONVERSION = re.compile(r"%([-+ #0]*)(\*|\d*)(?:\.(\*|\d*))?(hh|ll|[hlztjL]?)(.)", re.DOTALL)
_FLOATING = frozenset("aAeEfFgG")
_LENGTHS = {"hh": 8, "h": 16, "": INT_BITS, "ll": 64, "j": 64}
_ADDRESS, _REAL = "(address)", "(real)"
_COUT = "_ZSt4cout"
_FILES, _STREAMS = ("stdin", "stdout", "stderr"), (_COUT, "_ZSt4cerr", "_ZSt4clog")
_OSTREAM = "IcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_"
_STRING_INSERTER = (
    "_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_RKNSt7__cxx1112basic_stringIS4_S5_T1_EE"
)
_MANIPULATORS = {f"_ZSt4endl{_OSTREAM}": "\n", f"_ZSt5flush{_OSTREAM}": ""}
#: The integer types by their mangled names: their bits, unless they have a pointer's, and if they are signed.
_INTEGERS = {
    "b": (8, False),
    **{
        name: (bits, name in "silx")
        for names, bits in {"st": 16, "ij": 32, "lm": 0, "xy": 64}.items()
        for name in names
    },
}


def provide_streams(world: World) -> None:
    """A ``FILE *`` is the address of its variable. A stream has just what inline code looks at."""
    memory, symbols, size = world.memory, world.code.symbols, world.code.layout.pointer_size
    memory.library_variables.update((symbols[name], symbols[name]) for name in _FILES if name in symbols)
    for stream in (symbols[name] for name in _STREAMS if name in symbols):
        facet = memory.block("ctype", 512, data=bytes(7 * size) + b"\1" + bytes(range(256)))
        state, table = memory.block("ios", 512, data=b""), memory.block(stream, 4 * size, data=b"")
        memory.read_only |= {facet, state, table}
        # Past its flags and counts, all that is read of a basic_ios is its facet.
        memory.library_variables.update(dict.fromkeys(range(state + 8 * size, state + 512, size), facet))
        memory.library_variables.update({stream: table + 3 * size, table: (state - stream) % 256**size})


def _print(cpu: Stepper, stream: Word | None, text: str) -> int:
    symbols = cpu.world.code.symbols
    is_standard = stream is None or cpu.number(stream) in (symbols.get("stdout"), symbols.get(_COUT))
    if text and is_standard and cpu.world.prints:
        cpu.status = cpu.status._replace(text=cpu.status.text + text)
        cpu.note_effect()
    return len(text)


def _integer(cpu: Stepper, word: Word, is_signed: bool, form: str = "%d") -> str:
    number = cpu.number(word)
    if word.bits == cpu.layout.pointer_bits and cpu.world.memory.is_address(number):
        return _ADDRESS
    return form % (signed(number, word.bits) if is_signed else number)


def _converted(call: Call, cpu: Stepper, found: re.Match[str]) -> str:
    flags, width, precision, length, kind = found.groups()
    width, precision = (
        str(signed(cpu.number(call.word(INT_BITS)), INT_BITS)) if part == "*" else part
        for part in (width, precision)
    )
    most = None if precision is None or precision.startswith("-") else int(precision or 0)
    form = f"%{flags}{width}"
    match kind:
        case "%":
            return "%"
        case "c":
            return f"{form}s" % chr(cpu.number(call.word(8)))
        case "s":
            return f"{form}s" % read_text(cpu, call.word(), most)
        case "p":
            return _integer(cpu, call.word(), False, "%#x")
        case "d" | "i" | "u" | "o" | "x" | "X":
            word = call.integer(_LENGTHS.get(length, cpu.layout.pointer_bits), variadic=True)
            return _integer(cpu, word, kind in "di", form + ("" if most is None else f".{most}") + kind)
    raise Unsupported(f"the conversion %{kind} is not supported")


def _formatted(cpu: Stepper, position: int) -> str:
    """Of the format that is the argument at this position."""
    call = Call(cpu)
    for _ in range(position):
        call.skip()
    form = read_text(cpu, call.word())
    if any(found[5] in _FLOATING for found in _CONVERSION.finditer(form)):
        return form
    return _CONVERSION.sub(partial(_converted, call, cpu), form)


def _stream(cpu: Stepper, position: int | None) -> Word | None:
    return None if position is None else cpu.argument(position)


def _printf(stream: int | None, position: int, cpu: Stepper) -> int:
    return _print(cpu, _stream(cpu, stream), _formatted(cpu, position))


def _sprintf(is_bounded: bool, position: int, cpu: Stepper) -> int:
    text = _formatted(cpu, position)
    if _ADDRESS in text or _CONVERSION.search(text):
        raise Unsupported("an address or a floating value is formatted")
    if room := cpu.number(cpu.argument(1)) if is_bounded else len(text) + 1:
        write_text(cpu, cpu.argument(0), text[: room - 1] + "\0")
    return len(text)


def _puts(stream: int | None, ending: str, cpu: Stepper) -> int:
    return _print(cpu, _stream(cpu, stream), read_text(cpu, cpu.argument(0)) + ending)


def _putc(stream: int | None, cpu: Stepper) -> int:
    _print(cpu, _stream(cpu, stream), chr(byte := cpu.number(cpu.argument(0, 8))))
    return byte


def _fwrite(cpu: Stepper) -> Word:
    size = cpu.number(cpu.argument(1) * cpu.argument(2))
    _print(cpu, cpu.argument(3), read_text(cpu, cpu.argument(0), size, ends=False))
    return cpu.argument(2)


def _insert(kind: str, cpu: Stepper) -> Word:
    """The ``kind`` is the mangled name of what is written. That of bytes with a count is empty."""
    call = Call(cpu)
    stream = call.word()
    match kind:
        case "c":
            text = chr(cpu.number(call.word(8)))
        case "PKc":
            text = read_text(cpu, call.word())
        case "":
            text = read_text(cpu, call.word(), cpu.number(call.word()), ends=False)
        case "Ss":
            string = call.word()
            text = read_text(
                cpu, load_pointer(cpu, string), cpu.number(load_pointer(cpu, string, 1)), ends=False
            )
        case "PKv":
            text = _integer(cpu, call.word(), False, "%#x")
        case "f" | "d" | "e":
            text = _REAL
        case _:
            bits, is_signed = _INTEGERS[kind]
            text = _integer(cpu, call.integer(bits or stream.bits), is_signed)
    _print(cpu, stream, text)
    return stream


def _manipulate(name: str | None, cpu: Stepper) -> Word:
    """With no name, the manipulator is the second argument."""
    name = name or cpu.world.code.externals.get(cpu.number(cpu.argument(1)), "")
    if name not in _MANIPULATORS:
        raise Unsupported("the manipulator is not supported")
    _print(cpu, cpu.argument(0), _MANIPULATORS[name])
    return cpu.argument(0)


OUTPUT: dict[str, Routine] = {
    "printf": partial(_printf, None, 0),
    "__printf_chk": partial(_printf, None, 1),
    "fprintf": partial(_printf, 0, 1),
    "__fprintf_chk": partial(_printf, 0, 2),
    "sprintf": partial(_sprintf, False, 1),
    "__sprintf_chk": partial(_sprintf, False, 3),
    "snprintf": partial(_sprintf, True, 2),
    "__snprintf_chk": partial(_sprintf, True, 4),
    "puts": partial(_puts, None, "\n"),
    "fputs": partial(_puts, 1, ""),
    "putchar": partial(_putc, None),
    **dict.fromkeys(("putc", "fputc"), partial(_putc, 1)),
    "fwrite": _fwrite,
    **dict.fromkeys(("fflush", "perror", "setbuf", "setvbuf"), succeed),
    **{f"_ZNSolsE{kind}": partial(_insert, kind) for kind in (*_INTEGERS, *"fde", "PKv")},
    **{f"_ZNSo9_M_insertI{kind}EERSoT_": partial(_insert, kind) for kind in (*_INTEGERS, *"de", "PKv")},
    **{
        f"_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_{kind}": partial(_insert, kind)
        for kind in ("c", "PKc")
    },
    **{f"_ZSt16__ostream_insert{_OSTREAM}PKS3_{size}": partial(_insert, "") for size in "il"},
    **{f"_ZNSo5writeEPKc{size}": partial(_insert, "") for size in "il"},
    **{name: partial(_manipulate, name) for name in _MANIPULATORS},
    _STRING_INSERTER: partial(_insert, "Ss"),
    "_ZNSo3putEc": partial(_insert, "c"),
    "_ZNSolsEPFRSoS_E": partial(_manipulate, None),
    **dict.fromkeys(("_ZNSo5flushEv", "_ZNSt8ios_base4InitC1Ev", "_ZNSt8ios_base4InitD1Ev"), first_argument),
}
