"""Coverage of one compile, from each kind of instrumented build."""
