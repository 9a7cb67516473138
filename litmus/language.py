"""The language that a test is compiled as, and where it differs from C."""

from dataclasses import dataclass

#: The years of the C++ standards that a test can be printed for.
CXX_STANDARDS = (2011, 2014, 2017, 2020, 2023)


@dataclass(frozen=True)
class Language:
    #: The year of the C++ standard, such as 2020, or 0 for C.
    cxx: int = 0
    # What the C++ library has, which the year alone does not tell.
    atomic_ref: bool = False
    float_fetch: bool = False  # ``fetch_add`` and ``+=`` on a ``std::atomic<float>``
    wide_fetch: bool = False  # the same on a ``std::atomic<__int128>``

    def __str__(self) -> str:
        return f"C++{self.cxx % 100}" if self.cxx else "C"

    @property
    def compares_padding(self) -> bool:
        """Whether the library's compare-exchange may fail for a difference in padding alone."""
        return self.cxx < 2020

    @property
    def takes_any_failure_order(self) -> bool:
        """Whether that of a compare-exchange may be above its success order."""
        return self.cxx >= 2017


C = Language()
#: The first that takes any failure order. It allows all that C does.
CXX17 = Language(2017)
