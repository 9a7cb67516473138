"""What a stock compiler tells of a failure: where it crashed, and which passes the failure needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from isolate.configurations import Cure, Search
from isolate.coverage.profile import Profile
from isolate.homes import Homes
from isolate.knobs import Sort
from targets.diagnosis import crash_frames, is_plumbing

_MOST_FRAMES = 12
_GCC_PLACE = re.compile(r"internal compiler error: in ([^,\n]+), at (?:\S*?gcc/|\./)?(\S+):\d+")
_GCC_PASS = re.compile(r"during (GIMPLE|RTL|IPA) pass: (.+)")
_LLVM_PLACE = re.compile(r"/((?:llvm|clang)/(?:lib|include)/\S+?):\d+(?:!|: .*Assertion)")
_LLVM_PASS = re.compile(r"""Running pass ['"]([^'"]+)""")
_PLACED_FRAME = re.compile(r"([\w:~]+)(?:[(<].*)?(?:\n\t| )\S*/((?:gcc|llvm/lib|clang/lib)/[\w./+-]+):\d+")
#: Below these there is only the pass manager.
_MANAGER = re.compile(r"execute_(one|pass|ipa|todo|function_todo)|ipa_passes|.*PassManager|.*PassModel|main$")


@dataclass(frozen=True)
class Clue:
    file: str
    function: str | None
    weight: float  # from 0 to 1
    says: str


@dataclass(frozen=True)
class Crash:
    """Empty if the compiler did not crash."""

    during: str | None = None
    file: str | None = None  # that the message names
    stack: tuple[str, ...] = ()  # innermost first


def read_crash(said: str, traced: Sequence[str] = ()) -> Crash:
    """``traced`` is the stack of an instrumented build, which knows more names than a stock one prints."""
    stack = [name for name in dropwhile(is_plumbing, traced) if not is_plumbing(name)] or crash_frames(said)
    during = file = None
    if found := _GCC_PASS.search(said):
        during = f"{'tree' if found[1] == 'GIMPLE' else found[1].lower()}-{found[2].strip()}"
    elif passes := _LLVM_PASS.findall(said):
        during = passes[-1]
    if found := _GCC_PLACE.search(said):
        file, stack = f"gcc/{found[2]}", stack or [found[1]]
    elif found := _LLVM_PLACE.search(said):
        file = found[1]
    return Crash(during, file, tuple(stack))


def guilty_pass(search: Search, crash: Crash) -> str | None:
    needed = [cure for cure in search.cures if cure.knob.sort is Sort.PASS]
    return max(reversed(needed), key=need).knob.name if needed else crash.during


def need(cure: Cure) -> float:
    """Passes that only prepare the way can stand in for each other. The one at fault cannot be replaced."""
    return 1.0 if cure.always else 0.4


def cure_says(cure: Cure) -> str:
    name = cure.knob.name
    if cure.last:
        return f"the failure shows once {name} has run"
    if cure.knob.sort is Sort.COUNTER:
        return f"stopping the debug counter {name} cures it"
    return f"{name} cures it" if cure.knob.sort is Sort.SWITCH else f"it needs the pass {name}"


def clues_of(search: Search, crash: Crash, homes: Homes, profile: Profile | None) -> Iterator[Clue]:
    for cure in search.cures:
        files = homes.of(cure.knob.name)
        weight = need(cure) * (0.5 if cure.knob.sort is Sort.COUNTER else 1.0)
        yield from (Clue(file, None, weight / len(files), cure_says(cure)) for file in files)
    for file in homes.of(crash.during or ""):
        yield Clue(file, None, 0.6, f"it crashes during {crash.during}")
    if crash.file:
        yield Clue(crash.file, crash.stack[0] if crash.stack else None, 0.4, "the crash's message names it")
    printed = dict(_PLACED_FRAME.findall(search.tried[0].ruling.output))
    executed: dict[str, list[str]] = {}
    for function in profile.functions if profile else ():
        executed.setdefault(_bare(function.name), []).append(function.file)
    for depth, name in enumerate(list(dict.fromkeys(crash.stack))[:_MOST_FRAMES]):
        if _MANAGER.match(name):
            break
        files = [printed[name]] if name in printed else sorted(set(executed.get(_bare(name), ())))
        files = files or homes.named(_bare(name).partition("::")[0])
        for file in files:
            yield Clue(file, name, 0.5 * 0.8**depth / len(files), f"{name} is frame {depth + 1} of the crash")


def _bare(name: str) -> str:
    return name.removeprefix("llvm::")
