"""The spelling of floating values in states."""

import pytest

from litmus.floats import Format
from litmus.reals import text_of
from litmus.syntax import parse_test


@pytest.mark.parametrize("bits", [1, 0x3FF << 52])
def test_the_text_of_any_long_double_can_be_read_in_a_condition(bits):
    text = text_of(bits, Format.QUAD)
    test = parse_test(f"C t\n{{ }}\nP0(long double* x) {{ }}\nexists (x={text})")
    assert text in test.text
