"""From a failing case to the part of the compiler to blame."""
