"""Run the threads of a whole program on concrete values, for the partial-order search."""
