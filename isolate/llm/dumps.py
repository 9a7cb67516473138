"""The program as each pass leaves it. All are dumped at once, so no text of the model's reaches a command."""

import difflib
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from isolate.failure import Failure, Kind
from isolate.passes.steps import Step
from litmus.errors import EnvironmentFailure
from targets.compilers.compile import compile_argv
from targets.machines.janitor import scratch_folder
from targets.machines.machine import Local
from targets.machines.process import run_process

#: By the name of a pass and the number of its run, in the order in which they ran.
Dumps = dict[tuple[str, int], str]

_GCC_FLAGS = ("-fdump-tree-all", "-fdump-ipa-all", "-fdump-rtl-all-slim", "-fdump-noaddr")
_MAX_BYTES = 1 << 16
_SLOWER = 6  # than a plain compile
_HEADER = re.compile(r"^(?:[;#] )?\*\*\* IR Dump After (.+?)(?: on .*)? \*\*\*:?$", re.MULTILINE)
_NOT_DUMPED = re.compile(r"^(BISECT: |PLEASE submit |Stack dump:).*", re.MULTILINE | re.DOTALL)
#: In a dump of GCC's, among the remarks of its pass: a function of GIMPLE, or an instruction of RTL.
_GCC_CODE = re.compile(r"^.*\n\{\n(?:(?!\}).*\n)*\}|^;; Function \S+|^ *\d+: (?!NOTE_).*", re.MULTILINE)
_LLVM_NOISE = re.compile(
    r"^(; ModuleID|source_filename|target |attributes |!|; Function Attrs).*", re.MULTILINE
)


def pass_dumps(failure: Failure) -> dict[str, str]:
    """All runs of each pass, by its name. Empty if this compiler gives none."""
    joined: dict[str, str] = defaultdict(str)
    for (name, _), text in _dumps(failure).items():
        joined[name] = (joined[name] + text)[:_MAX_BYTES]
    return dict(joined)


def guilty_change(failure: Failure, step: Step | None, guilty_pass: str | None) -> str:
    """The code before and after the guilty step, as a diff under a title. Empty if that is not known."""
    if failure.kind is Kind.HANG or not (step or guilty_pass or failure.kind is Kind.CRASH):
        return ""
    taken = _code(failure, step.after if step else ())
    if step:
        pairs, title = _differences(_code(failure, step.before), taken), step.title
    else:
        name = find_pass(guilty_pass or "", [name for name, _ in taken])
        pairs, title = (pair for key, pair in _steps(taken).items() if key[0] == name), f"the pass {name}"
    if pair := next(((before, after) for before, after in pairs if before != after), None):
        before, after = (text.split("\n") for text in pair)
        _, _, _, *lines = difflib.unified_diff(before, after, n=len(before) + len(after), lineterm="")
        return "\n".join([f"Before (-) and after (+) {title}:", *lines])
    if failure.kind is Kind.CRASH and taken:
        return f"The last dump before the crash:\n{list(taken.values())[-1]}"
    return ""


def _differences(without: Dumps, taken: Dumps) -> Iterator[tuple[str, str]]:
    """A debug counter changes what a pass does. A pass that is off has no dump, and leaves the one before."""
    for key, (before, after) in _steps(taken).items():
        yield without.get(key, before), after


def _steps(dumps: Dumps) -> dict[tuple[str, int], tuple[str, str]]:
    """Each but the first, with the one before it."""
    return {key: (dumps[previous], dumps[key]) for previous, key in pairwise(dumps)}


def _code(failure: Failure, flags: Sequence[str]) -> Dumps:
    """Of the whole program, so that the dumps of two passes can be compared."""
    compiler = failure.compiler
    flags = (*flags, *(compiler.llvm_flags("-print-module-scope") if compiler.family.llvm else ()))
    code: Dumps = {}
    for key, text in _dumps(replace(failure, compiler=compiler.with_flags(flags))).items():
        text = _LLVM_NOISE.sub("", text) if compiler.family.llvm else _gcc_code(text)
        lines = [line.rstrip() for line in text.split("\n") if line.strip()]
        if not all(line.startswith(";;") for line in lines):
            code[key] = "\n".join(lines)
    return code


def _gcc_code(dump: str) -> str:
    """A pass may list a function several times as it works. The last listing is its result."""
    code: list[str] = []
    for function in re.split(r"(?m)^(?=;; Function )", dump):
        found = _GCC_CODE.findall(re.sub(r"(?s)\n.*NOTE_INSN_BASIC_BLOCK 2\n", "\n", function, count=1))
        code += {each.partition("\n")[0]: each for each in found}.values()
    return "\n".join(code)


def _dumps(failure: Failure) -> Dumps:
    compiler = failure.compiler
    if not (compiler.family.llvm or compiler.family.name == "gcc") or compiler.host != Local():
        return {}
    flags = compiler.llvm_flags("-print-after-all") if compiler.family.llvm else _GCC_FLAGS
    argv = compile_argv(compiler.with_flags(flags), compiler.source, "test.s", assembly=True)
    with tempfile.TemporaryDirectory(dir=scratch_folder()) as name:
        folder = Path(name)
        (folder / compiler.source).write_text(failure.source, errors="replace")
        try:
            done = run_process(argv, seconds=_SLOWER * failure.seconds, cwd=folder)
        except EnvironmentFailure:
            return {}
        return _from_files(folder) or _from_messages(done.messages)


def _from_files(folder: Path) -> Dumps:
    dumps = {}
    for path in sorted(folder.iterdir()):
        if found := re.search(r"\.\d+[tir]\.(.+)", path.name):
            with path.open(errors="replace") as stream:
                dumps[found[1], 1] = stream.read(_MAX_BYTES).strip()
    return dumps


def _from_messages(messages: str) -> Dumps:
    dumps, runs = {}, Counter[str]()
    _, *parts = _HEADER.split(messages)
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        runs[name] += 1
        dumps[name, runs[name]] = _NOT_DUMPED.sub("", text)[:_MAX_BYTES]
    return dumps


def find_pass(text: str, names: list[str]) -> str | None:
    """The model may write ``tree-vrp`` for ``vrp1``, or ``instcombine`` for ``InstCombinePass``."""

    def plain(name: str) -> str:
        return re.sub(r"^(tree|rtl|ipa)[-:]|^pass_|pass$|[\W_]", "", name.lower())

    wanted = plain(text)
    exact = (name for name in names if wanted in (plain(name), plain(name.rpartition("(")[2])))
    near = (name for name in names if plain(name).startswith(wanted))
    return next(exact, None) or next(near, None) if wanted else None
