"""Random single-thread programs over floating and complex numbers, and small structs."""

import random
from functools import reduce

from litmus.layout import round_up

REALS = ("float", "double", "long double")
COMPLEX = tuple(f"{real} _Complex" for real in REALS)
MAKERS = {"float": "CMPLXF", "double": "CMPLX", "long double": "CMPLXL"}
_INTEGERS = (
    *(f"{sign} {size}" for sign in ("signed", "unsigned") for size in ("char", "short", "int", "long")),
    *("_Bool", "__int128", "unsigned __int128"),
)
#: With their sizes.
_MEMBERS = {"signed char": 1, "unsigned char": 1, "short": 2, "int": 4, "long": 8, "float": 4, "double": 8}
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_POWERS = ("1.0", "2.0", "0.5", "4.0")
_EXACT = (*_POWERS, "0.0", "3.0", "1.5", "0.25", "7.0", "10.0")
_EDGES = ("0.1", "1e10", "16777217.0", "4294967296.0", "1e19", "1e-40", "1e38", "1e300", "5e-324")
_SPECIAL = ("__builtin_inf()", '__builtin_nan("")', '__builtin_nan("0x5a0000000")')


class Program:
    """The parts of a program. Each of ``locations`` is a pointer parameter of its thread.

    If it is ``tame``, most of its results are exact and its conversions defined. Otherwise they may be
    anything: whatever code comes of it, both sides run that same code. Without ``quadwords``, no atomic
    has 9 to 16 bytes.
    """

    def __init__(self, seed: int, tame: bool, quadwords: bool, has_int128: bool) -> None:
        rng = self._rng = random.Random(seed)
        self._integers = _INTEGERS if has_int128 else (*_INTEGERS[:-2], "long long", "unsigned long long")
        self._tame, self._struct, self._mix, self._step = (
            tame,
            f"struct small{seed}",
            f"mix{seed}",
            f"step{seed}",
        )
        # One long double in a program is often enough to make every expression that wide.
        self._reals = rng.choice((REALS[:1], REALS[:2], REALS[:2], REALS))
        numbers = (*self._reals, *COMPLEX[: len(self._reals)])
        kinds = (self._reals, self._reals, self._integers, numbers)
        self.members = {f"m{n}": rng.choice(list(_MEMBERS)) for n in range(rng.randint(1, 4))}
        if not quadwords and 8 < self._struct_size() <= 16:
            self.members = {"m0": self.members["m0"]}
        atomics = [ctype for ctype in numbers if quadwords or ctype not in ("long double", "double _Complex")]
        self.registers = {f"r{n}": rng.choice(kind) for n, kind in enumerate(kinds)}
        self._atomics = {
            "x0": rng.choice([ctype for ctype in atomics if ctype in REALS]),
            "x1": rng.choice([*atomics, *self._integers[4:8]]),
        }
        plain = {f"p{n}": rng.choice(kind) for n, kind in enumerate(kinds)}
        self.locations = plain | self._atomics | dict.fromkeys("sy", self._struct)
        self.atomic = frozenset({*self._atomics, "y"})
        self.initial = {name: self._initial(ctype) for name, ctype in self.locations.items()}
        self._places = {f"*{name}": ctype for name, ctype in plain.items()}
        self._places |= {f"s->{name}": ctype for name, ctype in self.members.items()}
        self.prelude = self._prelude()
        self.body = [f"{ctype} {name} = {self._value(ctype, 0)};" for name, ctype in self.registers.items()]
        self._places |= self.registers
        self.body += [self._statement(1) for _ in range(3 if tame else 5)]

    def _struct_size(self) -> int:
        sizes = [_MEMBERS[ctype] for ctype in self.members.values()]
        return round_up(reduce(lambda end, size: round_up(end, size) + size, sizes), max(sizes))

    def _initial(self, ctype: str) -> str:
        if ctype == self._struct:
            return f"{{{', '.join(map(self._initial, self.members.values()))}}}"
        if ctype in REALS + COMPLEX:
            return self._constant(self._tame)
        wide = not self._tame and self._rng.random() < 0.2
        return str(self._rng.getrandbits(63) if wide else self._rng.randint(0, 1 if ctype == "_Bool" else 9))

    def _constant(self, exact: bool) -> str:
        rng = self._rng
        odds = 0 if exact else rng.random()
        numbers = _SPECIAL if odds > 0.96 else _EDGES if odds > 0.75 else _EXACT
        return rng.choice(("", "", "-")) + rng.choice(numbers)

    def _prelude(self) -> str:
        rng, members = self._rng, "".join(f"{ctype} {name}; " for name, ctype in self.members.items())
        result, first, second = rng.choices(self._reals, k=3)
        changed = rng.choice(list(self.members))
        return (
            f"{self._struct} {{ {members}}};\n"
            f"{result} {self._mix}({first} u, {second} v) {{ return u > v ? u - v : u * 2 + v; }}\n"
            f"{self._struct} {self._step}({self._struct} u, int v) {{ u.{changed} += v; return u; }}"
        )

    def _place(self, types: tuple[str, ...]) -> str:
        return self._rng.choice([place for place, ctype in self._places.items() if ctype in types])

    def _literal(self, number: str) -> str:
        return f"(({self._rng.choice(self._reals)}){number})"

    def _divisor(self, depth: int) -> str:
        exact = self._tame or self._rng.random() < 0.5
        return self._literal(self._rng.choice(_POWERS)) if exact else self._real(depth)

    def _real(self, depth: int) -> str:
        rng = self._rng
        if depth <= 0:
            return self._literal(self._constant(True)) if rng.random() < 0.2 else f"({self._place(REALS)})"
        a, b = (self._real(rng.randrange(depth)) for _ in "ab")
        forms = (
            *[lambda: f"{a} {rng.choice('+-*')} {b}"] * 3,
            lambda: f"{a} {rng.choice('+-*')} {self._integer(depth - 1)}",
            lambda: f"{a} / {self._divisor(depth - 1)}",
            lambda: f"{rng.choice(('', '-'))}{a} * {b} {rng.choice('+-')} {self._real(0)}",
            lambda: f"-{a}",
            lambda: (
                f"({rng.choice(self._reals)}){rng.choice((a, self._integer(depth - 1), self._complex(0)))}"
            ),
            lambda: f"{self._test(depth - 1)} ? {a} : {b}",
            lambda: f"{a} {rng.choice(_COMPARISONS)} {b} ? {a} : {rng.choice((b, f'-{a}', 0))}",
            lambda: f"{self._mix}({a}, {b})",
        )
        return f"({rng.choice(forms)()})"

    def _complex(self, depth: int) -> str:
        rng = self._rng
        if depth <= 0 and any(ctype in COMPLEX for ctype in self._places.values()):
            return f"({self._place(COMPLEX)})"
        if depth <= 0 or rng.random() < 0.3:
            return f"{MAKERS[rng.choice(self._reals)]}({self._real(0)}, {self._real(0)})"
        a, b = self._complex(depth - 1), rng.choice((self._complex(depth - 1), self._real(0)))
        divisor = rng.choice((self._divisor(0), "CMPLXF(2, 2)"))
        return f"({rng.choice((f'{a} + {b}', f'{b} - {a}', f'{a} * {b}', f'-{a}', f'{a} / {divisor}'))})"

    def _test(self, depth: int) -> str:
        rng, a, b = self._rng, self._real(depth), self._real(0)
        compared = f"{a} {rng.choice(_COMPARISONS)} {b}"
        both = f"{compared} {rng.choice(('&&', '||'))} {self._real(0)} {rng.choice(_COMPARISONS)} {b}"
        same = f"{self._complex(0)} {rng.choice(_COMPARISONS[:2])} {self._complex(depth)}"
        return f"({rng.choice((compared, compared, both, same, f'!{a}', f'(_Bool){a}'))})"

    def _integer(self, depth: int) -> str:
        return (
            self._value(self._rng.choice(self._integers), depth)
            if depth > 0
            else f"({self._place(self._integers)})"
        )

    def _value(self, ctype: str, depth: int) -> str:
        if ctype in REALS + COMPLEX:
            return self._real(depth) if ctype in REALS else self._complex(min(depth, 2))
        if self._rng.random() < 0.3:
            return self._test(depth - 1)
        real = self._real(depth - 1)
        if not self._tame and self._rng.random() < 0.3:
            # A conversion that a compiler knows to be undefined would leave any value in a register.
            real = f"*p{self._rng.randrange(2)}"
        elif "unsigned" in ctype:
            real = f"({real} < 0 ? -{real} : {real})"
        return f"(({ctype}){real})"

    def _update(self, place: str, ctype: str) -> str:
        rng = self._rng
        if ctype in REALS and rng.random() < 0.2:
            return rng.choice((f"({place})++", f"({place})--", f"++{place}", f"--{place}"))
        operator = rng.choice("+-*/")
        operand = self._value(rng.choice((ctype, "float", "int")), 1)
        return f"{place} {operator}= {self._divisor(0) if operator == '/' else operand}"

    def _atomic_statement(self) -> str:
        rng = self._rng
        name, ctype = rng.choice(list(self._atomics.items()))
        value, target = self._value(ctype, 1), self._place(REALS + COMPLEX)
        forms = [
            f"{self._update(f'*{name}', ctype)};",
            f"{target} = ({ctype})({self._update(f'*{name}', ctype)});",
            f"atomic_store({name}, {value});",
            f"{target} = atomic_load({name});",
            f"{target} = atomic_exchange({name}, {value});",
        ]
        if "long double" not in ctype:  # whose padding would decide
            first = rng.choice((self._value(ctype, 0), f"atomic_load({name})"))
            swap = f"atomic_compare_exchange_strong({name}, &old, {value})"
            forms.append(f"{{ {ctype} old = {first}; {target} = {swap}; {target} += old; }}")
        return rng.choice(forms)

    def _struct_statement(self) -> str:
        stepped = f"{self._step}(*s, {self._rng.randint(1, 5)})"
        forms = [
            f"*s = {stepped};",
            f"atomic_store(y, {stepped});",
            f"*s = atomic_exchange(y, {stepped});",
            f"*s = {self._step}(atomic_load(y), 1);",
        ]
        if len(set(self.members.values())) == 1 and len(self.members) != 3:  # so it has no padding
            first = self._rng.choice(("*s", "atomic_load(y)"))
            swap = f"atomic_compare_exchange_strong(y, &old, {stepped})"
            forms += [f"{{ {self._struct} old = {first}; r2 = {swap}; *s = old; }}"] * 2
        return self._rng.choice(forms)

    def _statement(self, depth: int) -> str:
        rng, kind = self._rng, self._rng.randrange(10 if depth else 8)
        place, ctype = rng.choice(list(self._places.items()))
        if kind < 3 or (kind == 3 and ctype not in REALS + COMPLEX):
            return f"{place} = {self._value(ctype, 2 if self._tame else 3)};"
        if kind == 3:
            return f"{self._update(place, ctype)};"
        if kind < 7:
            return self._atomic_statement()
        if kind == 7:
            return self._struct_statement()
        if kind == 8:
            return f"if ({self._test(1)}) {{ {self._statement(0)} }} else {{ {self._statement(0)} }}"
        return f"for (int i = 0; i < 2; i++) {{ {self._place(REALS)} += i; {self._statement(0)} }}"

    def parameters(self) -> list[str]:
        return [
            f"{f'_Atomic({ctype})' if name in self.atomic else ctype}* {name}"
            for name, ctype in self.locations.items()
        ]
