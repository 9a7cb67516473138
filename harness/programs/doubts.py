"""Rule out the ways in which a correct compiler's code can end in a state that Clang's IR does not."""

import re
from contextlib import suppress
from dataclasses import replace

from harness.programs.build import Build
from harness.programs.exploring import explore_code, explore_source
from harness.programs.reference import is_clang
from harness.programs.search import Search
from harness.programs.text import numbered_lines, only_code, shown
from litmus.cat import load_model
from litmus.condition import State
from litmus.errors import InputError
from litmus.explain.gaps import follows_orders
from litmus.unknown import Cause, Undecided, Unknown
from targets.compilers.diagnosis import Status

_TOKEN = re.compile(r"\w+\s*\(|&&|\|\||::|[();{}?:]")
_NO_CALL = re.compile(
    r"(if|while|for|switch|return|sizeof|_*[aA]lign(of|as)|_*typeof_*|__attribute__|defined)\W"
)
_HEADS = re.compile(r"(if|while|for|switch)\W")
_POINTER_CAST = re.compile(
    r"\((?!(?:const\s+)?(?:void|char)\b)[\w\s]+\*[\s*]*\)\s*[&(\w]|\breinterpret_cast\b"
)


def gaps_among(states: frozenset[State], build: Build, search: Search) -> frozenset[State]:
    """Those that the source reaches too under the architecture's standard mapping."""
    mapping = build.compiler.arch.mapping
    if states and mapping and not build.compiler.emits_ir and follows_orders(load_model(search.model)):
        with suppress(InputError, Undecided):
            return states & frozenset(explore_source(build, replace(search, model=str(mapping))).endings)
    return frozenset()


def doubt_about(state: State, build: Build, search: Search) -> Unknown | None:
    """Why the compiler may not be to blame for a state that its code reaches and the source does not."""
    detail = build.reference.doubt or _evaluation_order(state, build, search) or _aliasing(build, search)
    context = "the compiled code does what the source cannot, but "
    return Unknown(Cause.UNCONFIRMED, detail, context=context) if detail else None


def _evaluation_order(state: State, build: Build, search: Search) -> str:
    """Compilers call the functions in one expression in different orders. If that explains the state, it
    takes neither an optimiser nor a weak processor."""
    if build.compiler.takes_ir or is_clang(build.compiler) or not (line := _unordered_calls(build)):
        return ""
    plain = build.with_flags(["-O0"])
    if plain.compiled.status is not Status.OK:
        return ""
    found = explore_code(plain, replace(search, processor_model="sc"))
    explained = state in found.endings or not found.complete
    return f"that may come from the unspecified order of the calls at {line}" if explained else ""


def _unordered_calls(build: Build) -> str:
    """The first line that may have two calls, of which neither must come first."""
    code = only_code(build.program.source)
    opened: list[str] = []
    called = False
    for token in _TOKEN.finditer(code):
        word = token[0]
        if word.endswith("("):
            if called and word != "(" and not _NO_CALL.match(word):
                lines = list(numbered_lines(build.program.source, build.program.file_name))
                return shown(lines[code.count("\n", 0, token.start())][0])
            opened.append(word)
        elif word == ")" and opened:
            start = opened.pop()
            called = not _HEADS.match(start) and (called or (start != "(" and not _NO_CALL.match(start)))
        elif word != "::":
            called = False
    return ""


def _aliasing(build: Build, search: Search) -> str:
    """The explorer does not know the types of objects."""
    if build.compiler.takes_ir or not _POINTER_CAST.search(only_code(build.program.source)):
        return ""
    lenient = build.with_flags(["-fno-strict-aliasing"])
    if lenient.compiled.status is not Status.OK:
        return ""
    found, allowed = explore_code(lenient, search), explore_source(build, search).endings
    cured = found.complete and found.endings.keys() <= allowed.keys()
    return "not with -fno-strict-aliasing, so a cast may break the rules on aliasing" if cured else ""
