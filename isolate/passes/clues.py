"""What a stock compiler shows of a failure: where it crashed, and which passes the failure needs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile

from harness.stages.stage import Part, Stage
from isolate.coverage.profile import FRONT_END, Profile
from isolate.passes.configurations import DisablingFlag, Search
from isolate.passes.files import PassFiles
from isolate.passes.knobs import KnobKind
from isolate.passes.losses import EMISSION, Loss
from targets.compilers.diagnosis import crash_frames, is_plumbing

_MOST_FRAMES = 12
#: What stands for a part of the compiler in which no one pass is named.
_UNNAMED = {Part.FRONT_END: FRONT_END, Part.BACK_END: EMISSION}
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
    source: str  # of the clues from one source, only a file's strongest counts
    weight: float  # from 0 to 2
    says: str


@dataclass(frozen=True)
class Diagnostics:
    clues: tuple[Clue, ...]
    passes: tuple[str, ...]  # that the failure needs, or in which it shows
    folders: tuple[str, ...] = ()  # the fault most likely lies under one of them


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


def blamed_pass(search: Search, crash: Crash, lost: Sequence[Loss], stage: Stage | None) -> str | None:
    if stage and stage.name:
        return stage.name
    if stage:  # a pass that the failure needs has then only prepared the code
        return FRONT_END if stage.part is Part.FRONT_END else lost[0].stage if len(lost) == 1 else None
    if needed := [flag for flag in search.disabling if flag.knob.kind is KnobKind.PASS]:
        return max(reversed(needed), key=_weight).knob.name
    return lost[0].stage if len(lost) == 1 else crash.during


def _weight(flag: DisablingFlag) -> float:
    """A pass that only enables the fault can often be replaced by another. The faulty one cannot."""
    return 2.0 if flag.last else 1.0 if flag.always else 0.4


def _description(flag: DisablingFlag) -> str:
    name = flag.knob.name
    if flag.last:
        return f"the failure shows once {name} has run"
    if flag.knob.kind is KnobKind.COUNTER:
        return f"stopping the debug counter {name} cures it"
    return f"{name} cures it" if flag.knob.kind is KnobKind.SWITCH else f"it needs the pass {name}"


def diagnostics_of(
    search: Search,
    crash: Crash,
    lost: Sequence[Loss],
    pass_files: PassFiles,
    profile: Profile | None,
    stage: Stage | None,
) -> Diagnostics:
    """``stage`` is the one that adds a wrong state."""
    clues = list(_of_crash(search, crash, pass_files, profile))
    for flag in search.disabling:
        files = pass_files.of(flag.knob.name)
        prepares = stage and stage.part is not Part.OPTIMISER and not pass_files.lowers(flag.knob.name)
        weight = (
            _weight(flag)
            * (0.25 if prepares or flag.knob.kind is KnobKind.COUNTER else 1.0)
            / max(1, len(files))
        )
        clues += (Clue(file, None, flag.knob.kind, weight, _description(flag)) for file in files)
    # Lowering may correctly give two orders the same code, so a loss in another stage is more suspect.
    lost = [loss for loss in lost if not pass_files.lowers(loss.stage)] or lost
    stages = {loss.stage for loss in lost} | {flag.knob.name for flag in search.disabling if flag.last}
    if search.needs_no_pass and not lost:
        stages = {FRONT_END, EMISSION}
        says = "it fails with every optional pass off"
        clues += (Clue(file, None, "loss", 1.7, says) for file in pass_files.back_end_files())
    if stage and (name := stage.name or _UNNAMED.get(stage.part)):
        stages, says = {name}, f"the state is first added by {stage.title}"
        # A loss says more of where in the back end the fault lies.
        files = pass_files.of(name) if name != EMISSION else [] if lost else pass_files.back_end_files()
        clues += (Clue(file, None, "stage", 1.0 if name == EMISSION else 2.0, says) for file in files)
    for loss in lost:
        says = f"a passing program ({loss.difference}) becomes the same as the failing one in {loss.stage}"
        clues += (Clue(file, None, "loss", 2 / len(lost), says) for file in pass_files.of(loss.stage))
    passes = [flag.knob.name for flag in search.disabling if flag.knob.kind is KnobKind.PASS]
    folders = tuple(folder for each in sorted(stages) for folder in pass_files.around(each))
    return Diagnostics(tuple(clues), (*passes, *filter(None, [crash.during])), folders)


def _of_crash(search: Search, crash: Crash, pass_files: PassFiles, profile: Profile | None) -> Iterator[Clue]:
    for file in pass_files.of(crash.during or ""):
        yield Clue(file, None, "during", 0.6, f"it crashes during {crash.during}")
    if crash.file:
        yield Clue(crash.file, next(iter(crash.stack), None), "message", 0.4, "the crash's message names it")
    printed = dict(_PLACED_FRAME.findall(search.tried[0].ruling.output))
    executed: dict[str, list[str]] = {}
    for function in profile.functions if profile else ():
        executed.setdefault(_bare(function.name), []).append(function.file)
    for depth, name in enumerate(list(dict.fromkeys(crash.stack))[:_MOST_FRAMES]):
        if _MANAGER.match(name):
            break
        files = [printed[name]] if name in printed else sorted(set(executed.get(_bare(name), ())))
        files = files or pass_files.named(_bare(name).partition("::")[0])
        for file in files:
            says = f"{name} is frame {depth + 1} of the crash"
            yield Clue(file, name, "stack", 0.5 * 0.8**depth / len(files), says)


def _bare(name: str) -> str:
    return name.removeprefix("llvm::")
