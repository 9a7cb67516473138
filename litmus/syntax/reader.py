"""Read C litmus tests, in the dialects of C4 and herd7."""

import re
import string
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pycparser import c_ast

from litmus.condition import Condition, Equals, map_atoms, split_register
from litmus.ctyping import Types, error_at
from litmus.data_layout import LP64, DataLayout
from litmus.errors import InputError
from litmus.files import read_text
from litmus.layout import part_at, split_path
from litmus.limits import MAX_DEPTH, MAX_OBSERVED, MAX_TOKENS, MAX_UNDECLARED
from litmus.syntax.c_parser import TOO_DEEP, parse_c, parse_expression, tag_shared_types
from litmus.syntax.frame import Frame, parse_frame
from litmus.syntax.initial_registers import initialise_registers
from litmus.syntax.locations import Entry, Memory, does_not_fit, read_entries
from litmus.syntax.named import file_variables, initialise_globals
from litmus.syntax.registers import declare_registers, merge_redeclarations, outermost, register_candidates
from litmus.syntax.threads import check_all_run, check_signature, decay_parameters, split
from litmus.test import Test
from litmus.tree import children, parameters, walk
from litmus.typed import TypedTree
from litmus.typed.checker import Checker
from litmus.typed.expressions import Undeclared
from litmus.types import Int, Scalar, declare, has_variable_length

_TOKEN = re.compile(r"\w+|\S")
#: Takes out the characters that add no level to a tree.
_DEEPENING = str.maketrans("", "", f"{string.ascii_letters}{string.digits}{string.whitespace}_,;)]}}")
#: herd7's map of memory regions, which no model of C reads.
_REGIONS = re.compile(r"\s*+regions\s*+:[\w\s:,]*+")
_UNTYPED_THREAD = re.compile(r"(\A|[};>])(\s*)(?=P\d+\s*\([^;{}]*\{)")


def read_test(path: str | Path, layout: DataLayout = LP64) -> Test:
    return parse_for(read_text(path), str(path), layout)


def parse_for(text: str, file: str, layout: DataLayout) -> Test:
    """In the layout. One that is valid only in the usual layout is no bad file, and stays in that."""
    try:
        return parse_test(text, file, layout)
    except InputError as error:
        with suppress(InputError):
            if layout != LP64:
                return parse_test(text, file)
        raise error from None


def parse_test(text: str, file: str = "", layout: DataLayout = LP64, stored: bool = False) -> Test:
    """``stored`` is for a ``Test.text`` that we saved, whose C is checked only when ``typed`` is first used.

    So a finding can be listed even if an earlier release took C that this one refuses.
    """
    frame = parse_frame(text, file)
    if frame.language != "C":
        raise InputError(f"expected a C test, but the first line says {frame.language}", file, 1)
    try:
        return _read(frame, file, layout, stored)
    except RecursionError:
        raise InputError(TOO_DEEP, file, frame.body_line) from None
    except InputError as error:
        raise InputError(error.cause, file, error.line or frame.body_line) from None


def _read(frame: Frame, file: str, layout: DataLayout, stored: bool) -> Test:
    if len(frame.atoms) > MAX_OBSERVED and len({atom.variable for atom in frame.atoms}) > MAX_OBSERVED:
        cause = f"the test is over the limit of {MAX_OBSERVED} observed variables"
        raise InputError(cause, file, min(frame.atoms.values()))
    code, brace, rest = frame.body.rpartition("}")
    body = _UNTYPED_THREAD.sub(r"\1\2void ", code + brace if _REGIONS.fullmatch(rest) else frame.body)
    if not stored and len(body) > MAX_TOKENS and len(_TOKEN.findall(body)) > MAX_TOKENS:
        raise InputError(f"the test is over the limit of {MAX_TOKENS} tokens of C")
    prelude, threads = split(parse_c(body, (), file, frame.body_line))
    # Each such token adds at most two levels to a tree, so most tests need no look.
    if len(body.translate(_DEEPENING)) + body.count("do") + body.count("sizeof") > MAX_DEPTH // 2:
        for node in (*prelude, *threads):
            _check_depth(node)
    tag_shared_types(prelude)
    inits = initialise_globals(frame.inits, prelude, threads, file, layout)
    checker = None if stored else Checker(prelude, layout)
    types = checker.types if checker else Types(prelude, layout)
    outer = {*(checker.file_names if checker else ()), *types.enumerators}
    for thread in threads:
        check_signature(thread, types)
        merge_redeclarations(thread, types)
    entries = read_entries(inits, types, file)
    memory = Memory(entries, threads, types, file)
    locations = memory.locations()
    for thread in threads:
        decay_parameters(thread)

    given: list[dict[str, Entry]] = [{} for _ in threads]
    for entry in entries:
        if ":" in entry.variable:
            number, name = _register(entry.variable, threads, entry.line)
            if given[number].setdefault(name, entry) is not entry:
                raise InputError(f"'{entry.variable}' is given two initial values", None, entry.line)
    for thread, registers in zip(threads, given, strict=True):
        initialise_registers(thread, registers, memory, outer)
    observed: list[dict[str, int]] = [{} for _ in threads]  # each register, with the line that names it
    for atom, line in frame.atoms.items():
        if ":" in atom.variable:
            number, name = _register(atom.variable, threads, line)
            observed[number].setdefault(split_path(name)[0], line)
    unmentioned = []
    for number, (thread, lines) in enumerate(zip(threads, observed, strict=True)):
        if missing := sorted(lines.keys() - outermost(thread).keys()):
            mentioned = {node.name for node in walk(thread.body) if isinstance(node, c_ast.ID | c_ast.Decl)}
            absent = set(missing) - mentioned
            unmentioned += [(number, name, line) for name, line in lines.items() if name in absent]
            declare_registers(thread, missing, outer, types)
    typed = _resolve(threads, checker, outer) if checker else None
    if typed:
        check_all_run(typed, memory.type_of)
    condition = _typed_condition(frame, threads, memory, file_variables(prelude))
    return Test(
        frame.name,
        locations,
        tuple(threads),
        condition,
        prelude,
        frame.description,
        frame.info,
        file,
        tuple(unmentioned),
        layout,
        resolved=typed,
    )


