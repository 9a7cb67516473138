"""What a test means: its syntax, the memory models, the oracle and the generator."""
