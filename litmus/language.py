"""The language that a test is compiled as, and where it differs from C."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    #: The year of the C++ standard, such as 2020, or 0 for C.
    cxx: int = 0

    @property
    def compares_padding(self) -> bool:
        """Whether the library's compare-exchange may fail for a difference in padding alone."""
        return self.cxx < 2020


C = Language()
