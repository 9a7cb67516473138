"""Draws mutants by a seed from all the code that speaks of atomics. Nobody chooses them."""

import random
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from targets.toolchains.cxx_source import definitions, shown
from targets.toolchains.llvm_tables import back_end_of
from targets.toolchains.llvm_tree import text_of
from targets.toolchains.mutants.locate import Span, blank, closed, code_only, opened
from targets.toolchains.mutants.patch import Wrap, wrapped
from targets.toolchains.mutants.rule import Mutant

FAMILY = "drawn"

_FOLDERS = (
    *(f"clang/lib/{name}" for name in ("AST", "Basic", "CodeGen", "Sema")),
    *(f"llvm/lib/{name}" for name in ("Analysis", "CodeGen", "IR", "Target", "Transforms")),
)
#: Other languages and processors, sanitizers, what only reads, prints or verifies code, and other senses of
#: the words: the atomic constraints of C++20, and fences against speculation.
_ELSEWHERE = re.compile(
    r"OpenMP|ObjC|CUDA|HLSL|OpenCL|Swift|AMDGPU|NVPTX|Hexagon|WebAssembly|Instrumentation|Coroutine|Statepoint"
    r"|Parser|Dumper|Printer\b|Writer|Importer|Mangle|Verifier|Remark|Upgrade|Disassembler|/Core\.cpp"
    r"|Concept|Constraint|Hardening|Speculative"
)
_WORDS = re.compile(
    r"(?i:atomic|fence|cmpxchg|cmp_?swap|cmpandswap)|get\w*Ordering\(|OrStronger|isStrongerThan"
    r"|isUnordered\(|OrderedMemoryRef"
)
_NEVER_RUN = re.compile(r"\b(?:(?:static_)?assert|LLVM_DEBUG|llvm_unreachable|DEBUG_WITH_TYPE)\s*\(")
_DIRECTIVE = re.compile(r"(?m)^[ \t]*#(?:.*\\\n)*.*")
_IF = re.compile(r"\bif\s*\(")
_DECLARATION = re.compile(r"(?<![=!<>])=(?!=)|[;{]")
_ORDER = re.compile(
    r"(?<![\w:])(case\s+)?(?:llvm::)?AtomicOrdering::(Acquire|Release|AcquireRelease|SequentiallyConsistent)\b"
)
_GETTER = re.compile(r"(?:->|\.)\s*get(?:Success|Failure|Merged)?Ordering\(\)")
_CALL = re.compile(
    r"(?<=[;{}):])\s*+(?!(?:if|for|while|switch|return)\b|[A-Z_]+\s*\()(\w+(?:(?:\.|->)\w+)*\s*\([^;{}]*;)"
)
_HEAD = re.compile(r"\b(?:if|for|while)\s*\Z")
_LABEL = re.compile(r"\b(?:case\s+[\w:]*\w|default)\s*:\Z")
_LINK = re.compile(r"(?:->|\.|::)\s*\Z")
_NAME = re.compile(r"\b\w+\Z")
_NEAR = 100  # characters to look back
_SHOWN = 90  # characters of code in a description


@dataclass(frozen=True, order=True)
class Change:
    """One thing that can be done to one piece of a file."""

    file: str
    span: Span
    operator: str
    function: str
    line: int
    code: str


#: How each is described, and the text to put on both sides of its piece.
_OPERATORS = {
    "negate": ("negates", " C4PY_VALUE({id}, true, !was, (bool(", ")))"),
    "relax": ("makes relaxed", " C4PY_VALUE({id}, int(was) > 2, 2, (", "))"),
    "delete": ("deletes", "if (::c4py::mutant({id})) {{}} else ", ""),
}


def population(source: Path, back_ends: Iterable[str]) -> list[Change]:
    """In a fixed order. Headers and TableGen's files are left out, since each has many users to compile."""
    wanted = {None, *back_ends}
    paths = (path for folder in _FOLDERS for path in (source / folder).rglob("*.cpp"))
    names = (str(path.relative_to(source)) for path in paths)
    texts = (
        (name, text_of(source / name))
        for name in names
        if back_end_of(name) in wanted and not _ELSEWHERE.search(name)
    )
    return sorted(change for name, text in texts if _WORDS.search(text) for change in changes_in(name, text))


