"""Shrink C, C++ and LLVM IR as text. With no parser, it takes any file that a compiler does."""
