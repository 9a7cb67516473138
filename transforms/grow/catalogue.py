"""What a transform is, and the register of them."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Any, TypeVar

from litmus.capabilities import Capabilities
from transforms.grow.edit import MAX_DEPTH, Edit
from transforms.grow.state import Access, GrowingTest, Site


class Where(Enum):
    """The anchors that a transform takes."""

    ANYWHERE = auto()
    LIVE = auto()
    DEAD = auto()
    ACCESS = auto()
    #: An original access, before any step has added code.
    PRISTINE = auto()


class Effect(IntEnum):
    """What it adds to live code. This steers where it is put; soundness does not rest on it."""

    NONE = 0
    #: Writes, which would give a waiting loop of the test's own a side effect.
    WRITES = 1
    #: A barrier on some processor, or a long delay: either can hide a reordering.
    BARRIER = 2


def _always(_: Capabilities) -> bool:
    return True


@dataclass(frozen=True)
class Transform:
    name: str
    family: str
    summary: str
    #: Why it adds no outcome.
    reason: str
    where: Where
    when: Callable[[Any], object]
    apply: Callable[..., None]
    weight: float = 1.0
    effect: Effect = Effect.NONE
    #: Whether, in live code, it multiplies the executions that the oracle must explore.
    forks: bool = False
    #: The most steps of it in one subject.
    limit: int | None = None
    gnu: bool = False
    #: It adds a label, a switch or a return.
    jumps: bool = False
    #: Whether a compiler with these capabilities builds what it adds, GNU's builtins apart.
    suits: Callable[[Capabilities], bool] = _always

    def available(self, capabilities: Capabilities) -> bool:
        return (capabilities.gnu_builtins or not self.gnu) and self.suits(capabilities)

    def applies(self, test: GrowingTest, anchor: Site | Access) -> bool:
        if isinstance(anchor, Access):
            fits = self.where is Where.ACCESS or (self.where is Where.PRISTINE and test.pristine)
            return fits and not anchor.gone and bool(self.when(anchor))
        here = Where.DEAD if anchor.block.dead else Where.LIVE
        fits = self.where in (here, Where.ANYWHERE) and anchor.block.depth < MAX_DEPTH
        return fits and not (self.jumps and anchor.block.thread.varying) and bool(self.when(anchor))


CATALOGUE: dict[str, Transform] = {}
_Rule = TypeVar("_Rule", Callable[[Edit], None], Callable[[Edit, Access], None])


def transform(
    where: Where,
    when: Callable[[Any], object] = lambda anchor: True,
    *,
    weight: float = 1.0,
    effect: Effect = Effect.NONE,
    forks: bool = False,
    limit: int | None = None,
    gnu: bool = False,
    jumps: bool = False,
    suits: Callable[[Capabilities], bool] = _always,
) -> Callable[[_Rule], _Rule]:
    """Register a function. Its docstring says what it does, then after a blank line why that is sound.

    ``when`` takes the anchor, a ``Site`` or an ``Access``. Where it holds, the program must change.
    """

    def register(rule: _Rule) -> _Rule:
        name = rule.__name__.strip("_").replace("_", "-")
        summary, _, reason = (rule.__doc__ or "").partition("\n\n")
        family = rule.__module__.rpartition(".")[2]
        text = " ".join(summary.split()), " ".join(reason.split())
        CATALOGUE[name] = Transform(
            name, family, *text, where, when, rule, weight, effect, forks, limit, gnu, jumps, suits
        )
        return rule

    return register
