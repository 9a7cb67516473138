"""Judge whole programs: C, C++ or LLVM IR with a ``main``."""
