"""Trees and graphs are freed as soon as they are dropped, since collecting them is slow."""

import gc

from pycparser import c_ast

from litmus.oracle.graph import Graph
from transforms import grow


def test_no_tree_and_no_graph_is_left_in_a_cycle(write, solve):
    threads = "store(x, 1, REL);", "int r = 0; while (!r) r = load(x, ACQ); r = '\\2';"
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert solve(*threads, show="1:r").states == {(2,)}
        assert grow(write(*threads, show="1:r"), 1, 20).trace.steps
        gc.collect()
        left = {type(each) for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not left & {Graph, c_ast.FuncDef}