def changes_in(file: str, text: str) -> Iterator[Change]:
    """A condition or a call counts if it has one of the words, or if its function's name has."""
    code = _running_code(text)
    starts = [0, *(found.end() for found in re.finditer("\n", code))]
    functions = [each for each in definitions(text) if each.parameters is not None]
    for operator, span in _pieces(code):
        line, piece = bisect_right(starts, span[0]), code[slice(*span)]
        at = bisect_right(functions, line, key=lambda each: each.first_line) - 1
        if at < 0 or line > functions[at].last_line:
            continue
        name, body = shown(functions[at].name), code.find("{", starts[functions[at].first_line - 1])
        is_about_atomics = _WORDS.search(piece) or _WORDS.search(functions[at].name[-1])
        if body < span[0] and is_about_atomics and not _ELSEWHERE.search(name):
            yield Change(file, span, operator, name, line, " ".join(piece.split()))


def draw(
    changes: Sequence[Change], seed: int, count: int, arches: Mapping[str | None, tuple[str, ...]]
) -> dict[Mutant, Change]:
    """``arches`` are by back end. A larger count gives the same mutants, and more."""
    shuffled = random.Random(seed).sample(changes, len(changes))
    drawn = {}
    for number, change in enumerate(shuffled[:count], 1):
        code = change.code if len(change.code) <= _SHOWN else f"{change.code[:_SHOWN]}..."
        said = f"{_OPERATORS[change.operator][0]} `{code}` at {Path(change.file).name}:{change.line}"
        name, where = f"{FAMILY}-{seed}-{number}", arches[back_end_of(change.file)]
        drawn[Mutant(number, name, FAMILY, where, change.file, change.function, said)] = change
    return drawn


def patched(drawn: Mapping[Mutant, Change], source: Path) -> dict[str, str]:
    """The text of each changed file."""
    wraps: dict[str, list[Wrap]] = {}
    for mutant, change in drawn.items():
        _, opening, closing = _OPERATORS[change.operator]
        wrap = Wrap(mutant, *change.span, opening.format(id=mutant.id), closing)
        wraps.setdefault(change.file, []).append(wrap)
    return {file: wrapped(text_of(source / file), here) for file, here in wraps.items()}


def _running_code(text: str) -> str:
    """With blanks for directives, and for what a release build leaves out."""
    code = _DIRECTIVE.sub(lambda found: blank(found[0]), code_only(text))
    pieces, done = [], 0
    while found := _NEVER_RUN.search(code, done):
        end = closed(code, found.end() - 1, "()")
        pieces += [code[done : found.start()], blank(code[found.start() : end])]
        done = end
    return "".join(pieces) + code[done:]


def _pieces(code: str) -> Iterator[tuple[str, Span]]:
    for found in _IF.finditer(code):
        end = closed(code, found.end() - 1, "()") - 1
        if not _DECLARATION.search(code, found.end(), end):
            yield "negate", (found.end(), end)
    yield from (("relax", found.span()) for found in _ORDER.finditer(code) if not found[1])
    yield from (("relax", (_receiver(code, found.start()), found.end())) for found in _GETTER.finditer(code))
    for found in _CALL.finditer(code):
        if _begins_statement(code, found.start()) and found[1].count("(") == found[1].count(")"):
            yield "delete", found.span(1)


def _begins_statement(code: str, at: int) -> bool:
    """A parenthesis may end a cast, and a colon may be that of a name or of a choice."""
    if code[at - 1] == ")":
        return bool(_before(_HEAD, code, opened(code, at, "()")))
    return code[at - 1] != ":" or bool(_before(_LABEL, code, at))


def _receiver(code: str, end: int) -> int:
    """Where the expression before a member's name begins."""
    while True:
        while code[end - 1].isspace():
            end -= 1
        while pair := {")": "()", "]": "[]", ">": "<>"}.get(code[end - 1]):
            end = opened(code, end, pair)
        if name := _before(_NAME, code, end):
            end = name.start()
        if not (link := _before(_LINK, code, end)):
            return end
        end = link.start()


def _before(pattern: re.Pattern[str], code: str, end: int) -> re.Match[str] | None:
    return pattern.search(code, max(0, end - _NEAR), end)