def _check_depth(root: c_ast.Node) -> None:
    level = [root]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in children(node)]
        if not level:
            return
    place = next((node for node in level if node.coord), root)
    raise error_at(place, TOO_DEEP)


def _resolve(threads: Sequence[c_ast.FuncDef], checker: Checker, outer: Collection[str]) -> TypedTree:
    """Check the threads, and declare the registers that they use out of scope or just assign."""
    prelude, layout = checker.prelude, checker.types.layout
    with suppress(Undeclared):
        return checker.finish(threads)
    checker = Checker(prelude, layout)
    for thread in threads:
        candidates = {
            name: decl
            for name, decl in register_candidates(thread).items()
            if name not in outer and not checker.types.named(name)
        }
        names = checker.undeclared(thread, candidates)
        if len(names) > MAX_UNDECLARED:
            raise error_at(thread, f"the thread is over the limit of {MAX_UNDECLARED} undeclared registers")
        declare_registers(thread, reversed(names), outer, checker.types)
    return Checker(prelude, layout).finish(threads)


def _register(variable: str, threads: Sequence[c_ast.FuncDef], line: int) -> tuple[int, str]:
    number, name = split_register(variable)
    if number is None or number >= len(threads):
        raise InputError(f"{variable} names the thread P{number}, which does not exist", None, line)
    if not _is_object(name):
        raise InputError(f"'{name}' cannot be the name of a register", None, line)
    return number, name


@lru_cache(maxsize=1024)
def _is_object(name: str) -> bool:
    """False of a keyword or a type."""
    try:
        parse_expression(name)
    except InputError:
        return False
    return True


def _in_range(value: int, ctype: Int, variable: str, line: int) -> int:
    """-1 and 0xffffffff are two spellings of the same 32 bits. A miscompiled bool may hold any byte."""
    if not (0 <= value < 256 if ctype.is_bool else ctype.has_bits_for(value)):
        raise InputError(does_not_fit(value, ctype, variable), None, line)
    return value if ctype.is_bool else ctype.convert(value)


def _observed_type(
    variable: str,
    threads: Sequence[c_ast.FuncDef],
    declared: Sequence[Mapping[str, c_ast.Decl]],
    memory: Memory,
    named: Mapping[str, c_ast.Decl],
) -> Scalar:
    number, own = split_register(variable)
    name, path = split_path(own)
    if number is None:
        if name not in memory.type_of and name not in named:
            raise InputError(f"the condition names '{name}', which is not a location")
        if name not in memory.type_of and "_Thread_local" in named[name].storage:
            raise InputError(f"each thread has its own '{name}': copy it to a register")
        whole = memory.type_of.get(name) or memory.types.of(named[name])
    elif declared[number][name] in parameters(threads[number]):
        raise InputError(f"{variable} is a parameter, not a register: for the location, write {name}")
    elif "static" in declared[number][name].storage:
        raise InputError(f"{variable} is static, not a register: copy it to one")
    else:
        whole = memory.types.of(declared[number][name])
        if has_variable_length(whole):
            raise InputError(f"the length of '{name}' varies: copy the element to a register")
    if path:
        part = part_at(whole, path)
        if not part or re.search(r"\[0\d", path):
            raise InputError(f"'{declare(whole, name)}' has no part {path}")
        whole = part.type
    if not isinstance(whole, Scalar):
        raise InputError(f"{variable} is not a scalar: name an element or a member of it")
    return whole


def _typed_condition(
    frame: Frame, threads: Sequence[c_ast.FuncDef], memory: Memory, named: Mapping[str, c_ast.Decl]
) -> Condition:
    """Check each variable of the condition, and spell each value as a state would."""
    changed: dict[Equals, Equals] = {}
    declared = [outermost(thread) for thread in threads]
    types: dict[str, Scalar] = {}
    for atom, line in frame.atoms.items():
        variable, value = atom.variable, atom.value
        try:
            if variable not in types:
                types[variable] = _observed_type(variable, threads, declared, memory, named)
            ctype = types[variable]
            if isinstance(ctype, Int) and value in memory.type_of:
                cause = f"{variable} cannot hold the address of {value}"
                raise InputError(f"{cause}: for the value there, write [{value}]")
            if not isinstance(ctype, Int) or not isinstance(value, int):
                value = memory.resolve(value, ctype)
        except InputError as error:
            raise InputError(error.cause, None, line) from None
        if isinstance(ctype, Int) and isinstance(value, int):
            value = _in_range(value, ctype, variable, line)
        if value != atom.value:
            changed[atom] = Equals(variable, value)
    condition = frame.condition
    if not changed:
        return condition

    def respell(atom: Equals) -> Equals:
        return changed.get(atom, atom)

    keep = condition.filter and map_atoms(condition.filter, respell)
    return replace(condition, proposition=map_atoms(condition.proposition, respell), filter=keep)
