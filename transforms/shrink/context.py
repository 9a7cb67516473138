"""What a test has beside its atomic operations, in terms so coarse that a fault's tests share them."""

from pycparser import c_ast

from litmus.test import Test
from transforms.shrink import words
from transforms.shrink.parts import LOOPS, all_nodes

THREADS, CONTROL_FLOW, VARIABLE = "several threads", "control flow", "shared variable"
_FLOW = (c_ast.If, c_ast.Switch, c_ast.TernaryOp, c_ast.Goto, *LOOPS)


def context_of(test: Test) -> set[str]:
    """An optimiser knows the same of every object that has a name, and more of a fresh one."""
    found = {each if each == words.HEAP else VARIABLE for each in words.places(test)}
    if len(test.threads) > 1:
        found.add(THREADS)
    if test.typed.helpers or any(isinstance(node, _FLOW) for node in all_nodes(test)):
        found.add(CONTROL_FLOW)
    return found
