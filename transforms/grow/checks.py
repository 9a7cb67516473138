"""Make a wrong value in added code show as a failure, although the test's condition never names it.

A failed check puts ``POISON`` in a register that the state shows, which makes the state a forbidden one.
A thread that has no such register traps. Under the model no check fails, so neither adds an outcome.
"""

from litmus.types import UINT
from transforms.grow import nodes, variables
from transforms.grow.edit import Edit, can_enclose
from transforms.grow.nodes import Node
from transforms.grow.state import Role, Site

POISON = 119


def can_check(site: Site) -> bool:
    return site.block.thread.reports


def can_check_after(site: Site) -> bool:
    """Its statement can go between some costly code and the check of that code."""
    return can_enclose(site) and can_check(site) and site.block.trips == 1


def expect(edit: Edit, actual: Node, wanted: Node) -> Node:
    """A statement that fails unless the two are equal. Only where ``can_check`` holds."""
    thread, wrong = edit.thread, nodes.binary("!=", actual, wanted)
    if thread.witness is None:
        return nodes.when(wrong, nodes.call("__builtin_trap"))
    if not thread.failure_flag:
        thread.failure_flag = variables.new_local(edit, "failed", UINT, Role.KNOWN).name
        poison = nodes.assign(thread.witness.lvalue(), nodes.number(POISON))
        thread.tail.append(nodes.when(nodes.name(thread.failure_flag), poison))
    return nodes.assign(nodes.name(thread.failure_flag), wrong, "|=")


def expect_at_end(edit: Edit, actual: Node, wanted: Node) -> None:
    check = expect(edit, actual, wanted)
    edit.thread.tail.insert(0, check)
