"""Make an edited test valid where a small repair does that, and refuse it otherwise."""

from collections.abc import Iterable
from dataclasses import replace

from pycparser import c_ast

from litmus.condition import split_register
from litmus.ctyping import Types, require_complete
from litmus.errors import InputError
from litmus.layout import split_path
from litmus.syntax.registers import declare_registers, merge_redeclarations
from litmus.syntax.threads import check_all_run
from litmus.test import Location, Test
from litmus.tree import clone, type_node, walk
from litmus.validity import check_test
from transforms.shrink.edit import Node, name_of
from transforms.shrink.parts import inner
from transforms.shrink.values import contents, holding


def repaired(test: Test) -> Test | None:
    """A copy, so that no node is in two places or in two tests. None if it is not valid."""
    prelude, threads = clone((test.prelude, test.threads))
    registers = sorted(map(split_register, (name for name in test.variables if ":" in name)))
    _fill_empty_cases((*prelude, *threads))
    try:
        types = Types(prelude, test.layout)
        outer = {*filter(None, map(name_of, prelude)), *types.enumerators}
        for number, thread in enumerate(threads):
            merge_redeclarations(thread, types)
            observed = (split_path(name)[0] for owner, name in registers if owner == number)
            declare_registers(thread, observed, outer, types)
        locations = tuple(_retyped(each, types) for each in test.locations)
        made = check_test(replace(test, locations=locations, threads=threads, prelude=prelude))
        check_all_run(made.typed, [each.name for each in locations])
    except InputError:
        return None
    return made


def _fill_empty_cases(roots: Iterable[Node]) -> None:
    """C11 wants a statement after a label: neither a declaration nor the end of the block will do."""
    for block in (node for root in roots for node in walk(root) if isinstance(node, c_ast.Compound)):
        for case in (each for each in inner(block) if isinstance(each, c_ast.Case | c_ast.Default)):
            if isinstance(case.stmts[0], c_ast.Decl) if case.stmts else case is block.block_items[-1]:
                case.stmts = [c_ast.EmptyStatement(), *inner(case)]


def _retyped(location: Location, types: Types) -> Location:
    """Its struct may have lost a member, or a member may have another type."""
    ctype = types.of(declarator := type_node(location.type))
    require_complete(ctype, declarator)
    return holding(location.name, ctype, contents(location))
