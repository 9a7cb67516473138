"""The stated limits on a litmus file. Input past one is refused at once, by name."""

import sys

#: Words, numbers and other characters of C. So many take about a second to parse.
MAX_TOKENS = 100_000
MAX_THREADS = 32
MAX_LOCATIONS = 1024
MAX_INITS = 4096
#: Registers that one thread uses outside the scope of any declaration.
MAX_UNDECLARED = 128
MAX_ARRAY_LENGTH = 4096
MAX_OBJECT_BYTES = 1 << 16
#: Of a variable-length array.
MAX_VARIABLE_LENGTH = 16
#: A struct or union that is copied whole, and any union.
MAX_VALUE_BYTES = 256
MAX_LOCATION_BYTES = 1 << 18
#: All other variables together. The locals must fit on a thread's stack.
MAX_VARIABLE_BYTES = 1 << 22
MAX_OBSERVED = 4096
#: Brackets within brackets, in C or in a condition.
MAX_NESTING = 128
#: Levels of a syntax tree, which a long ``else if`` chain or sum adds without any bracket.
MAX_DEPTH = 300
#: Operators and opening brackets with no comma, semicolon or brace between. They are counted before parsing.
MAX_OPERATORS = 2000
#: Helpers that call one another in a chain. The oracle bounds recursion by itself.
MAX_CALL_DEPTH = 100
#: Pointers, arrays and structs within one another in a type.
MAX_TYPE_DEPTH = 32


def allow_deep_trees() -> None:
    """Make room on Python's stack for input at the limits: pycparser takes a dozen frames a bracket."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))
