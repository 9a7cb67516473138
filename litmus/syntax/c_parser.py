"""Parse C text with pycparser, after doing the little that a preprocessor would."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import Any

from pycparser import c_ast
from pycparser.c_lexer import CLexer
from pycparser.c_parser import CParser, ParseError

from litmus.errors import InputError
from litmus.library import TYPEDEFS
from litmus.limits import MAX_DEPTH, MAX_OPERATORS, allow_deep_trees
from litmus.syntax.c_lexer import REFUSED, WordLexer
from litmus.syntax.frame import blank, check_nesting
from litmus.syntax.quick_parser import parse_usual
from litmus.tree import walk

#: Attributes that cannot change what a function means. ``const`` or ``noreturn`` could be a lie.
ATTRIBUTES = frozenset(
    [
        "aligned",
        "always_inline",
        "artificial",
        "cold",
        "flatten",
        "hot",
        "minsize",
        "no_icf",
        "noclone",
        "noinline",
        "noipa",
        "nothrow",
        "optnone",
        "unused",
        "used",
        "weak",
    ]
)

_TYPEDEFS = frozenset(TYPEDEFS)
_WORD = re.compile(r"\w+")
_COMMENT = re.compile(r""""(?:\\.|[^"\\\n])*"|'\\?.'|(//[^\n]*|/\*.*?\*/)""", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w*)(.*)", re.MULTILINE)
_ATTRIBUTE = re.compile(r"\b__attribute__\s*\(\s*\(((?:[^()]|\([^()]*\))*)\)\s*\)")
#: How far an attribute may stand from the name of its function.
_REACH = 1000
_NAME_AFTER = re.compile(r"(?:[\w\s*]|_Atomic\s*\([^()]*\))*?\b(?!_Atomic)(\w+)\s*\(")
_NAME_BEFORE = re.compile(r"\b(\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*\Z")
_CONSTANT_MACRO = re.compile(r"\b(U?)INT(8|16|32|64|MAX)_C\s*\(\s*(\w+)\s*\)")
#: These only silence warnings.
_SILENCER = re.compile(r"\b(?:__extension__\b|__attribute__\s*\(\(\s*(?:__)?fallthrough(?:__)?\s*\)\))")
_ALIGNMENT = re.compile(rf"(?:(?<=aligned)|(?<=aligned__))\((?:{'|'.join(str(1 << n) for n in range(17))})\)")
#: The macro of <complex.h>, but not a variable of that name.
_COMPLEX = re.compile(r"\b(?:((?:float|double)\s+)complex\b|complex(?=\s+(?:float|double|long)\b))")
#: pycparser takes the ``[*`` of ``int a[*n]`` for the start of ``[*]``.
_STARRED_LENGTH = re.compile(r"\[(\*+\w++)(?!\s*(?:[\[(.]|->|\+\+|--))")
_SEPARATOR = re.compile(r"[;,{}]")
_OPERATOR = re.compile(r"[^\w\s)\]]")
TOO_DEEP = f"the C is over the nesting limit of {MAX_DEPTH} levels"
_PLACE = re.compile(r"(?::(\d+))?(?::\d+)?: (.*)", re.DOTALL)


def parse_declarations(text: str, typedefs: Iterable[str] = ()) -> list[c_ast.Node]:
    """File-scope C. ``typedefs`` are type names that are declared elsewhere."""
    return parse_c(_COMMENT.sub(lambda match: blank(match[0]) if match[1] else match[0], text), typedefs)


def parse_statements(text: str, typedefs: Iterable[str] = ()) -> list[c_ast.Node]:
    return list(parse_declarations(f"void _(void) {{{text}\n}}", typedefs)[0].body.block_items or ())


def parse_expression(text: str, typedefs: Iterable[str] = ()) -> c_ast.Node:
    statements = parse_statements(f"return ({text}\n);", typedefs)
    if len(statements) != 1:
        raise InputError("expected one expression")
    return statements[0].expr


