"""What a compiler can build, or what a test requires of one, beyond C11's atomics of 32 bits."""

from dataclasses import dataclass, fields, replace


@dataclass(frozen=True)
class Capabilities:
    """The defaults are what GCC and Clang have on the common targets."""

    gnu_builtins: bool = True  # __atomic_* and __sync_*
    atomic128: bool = False
    sync128: bool = False  # __sync_* on 128 bits, side by side with the other atomics on one location
    extremes: bool = False  # __atomic_fetch_min and the like
    narrow: bool = True  # updates of 8 and 16 bits
    any_size: bool = False  # structs of any size, long double, and operators with floating values
    floating_fetch: bool = False  # atomic_fetch_add and the like on a float or a double
    assigned_values: bool = False  # the value of an assignment to an atomic, which Clang 14 refuses
    any_failure_order: bool = False  # as from C++17
    int128: bool = False  # the plain type
    atomic64: bool = True
    sync64: bool = True  # as ``sync128``
    floats: bool = True
    thread_locals: bool = True
    varying_arrays: bool = True
    heap: bool = True  # malloc and its kin
    sets_one: bool = True  # a test-and-set stores 1, which matters unless the object is an atomic_flag

    def __post_init__(self) -> None:
        object.__setattr__(self, "int128", self.int128 or self.atomic128)

    def __and__(self, other: "Capabilities") -> "Capabilities":
        return Capabilities(*map(all, zip(vars(self).values(), vars(other).values(), strict=True)))

    def __or__(self, other: "Capabilities") -> "Capabilities":
        return Capabilities(*map(any, zip(vars(self).values(), vars(other).values(), strict=True)))

    def meets(self, required: "Capabilities") -> bool:
        return all(getattr(self, name) for name, needed in vars(required).items() if needed)


#: All that a C compiler may have.
ALL = replace(Capabilities(*[True] * len(fields(Capabilities))), any_failure_order=False)
NONE = Capabilities(
    gnu_builtins=False,
    narrow=False,
    atomic64=False,
    sync64=False,
    floats=False,
    thread_locals=False,
    varying_arrays=False,
    heap=False,
    sets_one=False,
)
