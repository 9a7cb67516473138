"""Where the parts of an object lie, and the names of their addresses."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from litmus.types import Array, CType, Int, Member, Struct, has_const_member


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def lay_out(
    struct: Struct,
    declared: Sequence[tuple[str | None, CType, int | None]],
    const: Collection[str],
    aligns: Mapping[str | None, int],
    microsoft: bool,
) -> None:
    """Fill in a struct from each member's name, type and bit-field width, by System V's rules or Microsoft's.

    A bit-field without a name counts toward the alignment, as on AArch64. The emitted C asks for that
    alignment, so that all targets agree. ``aligns`` are those that members ask for with ``_Alignas``.
    """
    members: list[Member] = []
    bit = end = 0
    open_size = 0  # of the unit that Microsoft's rules are filling with bit-fields, which stops at ``end``
    for in_run, group in groupby(declared, key=lambda member: bool(member[2])):
        run: list[tuple[str, Int, int]] = []
        for name, ctype, width in group:
            align = aligns.get(name, ctype.align)
            struct.align = max(struct.align, align)
            if struct.union:
                bit = 0
            elif microsoft:
                joins = width and open_size == ctype.size and bit + width <= end
                if not joins and (width != 0 or open_size):
                    bit = round_up(end, 8 * align)
                    end = bit + 8 * ctype.size if width else bit
                open_size = ctype.size if width else 0
            elif not width or bit % (8 * align) + width > 8 * ctype.size:
                bit = round_up(bit, 8 * align)
            if name and width and isinstance(ctype, Int):
                run.append((name, replace(ctype, bits=width), bit))
            elif name:
                members.append(Member(name, ctype, bit // 8))
            bit += 8 * ctype.size if width is None else width
            end = max(end, bit)
        if in_run and run:
            start = run[0][2] // 8
            unit = Int(round_up(bit, 8) - 8 * start, False, "unsigned int")
            members += [Member(name, ctype, start, unit, at - 8 * start) for name, ctype, at in run]
    struct.members = tuple(replace(each, const=True) if each.name in const else each for each in members)
    struct.holds_const = any(each.const or has_const_member(each.type) for each in struct.members)
    struct.size = round_up(end, 8 * struct.align) // 8


_STEP = re.compile(r"\[(\d{1,9})\]|\.(\w+)")


@lru_cache(maxsize=1024)
def split_path(variable: str) -> tuple[str, str]:
    """``("a", "[1].f")`` for ``a[1].f``."""
    name = variable.partition("[")[0].partition(".")[0]
    return name, variable[len(name) :]


def part_at(ctype: CType, path: str) -> Member | None:
    """The part of an object at ``path`` (``""``, ``"[1].f"``), with its offset from the object's start."""
    part = Member(path, ctype, 0)
    if not path:
        return part
    if _STEP.sub("", path):
        return None
    for index, name in _STEP.findall(path):
        outer = part.type
        if index and isinstance(outer, Array) and int(index) < outer.length:
            part = Member(path, outer.element, part.offset + int(index) * outer.element.size)
        elif isinstance(outer, Struct) and name in outer.by_name:
            part = replace(outer.by_name[name], name=path, offset=part.offset + outer.by_name[name].offset)
        else:
            return None
    return part


def address_name(name: str, ctype: CType, offset: int) -> str:
    """How a state spells a pointer ``offset`` bytes into a location.

    An address has one name: the outermost object that starts there and is no array (``x``, ``a[0]``, ``s``,
    ``s.second``). An address at which nothing starts is ``x+2``.
    """
    if isinstance(ctype, Array):
        index, rest = divmod(offset, ctype.element.size)
        return address_name(f"{name}[{index}]", ctype.element, rest)
    if offset and isinstance(ctype, Struct):
        for member in ctype.members:
            if not member.unit and 0 <= offset - member.offset < member.type.size:
                return address_name(f"{name}.{member.name}", member.type, offset - member.offset)
    return f"{name}+{offset}" if offset else name