def parse_c(text: str, typedefs: Iterable[str] = (), file: str = "", line: int = 1) -> list[c_ast.Node]:
    """The declarations of ``text``, which has no comments and starts at ``line`` of ``file``."""
    allow_deep_trees()
    check_nesting(text, file, line)
    _check_operators(text, file, line)
    text = "\n" * (line - 1) + text
    if "#" in text:
        text = _DIRECTIVE.sub(lambda match: _directive(match, file), text)
    attributes: list[tuple[str, str, int]] = []
    if "__extension__" in text or "fallthrough" in text:
        text = _SILENCER.sub(lambda match: blank(match[0]), text)
    if "__attribute__" in text:
        text, attributes = _take_attributes(text, file)
    if "_C" in text:
        text = _CONSTANT_MACRO.sub(_constant_macro, text)
    if "ATOMIC_VAR_INIT" in text:
        text = re.sub(r"\bATOMIC_VAR_INIT\b", "", text)
    if "thread" in text:
        text = re.sub(r"\b(?:__thread|thread_local)\b(?=\s+\w)", "_Thread_local", text)
    if "complex" in text:
        text = _COMPLEX.sub(r"\1_Complex", text)
    if "alignas" in text:
        text = re.sub(r"\balignas(?=\s*\()", "_Alignas", text)
    if "[*" in text:
        text = _STARRED_LENGTH.sub(r"[(\1)", text)
    if "atomic<" in text:
        text = re.sub(r"\batomic<([\w ]+)>", r"_Atomic(\1)", text)
    names = _TYPEDEFS.union(typedefs) if typedefs else _TYPEDEFS
    nodes = parse_usual(text, names, file) or parse_in_full(text, names, file, line)
    functions: dict[str, list[c_ast.Decl]] = {}
    for node in nodes if attributes else ():
        decl = getattr(node, "decl", node)
        if isinstance(decl, c_ast.Decl) and isinstance(decl.type, c_ast.FuncDecl):
            functions.setdefault(decl.name, []).append(decl)
    for name, attribute, at_line in attributes:
        _attach(functions.get(name, []), attribute, file, at_line)
    return nodes


def _check_operators(text: str, file: str, line: int) -> None:
    """pycparser takes seconds over a very long expression, and quadratic time over a declarator."""
    for piece in _SEPARATOR.split(text) if len(text) > MAX_OPERATORS else ():
        if len(piece) > MAX_OPERATORS and len(_OPERATOR.findall(piece)) > MAX_OPERATORS:
            line += text.count("\n", 0, text.index(piece.strip()))
            raise InputError(f"{TOO_DEEP}, or of {MAX_OPERATORS} operators in one expression", file, line)


