"""Print a test as C++ that means what its C does, with the atomics of the standard library."""
