"""Find the functions that a file of C or C++ defines, with no preprocessor and no parser."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_LITERAL = r""""(?:\\.|[^"\\\n])*"|'(?:\\[^\n][^'\n]*|[^'\\\n])'"""
_COMMENT = re.compile(rf"({_LITERAL})|/\*.*?\*/|//[^\n]*", re.DOTALL)
_NOT_CODE = re.compile(rf"{_LITERAL}|^[ \t]*#(?:\\\n|[^\n])*", re.DOTALL | re.MULTILINE)
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)(?<!operator )<[^<>;{}]*>")
_PARENTHESES = re.compile(r"\([^()]*\)")
_CALLED = re.compile(r"((?:\w+\s*::\s*)*(?:operator\b\s*(?:@(?=\s*@)|[^@]+?)|~?\w+))\s*@")
_INITIALISERS = re.compile(r"(?<=@)[\s\w]*:(?!:)")
_SCOPE = re.compile(r"\b(?:class|struct|union|namespace)\b(?:\s*GTY\s*@)?([\s\w]*)(?::[^=]*)?$|\bextern\s*$")
_NOT_NAMES = ("__attribute__", "noexcept", "throw", "decltype", "alignas", "requires")


class Definition(NamedTuple):
    name: str  # with its classes and namespaces
    start: int  # of its first word, in the text
    end: int  # past its closing brace


def without_comments(text: str) -> str:
    """All else keeps its place."""
    return _COMMENT.sub(lambda found: found[1] or _blank(found), text)


def definitions(text: str) -> Iterator[Definition]:
    """Local classes and lambdas are part of their function."""
    code = _NOT_CODE.sub(_blank, without_comments(text))
    scopes, start, body_end = list[str](), 0, 0
    for mark in re.finditer(r"[{};]", code):
        if mark.start() < body_end:
            continue
        head, start = code[start : mark.start()], mark.end()
        if mark[0] == "}":
            del scopes[-1:]
        elif mark[0] == "{":
            outline = _outline(head)
            if scope := _SCOPE.search(outline):
                scopes.append("".join([word for word in (scope[1] or "").split() if word != "final"][-1:]))
                continue
            start = body_end = _end_of_block(code, mark.start())
            if name := _function_name(outline):
                first = mark.start() - len(head.lstrip())
                yield Definition("::".join(filter(None, [*scopes, name])), first, body_end)


def same_function(one: str, other: str) -> bool:
    """Either name may lack its outer scopes, or have template arguments."""
    first, second = ("::" + _removed(_TEMPLATE_ARGUMENTS, name, "").replace(" ", "") for name in (one, other))
    return first.endswith(second) or second.endswith(first)


def _blank(found: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", found[0])


def _removed(pattern: re.Pattern[str], text: str, mark: str) -> str:
    """Also where the matches nest."""
    while (shorter := pattern.sub(mark, text)) != text:
        text = shorter
    return text


def _outline(head: str) -> str:
    """With no template arguments, and an @ for each pair of parentheses."""
    head = re.sub(r"\b(public|protected|private)\s*:(?!:)", "", head)
    return _removed(_TEMPLATE_ARGUMENTS, _removed(_PARENTHESES, head, "@"), "")


def _function_name(outline: str) -> str:
    """The last name with parameters, since macros and attributes may come before it."""
    declarator = _INITIALISERS.split(outline)[0]
    names = [name for name in _CALLED.findall(declarator) if name not in _NOT_NAMES]
    if not names or ("=" in declarator and "operator" not in names[-1]):
        return ""
    name = next((name for name in reversed(names) if not name.isupper()), names[-1])
    return re.sub(r"\s*([^\w\s])\s*", r"\1", name).replace("@", "()")


def _end_of_block(code: str, opening: int) -> int:
    """The branches of an ``#if`` may each open a brace, so a lone one in the first column closes all."""
    depth = 0
    for brace in re.compile(r"(^\}[ \t]*$)|[{}]", re.MULTILINE).finditer(code, opening):
        depth += 1 if brace[0] == "{" else -1
        if not depth or brace[1]:
            return brace.start() + 1
    return len(code)
