"""Memory orders, and the table of the atomic functions that C and GCC offer."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto


class Order(IntEnum):
    """Numbered as GCC and Clang number them. Compare strength with ``includes``, not with ``<``."""

    RELAXED = 0
    CONSUME = 1
    ACQUIRE = 2
    RELEASE = 3
    ACQ_REL = 4
    SEQ_CST = 5

    @property
    def c_name(self) -> str:
        return f"memory_order_{self.name.lower()}"

    @property
    def gnu_name(self) -> str:
        return f"__ATOMIC_{self.name}"

    @property
    def tag(self) -> str:
        """The set that a model finds such an event in. Consume is taken as acquire."""
        return ("RLX", "ACQ", "ACQ", "REL", "ACQ_REL", "SC")[self]

    def includes(self, other: "Order") -> bool:
        """At least as strong as ``other``. Acquire and release are not comparable."""
        return _STRENGTH[self] & _STRENGTH[other] == _STRENGTH[other]


_STRENGTH = (0b000, 0b001, 0b001, 0b010, 0b011, 0b111)

ORDER_NAMES = {name: order for order in Order for name in (order.c_name, order.gnu_name)}
LOAD_ORDERS = (Order.RELAXED, Order.ACQUIRE, Order.SEQ_CST)
STORE_ORDERS = (Order.RELAXED, Order.RELEASE, Order.SEQ_CST)
UPDATE_ORDERS = (Order.RELAXED, Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL, Order.SEQ_CST)


def may_fail_with(success: Order, failure: Order) -> bool:
    """C11 wants a CAS's failure order "no stronger than" its success order. Acquire is not above release."""
    if (success, failure) == (Order.CONSUME, Order.ACQUIRE):
        return False
    return success.includes(failure) or not failure.includes(success)


#: The ten pairs of a success order and a failure order that is not above it.
CAS_ORDERS = tuple(
    (success, failure)
    for success in UPDATE_ORDERS
    for failure in LOAD_ORDERS
    if may_fail_with(success, failure)
)


class Spelling(Enum):
    STANDARD = auto()  # ``atomic_load``
    GNU = auto()  # ``__atomic_load_n``
    SYNC = auto()  # ``__sync_fetch_and_add``
    OPERATOR = auto()  # ``*x += 1`` on an ``_Atomic`` object


class Kind(Enum):
    LOAD = auto()
    STORE = auto()
    EXCHANGE = auto()
    FETCH = auto()
    CAS = auto()
    TEST_AND_SET = auto()
    CLEAR = auto()
    FENCE = auto()
    SIGNAL_FENCE = auto()
    INIT = auto()  # a plain store

    __hash__ = object.__hash__  # Enum's own is written in Python, and kinds are looked up all the time


#: The orders that each kind is written with, weakest first. A CAS that fails is a load.
ORDERS: dict[Kind, tuple[Order, ...]] = dict.fromkeys(Kind, UPDATE_ORDERS) | {
    Kind.LOAD: LOAD_ORDERS,
    Kind.STORE: STORE_ORDERS,
    Kind.CLEAR: STORE_ORDERS,
}
#: Those that C allows: also consume, wherever acquire is.
ALLOWED_ORDERS = {
    kind: tuple(sorted([*orders, Order.CONSUME])) if Order.ACQUIRE in orders else orders
    for kind, orders in ORDERS.items()
}


@dataclass(frozen=True)
class Operation:
    """An atomic function. Its arguments are ``operands`` values (the object's address first), then for
    GCC's CAS a ``weak`` flag, then ``orders`` memory orders. With no order among them it has ``implied``."""

    kind: Kind
    operands: int
    orders: int
    implied: Order = Order.SEQ_CST
    operator: str = ""  # of a fetch: + - & | ^ nand min max
    returns_new: bool = False  # ``__atomic_add_fetch``
    returns_old: bool = False  # ``__sync_val_compare_and_swap``; any other CAS returns whether it succeeded
    weak: bool = False
    weak_argument: bool = False
    expected_by_value: bool = False  # a ``__sync`` CAS
    by_pointer: bool = False  # GCC's generic forms take and give their values through pointers
    gnu: bool = False  # takes a pointer to a plain type, not to an ``_Atomic`` one

    @property
    def arity(self) -> int:
        return self.operands + self.weak_argument + self.orders

    @property
    def spelling(self) -> Spelling:
        return Spelling.STANDARD if not self.gnu else Spelling.GNU if self.orders else Spelling.SYNC

    def may_only_set(self, size: int) -> bool:
        """With no exchange of this size, GCC lets ``__sync_lock_test_and_set`` take only 1, and set a bit."""
        return self.kind is Kind.EXCHANGE and self.gnu and not self.orders and size < 4


