"""Blocks are ordered by the flow of control, wherever the compiler put them."""

from targets.code.blocks import function_at
from targets.isa.base import Instruction, Meaning, nothing


def layout(program, jumps=None):
    """Each instruction is whether it falls through, and its target."""

    def fetch(address):
        return Instruction(address, 1, "", Meaning(nothing, (), *program[address]))

    function = function_at(0, fetch, jumps or {}, str)
    starts = [block[0].address for block in function.blocks]
    return starts, {starts[head]: starts[loop.last] for head, loop in function.loops.items()}


PLAIN, END = (True, None), (False, None)


def test_a_jump_back_from_a_cold_block_is_no_loop():
    assert layout([(True, 3), PLAIN, END, (False, 2)]) == ([0, 1, 3, 2], {})


def test_a_loop_is_finished_before_its_exit():
    assert layout([PLAIN, (True, 3), END, (False, 1)]) == ([0, 1, 3, 2], {1: 3})


def test_a_loop_that_is_entered_at_its_test():
    assert layout([(False, 2), PLAIN, (True, 1), END]) == ([0, 2, 1, 3], {2: 1})


def test_nested_loops():
    assert layout([PLAIN, PLAIN, (True, 1), (True, 0), END]) == ([0, 1, 3, 4], {0: 3, 1: 1})


def test_a_loop_that_goes_round_from_within_an_inner_one():
    assert layout([PLAIN, (True, 0), (True, 1), END]) == ([0, 1, 2, 3], {0: 2, 1: 2})


def test_the_targets_of_an_indirect_jump():
    assert layout([END, PLAIN, END], {0: {1, 2}}) == ([0, 1, 2], {})
