"""What a stock compiler shows of a failure: where it crashed, and which passes the failure needs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile

from harness.stages.stage import Part, Stage
from isolate.coverage.profile import FRONT_END, Profile, unnumbered
from isolate.passes.configurations import DisablingFlag, Search
from isolate.passes.files import PassFiles
from isolate.passes.knobs import KnobKind
from isolate.passes.losses import EMISSION, Loss
from isolate.passes.steps import Step
from targets.compilers.diagnosis import crash_frames, is_plumbing

_MOST_FRAMES = 12
#: The weight of a crash's innermost frame, and the factor for each after it.
_FRAME, _DECAY = 0.5, 0.8
#: What stands for a part of the compiler in which no one pass is named.
_UNNAMED = {Part.FRONT_END: FRONT_END, Part.BACK_END: EMISSION}
_GCC_PLACE = re.compile(r"internal compiler error: in ([^,\n]+), at (?:\S*?gcc/|\./)?(\S+):(\d+)")
_GCC_PASS = re.compile(r"during (GIMPLE|RTL|IPA) pass: (.+)")
#: GCC has made an instruction that the back end's description does not take.
_REFUSED_INSN = re.compile(r"error: (unrecognizable insn|insn does not satisfy|could not split insn)")
_VERIFIER = re.compile(r"internal compiler error: (in )?verif")
_LLVM_PLACE = re.compile(r"/((?:llvm|clang)/(?:lib|include)/\S+?):(\d+)(?:!|: .*Assertion)")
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
    line: int = 0  # if it names one


@dataclass(frozen=True)
class Diagnostics:
    clues: tuple[Clue, ...]
    passes: Mapping[str, float]  # that the failure needs or shows in, by unnumbered name, with their weights
    folders: tuple[str, ...] = ()  # the fault most likely lies under one of them


@dataclass(frozen=True)
class Crash:
    """Empty if the compiler did not crash."""

    during: str | None = None
    file: str | None = None  # that the message names
    stack: tuple[str, ...] = ()  # innermost first
    line: int = 0
    by_checker: bool = False  # the stack is then that of the code which noticed the fault


def read_crash(said: str, traced: Sequence[str] = ()) -> Crash:
    """``traced`` is the stack of an instrumented build, which knows more names than a stock one prints."""
    stack = [name for name in dropwhile(is_plumbing, traced) if not is_plumbing(name)] or crash_frames(said)
    during, file, line = None, None, 0
    if found := _GCC_PASS.search(said):
        during = f"{'tree' if found[1] == 'GIMPLE' else found[1].lower()}-{found[2].strip()}"
    elif passes := _LLVM_PASS.findall(said):
        during = passes[-1]
    if found := _GCC_PLACE.search(said):
        file, line, stack = f"gcc/{found[2]}", int(found[3]), stack or [found[1]]
    elif found := _LLVM_PLACE.search(said):
        file, line = found[1], int(found[2])
    if during == "rtl-vregs" and _REFUSED_INSN.search(said):  # it is the first to look at what was expanded
        during = "rtl-expand"
    return Crash(during, file, tuple(stack), line, bool(_REFUSED_INSN.search(said) or _VERIFIER.search(said)))


def suspect_passes(search: Search) -> dict[str, float]:
    """Those that the failure needs, and those in which it shows. GCC's numbers are left out."""
    needed = [(flag.knob.name, _weight(flag, search)) for flag in _needed_passes(search)]
    shown = (read_crash(search.tried[0].ruling.output).during, 1.0), (_broke_the_ir(search), 2.0)
    named = sorted((weight, unnumbered(name)) for name, weight in (*needed, *shown) if name)
    return {name: weight for weight, name in named}


def _needed_passes(search: Search) -> list[DisablingFlag]:
    return [flag for flag in search.disabling if flag.knob.kind is KnobKind.PASS]


def _broke_the_ir(search: Search) -> str | None:
    return read_crash(search.verified).during if _VERIFIER.search(search.verified) else None