FETCH_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^"}
#: Clang has builtins for these, and GCC none.
EXTREMES = ("min", "max")


def _standard() -> dict[str, Operation]:
    table = {
        "atomic_init": Operation(Kind.INIT, 2, 0),
        "atomic_thread_fence": Operation(Kind.FENCE, 0, 1),
        "atomic_signal_fence": Operation(Kind.SIGNAL_FENCE, 0, 1),
    }
    for suffix, n in (("", 0), ("_explicit", 1)):
        table |= {
            f"atomic_load{suffix}": Operation(Kind.LOAD, 1, n),
            f"atomic_store{suffix}": Operation(Kind.STORE, 2, n),
            f"atomic_exchange{suffix}": Operation(Kind.EXCHANGE, 2, n),
            f"atomic_compare_exchange_strong{suffix}": Operation(Kind.CAS, 3, 2 * n),
            f"atomic_compare_exchange_weak{suffix}": Operation(Kind.CAS, 3, 2 * n, weak=True),
            f"atomic_flag_test_and_set{suffix}": Operation(Kind.TEST_AND_SET, 1, n),
            f"atomic_flag_clear{suffix}": Operation(Kind.CLEAR, 1, n),
        }
        for word, operator in FETCH_OPERATORS.items():
            table[f"atomic_fetch_{word}{suffix}"] = Operation(Kind.FETCH, 2, n, operator=operator)
    return table


def _gnu() -> dict[str, Operation]:
    table = {
        "__atomic_load_n": Operation(Kind.LOAD, 1, 1, gnu=True),
        "__atomic_load": Operation(Kind.LOAD, 2, 1, by_pointer=True, gnu=True),
        "__atomic_store_n": Operation(Kind.STORE, 2, 1, gnu=True),
        "__atomic_store": Operation(Kind.STORE, 2, 1, by_pointer=True, gnu=True),
        "__atomic_exchange_n": Operation(Kind.EXCHANGE, 2, 1, gnu=True),
        "__atomic_exchange": Operation(Kind.EXCHANGE, 3, 1, by_pointer=True, gnu=True),
        "__atomic_compare_exchange_n": Operation(Kind.CAS, 3, 2, weak_argument=True, gnu=True),
        "__atomic_compare_exchange": Operation(Kind.CAS, 3, 2, weak_argument=True, by_pointer=True, gnu=True),
        "__atomic_test_and_set": Operation(Kind.TEST_AND_SET, 1, 1, gnu=True),
        "__atomic_clear": Operation(Kind.CLEAR, 1, 1, gnu=True),
        "__atomic_thread_fence": Operation(Kind.FENCE, 0, 1, gnu=True),
        "__atomic_signal_fence": Operation(Kind.SIGNAL_FENCE, 0, 1, gnu=True),
        "__sync_bool_compare_and_swap": Operation(Kind.CAS, 3, 0, expected_by_value=True, gnu=True),
        "__sync_val_compare_and_swap": Operation(
            Kind.CAS, 3, 0, expected_by_value=True, returns_old=True, gnu=True
        ),
        "__sync_lock_test_and_set": Operation(Kind.EXCHANGE, 2, 0, Order.ACQUIRE, gnu=True),
        "__sync_lock_release": Operation(Kind.CLEAR, 1, 0, Order.RELEASE, gnu=True),
        "__sync_synchronize": Operation(Kind.FENCE, 0, 0, gnu=True),
    }
    for word, operator in (FETCH_OPERATORS | {"nand": "nand"}).items():
        for name, orders, new in (
            (f"__atomic_fetch_{word}", 1, False),
            (f"__atomic_{word}_fetch", 1, True),
            (f"__sync_fetch_and_{word}", 0, False),
            (f"__sync_{word}_and_fetch", 0, True),
        ):
            table[name] = Operation(Kind.FETCH, 2, orders, operator=operator, returns_new=new, gnu=True)
    for word in EXTREMES:
        for name, new in ((f"__atomic_fetch_{word}", False), (f"__atomic_{word}_fetch", True)):
            table[name] = Operation(Kind.FETCH, 2, 1, operator=word, returns_new=new, gnu=True)
    return table


OPERATIONS = _standard() | _gnu()
