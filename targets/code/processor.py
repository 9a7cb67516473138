"""What may be assumed of the processor that runs some code. Features have the names that Linux gives them."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field

from litmus.unknown import Cause, Unknown
from targets.code.code import Code


@dataclass(frozen=True)
class Processor:
    """By default it has every feature. The functions may run a compiler, so they are called only at need."""

    #: Whether every processor that the code is meant for has a feature. None if that cannot be told.
    promises: Callable[[str], bool | None] = lambda feature: True
    #: The routines that the compiler's runtime library adds to the code, if that library is at hand.
    runtime: Callable[[], Code | None] = lambda: None
    #: Likewise the libatomic that the command would link.
    libatomic: Callable[[], Code | None] = lambda: None

    @staticmethod
    def having(features: Collection[str]) -> "Processor":
        return Processor(features.__contains__)


#: A method of ``Features``, and its arguments.
_Question = tuple[Callable[..., bool], tuple[str, ...]]


@dataclass
class Features:
    """In one exploration, the processor has what was promised and the ``extra`` features."""

    processor: Processor
    extra: frozenset[str] = frozenset()
    #: Not promised, and tested together by the code as it runs. Processors with and without them both count.
    detected: set[frozenset[str]] = field(default_factory=set)
    #: Asked for, and neither known to be promised nor known not to be.
    undecided: set[str] = field(default_factory=set)
    #: With the answers, in the order of their asking.
    asked: dict[_Question, bool] = field(default_factory=dict)

    def processors(self, assumed: frozenset[str]) -> Iterator[None]:
        """Sets up the least processor, and then each with more of what its code was seen to test for."""
        self.extra = assumed
        yield
        while more := [tested for tested in self.detected if not tested <= self.extra]:
            self.extra |= min(more, key=lambda tested: (len(tested), sorted(tested)))
            yield

    @property
    def undecided_reason(self) -> Unknown:
        names = ", ".join(sorted(self.undecided))
        return Unknown(Cause.PROCESSOR, f"the command does not show whether the processor has {names}")

    def has(self, feature: str) -> bool:
        promised = self.processor.promises(feature)
        if promised is None:
            self.undecided.add(feature)
        return self._answer(Features.has, (feature,), promised or feature in self.extra)

    def detect(self, *features: str) -> bool:
        missing = frozenset(feature for feature in features if not self.processor.promises(feature))
        if missing:
            self.detected.add(missing)
        return self._answer(Features.detect, features, missing <= self.extra)

    def lacks(self, feature: str) -> bool:
        lacking = feature not in self.extra and self.processor.promises(feature) is False
        return self._answer(Features.lacks, (feature,), lacking)

    def answers_alike(self, asked: Mapping[_Question, bool]) -> bool:
        """It asks them again, as code would that asked them before: up to the first other answer."""
        return all(method(self, *features) == answer for (method, features), answer in asked.items())

    def _answer(self, method: Callable[..., bool], features: tuple[str, ...], answer: bool) -> bool:
        self.asked[method, features] = answer
        return answer
