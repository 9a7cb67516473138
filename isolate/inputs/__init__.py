"""The files that users bring: C, C++, LLVM IR, and what Clang and GCC write when they crash."""
