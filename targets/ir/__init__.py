"""LLVM IR as one more machine: ``module`` reads its text, and ``code`` makes that a ``Code``."""