def blamed_pass(search: Search, crash: Crash, lost: Sequence[Loss], stage: Stage | None) -> str | None:
    if stage and stage.name:
        return stage.name
    if stage:  # a pass that the failure needs has then only prepared the code
        return FRONT_END if stage.part is Part.FRONT_END else lost[0].stage if len(lost) == 1 else None
    if broke := _broke_the_ir(search):
        return broke
    if needed := _needed_passes(search):
        return max(reversed(needed), key=lambda flag: _weight(flag, search)).knob.name
    return lost[0].stage if len(lost) == 1 else crash.during


def guilty_step(search: Search, guilty: str | None, pass_files: PassFiles) -> Step | None:
    """Of GCC's debug counters, only one that the guilty pass asks is a step of that pass."""
    own = next((flag for flag in _needed_passes(search) if flag.knob.name == guilty), None)
    if not any(flag.knob.kind is KnobKind.COUNTER for flag in search.disabling) and search.steps:
        return search.steps[-1]
    if not own:
        return None
    name = own.knob.name
    for step in search.steps:
        if unnumbered(name.partition("-")[2]) in step.name or {*pass_files.of(step.name)} & {
            *pass_files.of(name)
        }:
            return replace(step, name=name)
    return Step(name, f"the pass {name}", own.passing, search.lean)


def _weight(flag: DisablingFlag, search: Search) -> float:
    """A pass that only enables the fault runs before the faulty one, and another can often replace it."""
    if flag.last:
        return 2.0
    return (1.0 if flag.always else 0.5) * (0.4 if flag in _needed_passes(search)[:-1] else 1.0)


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
    if broke := _broke_the_ir(search):
        says = f"with -fchecking, the IR is first invalid after {broke}"
        clues += (Clue(file, None, "verifier", 2.0, says) for file in pass_files.of(broke))
    for flag in search.disabling:
        files = pass_files.of(flag.knob.name)
        prepares = stage and stage.part is not Part.OPTIMISER and not pass_files.lowers(flag.knob.name)
        weight = (
            _weight(flag, search)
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
    folders = tuple(folder for each in sorted(stages) for folder in pass_files.around(each))
    if _REFUSED_INSN.search(search.tried[0].ruling.output):
        folders = ("gcc/config/",)
    return Diagnostics(tuple(clues), suspect_passes(search), folders)


def _of_crash(search: Search, crash: Crash, pass_files: PassFiles, profile: Profile | None) -> Iterator[Clue]:
    for file in pass_files.of(crash.during or ""):
        yield Clue(file, None, "during", 0.6, f"it goes wrong during {crash.during}")
    if crash.by_checker:
        return
    if crash.file:
        innermost, says = next(iter(crash.stack), None), "the crash's message names it"
        yield Clue(crash.file, innermost, "stack", _FRAME * _of_header(crash.file), says, crash.line)
    printed = dict(_PLACED_FRAME.findall(search.tried[0].ruling.output))
    executed: dict[str, list[str]] = {}
    for function in profile.functions if profile else ():
        executed.setdefault(_bare(function.name), []).append(function.file)
    weight = _FRAME
    for depth, name in enumerate(list(dict.fromkeys(crash.stack))[:_MOST_FRAMES]):
        if _MANAGER.match(name):
            break
        files = [printed[name]] if name in printed else sorted(set(executed.get(_bare(name), ())))
        files = files or pass_files.named(_bare(name).partition("::")[0])
        for file in files:
            says = f"{name} is frame {depth + 1} of the crash"
            yield Clue(file, name, "stack", weight * _of_header(file) / len(files), says)
        weight *= 1.0 if files and _of_header(files[0]) < 1 else _DECAY


def _of_header(file: str) -> float:
    """A header's function is mostly an accessor that was given a wrong value."""
    return 0.3 if file.endswith(".h") else 1.0


def _bare(name: str) -> str:
    return name.removeprefix("llvm::")