def _line(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _directive(match: re.Match[str], file: str) -> str:
    if match[1] == "include" and re.fullmatch(r"\s*<[\w./]+>\s*", match[2]):
        return ""
    what = "#include of a file of your own" if match[1] == "include" else f"#{match[1]}"
    raise InputError(f"{what} is not supported: tests are not preprocessed", file, _line(match))


def _constant_macro(match: re.Match[str]) -> str:
    suffix = "" if match[2] in ("8", "16") else match[1] + ("" if match[2] == "32" else "LL")
    return match[3] + suffix + "\n" * match[0].count("\n")


def _take_attributes(text: str, file: str) -> tuple[str, list[tuple[str, str, int]]]:
    """The text without attributes, and for each the name of its function, its text and its line."""
    bare = _ATTRIBUTE.sub(lambda match: blank(match[0]), text)
    found = []
    for match in _ATTRIBUTE.finditer(text):
        content = "".join(match[1].split())
        for word in _ALIGNMENT.sub("", content).split(","):
            if word.strip("_") not in ATTRIBUTES:
                raise InputError(f"the attribute '{word}' is not supported", file, _line(match))
        owner = _NAME_AFTER.match(bare, match.end(), match.end() + _REACH) or _NAME_BEFORE.search(
            bare, max(0, match.start() - _REACH), match.start()
        )
        spelling = f"__attribute__(({content.replace(',', ', ')}))"
        found.append((owner[1] if owner else "", spelling, _line(match)))
    return bare, found


def _attach(owners: list[c_ast.Decl], attribute: str, file: str, line: int) -> None:
    if not owners:
        raise InputError("attributes are supported only on functions", file, line)
    owner = owners[bisect_left(owners, line, hi=len(owners) - 1, key=lambda decl: decl.coord.line)]
    if attribute in owner.funcspec:
        return
    keywords = [word for word in owner.funcspec if "(" not in word]
    owner.funcspec = [*keywords, *(word for word in owner.funcspec if "(" in word), attribute]


def parse_in_full(text: str, typedefs: Iterable[str], file: str, line: int) -> list[c_ast.Node]:
    """With pycparser's own parser."""
    words = set(_WORD.findall(text))
    if not words.isdisjoint(REFUSED) or "[[" in text:
        code = _COMMENT.sub(lambda match: blank(match[0]), text)
        if refused := re.search(rf"\b(?:{'|'.join(REFUSED)})\b|\[\[", code):
            raise InputError(f"{refused[0]} is not supported", file, _line(refused))
    if names := words.intersection(typedefs):
        text = f"typedef int {','.join(names)};{text}"
    parser = CParser(lexer=WordLexer)
    try:
        return list(parser.parse(text, file).ext[len(names) :])
    except RecursionError:
        raise InputError(TOO_DEEP, file, parser.clex.line_reached or line) from None
    # pycparser meets some malformed declarations with a failed assertion or a missing attribute.
    except (ParseError, AssertionError, AttributeError, IndexError, TypeError, ValueError):
        raise _diagnose(text, file, line) from None
    finally:
        del parser.clex  # the two refer to each other, and would keep every token for the collector


def _diagnose(text: str, file: str, line: int) -> InputError:
    """Parse again, watching the tokens: some of pycparser's messages carry no line."""
    seen: list[Any] = []

    class Watching(CLexer):  # type: ignore[misc]
        def token(self) -> Any:
            if token := super().token():
                seen.append(token)
            return token

    message = ""
    try:
        CParser(lexer=Watching).parse(text)
    except ParseError as error:
        message = str(error)
    except (AssertionError, AttributeError, IndexError, TypeError, ValueError):
        pass
    place = _PLACE.fullmatch(message)
    cause = place[2] if place else "invalid declaration"
    line = int(place[1]) if place and place[1] else seen[-1].lineno if seen else line
    if cause.startswith("before: "):
        word = cause.removeprefix("before: ")
        at = max(
            (k for k, token in enumerate(seen) if (token.value, token.lineno) == (word, line)), default=0
        )
        before = seen[at - 1] if at else None
        if before and before.lineno < line and before.value not in ";{}":
            return InputError(f"C syntax error: expected ';' after '{before.value}'", file, before.lineno)
        if before and before.type == "ID" and seen[at].type in ("ID", "TIMES"):
            return InputError(f"unknown type name '{before.value}'", file, line)
        cause = f"unexpected '{word[:40]}'"
    return InputError(f"C syntax error: {cause[:1].lower()}{cause[1:200]}", file, line)


def tag_shared_types(prelude: Iterable[c_ast.Node]) -> None:
    """Define each struct, union and enum once, under a name.

    pycparser gives each declarator of ``struct {...} a, *b;`` the whole definition.
    """
    uses: dict[c_ast.Node, list[c_ast.TypeDecl]] = {}
    named_by_typedef, tags = set(), set()
    for top in prelude:
        if isinstance(top, c_ast.Typedef) and isinstance(top.type, c_ast.TypeDecl):
            named_by_typedef.add(top.type.type)
        for node in walk(getattr(top, "decl", top)):
            if isinstance(node, c_ast.Struct | c_ast.Union | c_ast.Enum):
                tags.add(node.name)
            elif isinstance(node, c_ast.TypeDecl) and any(
                getattr(node.type, body, None) for body in ("decls", "values")
            ):
                if node in uses.setdefault(node.type, []):
                    continue
                uses[node.type].append(node)
                if len(uses[node.type]) > 1:
                    node.type = type(node.type)(node.type.name, None, coord=node.type.coord)
    for number, (base, owners) in enumerate(uses.items()):
        if not base.name and (len(owners) > 1 or base not in named_by_typedef):
            name = f"unnamed{number}"
            while name in tags:
                name += "_"
            for owner in owners:
                owner.type.name = name
