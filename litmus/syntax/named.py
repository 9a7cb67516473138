"""Fold the init block's ``x = 1`` into a variable of that name at file scope."""

import re
from collections.abc import Iterable, Sequence

from pycparser import c_ast

from litmus.ctyping import Types
from litmus.data_layout import DataLayout
from litmus.errors import InputError
from litmus.syntax.c_parser import parse_c
from litmus.syntax.frame import Init
from litmus.syntax.locations import require_fit
from litmus.tree import parameters
from litmus.types import Int

#: An entry's name: the last word before its first bracket, dot or sign, which may be in brackets itself.
_ENTRY = re.compile(
    r"(?P<type>[^=\[.:]*?)\[?\s*(?P<name>\w+)\s*\]?\s*(?P<path>[\[.][^=]*)?(?:=(?P<value>.*))?", re.DOTALL
)


_MACROS = {"inf": "INFINITY", "nan": "NAN"}
_SPECIAL = re.compile(r"\b(?:inf|nan)\b")


def file_variables(prelude: Iterable[c_ast.Node]) -> dict[str, c_ast.Decl]:
    declared = (node for node in prelude if isinstance(node, c_ast.Decl) and node.name)
    return {decl.name: decl for decl in declared if not isinstance(decl.type, c_ast.FuncDecl)}


def initialise_globals(
    inits: Sequence[Init],
    prelude: Sequence[c_ast.Node],
    threads: Iterable[c_ast.FuncDef],
    file: str,
    layout: DataLayout,
) -> Sequence[Init]:
    """Returns the other entries. A name that a thread has as a parameter is a location's."""
    named = file_variables(prelude)
    if not named:
        return inits
    for parameter in (each for thread in threads for each in parameters(thread)):
        named.pop(getattr(parameter, "name", ""), None)
    typedefs = [node.name for node in prelude if isinstance(node, c_ast.Typedef)]
    others = []
    for init in inits:
        entry = _ENTRY.fullmatch(init.text)
        if not entry or entry["name"] not in named:
            others.append(init)
        elif entry["type"].strip() or entry["path"] or not entry["value"] or named[entry["name"]].init:
            cause = (
                f"'{entry['name']}' is a variable at file scope: give its type and one initial value there"
            )
            raise InputError(cause, file, init.line)
        else:
            decl, value = named[entry["name"]], _SPECIAL.sub(lambda word: _MACROS[word[0]], entry["value"])
            decl.init = parse_c(f"int _ = {value};", typedefs, file, init.line)[0].init
            types = Types(prelude, layout)
            if isinstance(ctype := types.of(decl), Int) and (number := types.constant(decl.init)) is not None:
                require_fit(number, ctype, decl.name, in_hex="0x" in value.lower(), line=init.line)
    return others
