"""Read and write litmus tests."""

from litmus.c_printer import print_c
from litmus.files import find_tests
from litmus.syntax.c_parser import parse_declarations, parse_expression, parse_statements
from litmus.syntax.reader import parse_for, parse_test, read_test

__all__ = [
    "find_tests",
    "parse_declarations",
    "parse_expression",
    "parse_for",
    "parse_statements",
    "parse_test",
    "print_c",
    "read_test",
]
