"""Random single-thread tests that make a compiler use much of its integer instruction set."""

import random

from litmus.oracle.values import wrapped

_TYPES = ("int8_t", "uint8_t", "int16_t", "uint16_t", "int32_t", "uint32_t", "int64_t", "uint64_t")
_WIDE = ("__int128", "unsigned __int128")
_OPERATORS = ("+", "-", "*", "&", "|", "^", "<", "<=", "==", "!=", ">", ">=", "&&", "||")
_EDGES = (0, 1, 2, 3, 7, 10, 31, 32, 63, 127, 128, 255, 256, 4095, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1)
_UPDATES = ("exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor")
_ORDERS = ("relaxed", "acquire", "release", "acq_rel", "seq_cst")
_FIELDS = ("s->a", "s->b", "s->c", "s->d")


class _Writer:
    """Overflow is allowed: whatever code comes of it, both sides run that same code."""

    def __init__(self, rng: random.Random, atomics: tuple[str, ...], has_int128: bool) -> None:
        self.rng, self.wide = rng, _WIDE if has_int128 else _TYPES[-2:]
        self.plain = {f"p{n}": rng.choice(_TYPES + self.wide * (n == 0)) for n in range(4)}
        self.atomic = {f"x{n}": rng.choice(atomics) for n in range(2)}
        self.registers = {f"r{n}": rng.choice(_TYPES + self.wide * (n == 0)) for n in range(4)}
        self.names = 0

    def number(self, ctype: str = "uint64_t") -> int:
        rng = self.rng
        value = rng.choice((rng.choice(_EDGES), -rng.choice(_EDGES), rng.getrandbits(64), rng.getrandbits(8)))
        bits = min(64, int("".join(filter(str.isdigit, ctype))))
        return wrapped(value, bits, signed=ctype[0] != "u")

    def constant(self) -> str:
        value = self.number()
        return self.rng.choice((f"{value}ULL", f"{value % 2**31}", f"(-{value % 4096})", f"{value % 2**32}U"))

    def place(self) -> str:
        rng = self.rng
        index = f"[{rng.choice(list(self.registers))} & 3]"
        return rng.choice(
            (*self.registers, *(f"*{name}" for name in self.plain), f"a{index}", rng.choice(_FIELDS))
        )

    def expression(self, depth: int) -> str:
        rng = self.rng
        if depth == 0:
            return self.constant() if rng.random() < 0.2 else f"({self.place()})"
        a, b, c = (self.expression(rng.randrange(depth)) for _ in range(3))
        forms = (
            *[f"{a} {rng.choice(_OPERATORS[:6])} {b}"] * 5,
            *[f"{a} {rng.choice(_OPERATORS)} {b}"] * 2,
            f"({rng.choice(_TYPES)}){a}",
            f"{rng.choice('-~!')}{a}",
            f"{a} {rng.choice(('<<', '>>'))} {rng.choice((f'({b} & 31)', rng.randrange(32)))}",
            f"{a} {rng.choice('/%')} {rng.choice((f'(({b} & 1023) + 1)', rng.choice(_EDGES[1:])))}",
            f"{a} {rng.choice(_OPERATORS[6:12])} {b} ? {c} : {rng.choice((a, b, 0, 1, -1))}",
            f"(uint64_t){a} << 13 | (uint64_t){a} >> 51",
            f"(uint64_t)((({rng.choice(self.wide)}){a} * {b}) >> {64 if self.wide is _WIDE else 32})",
            f"table[{a} & 3]",
            f"helper({a}, {b})",
        )
        return f"({rng.choice(forms)})"

    def atomic_statement(self) -> str:
        rng, value = self.rng, self.expression(1)
        name, target = rng.choice(list(self.atomic)), rng.choice(list(self.registers))
        order = f"memory_order_{rng.choice(_ORDERS)}"
        update = f"atomic_{rng.choice(_UPDATES)}_explicit({name}, {value}, {order});"
        self.names += 1
        old = f"e{self.names}"
        first = rng.choice((value, f"atomic_load({name})"))
        swap = (
            f"atomic_compare_exchange_strong_explicit({name}, &{old}, {value}, {order}, memory_order_relaxed)"
        )
        forms = (
            update,
            f"{target} = {update}",
            f"{target} = __atomic_fetch_nand({name}, {value}, {order});",
            f"atomic_store_explicit({name}, {value}, memory_order_{rng.choice(('release', 'seq_cst'))});",
            f"{target} = atomic_load_explicit({name}, memory_order_{rng.choice(('acquire', 'seq_cst'))});",
            f"{{ {self.atomic[name]} {old} = {first}; {target} = {swap}; {target} += {old}; }}",
            f"atomic_thread_fence({order});",
        )
        return rng.choice(forms)

    def statement(self, depth: int) -> str:
        rng, kind = self.rng, self.rng.randrange(10 if depth else 6)
        if kind < 4:
            return f"{self.place()} {rng.choice(('=', '=', '+=', '^='))} {self.expression(3)};"
        if kind < 6:
            return self.atomic_statement()
        if kind < 8:
            return (
                f"if ({self.expression(2)}) {{ {self.statement(depth - 1)} }} else {{ {self.statement(0)} }}"
            )
        if kind == 8:
            cases = "".join(f"case {n}: {self.statement(0)}{rng.choice((' break;', ''))}\n" for n in range(6))
            return f"switch ((int)({self.expression(1)} & 7)) {{\n{cases}}}"
        self.names += 1
        index, count = f"i{self.names}", rng.choice(("3", "4", f"({self.expression(0)} & 3)"))
        body = f"a[{index}] += {self.expression(1)}; {self.statement(depth - 1)}"
        return f"for (int {index} = 0; {index} < {count}; {index}++) {{ {body} }}"


def program(seed: int, atomics: tuple[str, ...] = _TYPES, has_int128: bool = True) -> str:
    """A test whose state is all that it computes. ``atomics`` are the types of its atomic locations."""
    writer = _Writer(rng := random.Random(seed), atomics, has_int128)
    element = rng.choice(_TYPES)

    def numbers(ctype: str) -> str:
        return "{" + ", ".join(str(writer.number(ctype)) for _ in range(4)) + "}"

    members = f"int a : {rng.randint(2, 13)}; unsigned b : {rng.randint(1, 17)}; short c; char d;"
    operands = f"{rng.choice(_TYPES)} u, {rng.choice(_TYPES)} v"
    types = writer.plain | {name: f"_Atomic {ctype}" for name, ctype in writer.atomic.items()}
    initial = [f"{name} = {writer.number(ctype)};" for name, ctype in (writer.plain | writer.atomic).items()]
    parameters = [f"{ctype}* {name}" for name, ctype in types.items()] + [f"{element}* a", "struct bits* s"]
    shown = [*types, *(f"0:{name}" for name in writer.registers), *(f"a[{n}]" for n in range(4))]
    shown += [field.replace("->", ".") for field in _FIELDS]
    return "\n".join(
        [
            f"C program-{seed}",
            f"{{ {' '.join(initial)} {element} a[4] = {numbers(element)}; }}",
            f"struct bits {{ {members} }};",
            f"{rng.choice(_TYPES)} table[4] = {numbers('uint8_t')};",
            f"long helper({operands}) {{ return u > v ? u - v : u * 3 + v; }}",
            f"P0({', '.join(parameters)}) {{",
            *(f"{ctype} {name} = *p{n};" for n, (name, ctype) in enumerate(writer.registers.items())),
            *(writer.statement(2) for _ in range(4)),
            "}",
            f"locations [{'; '.join(shown)}]",
            "",
        ]
    )
