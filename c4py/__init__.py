"""A tester for the way C compilers translate atomics."""
