"""Split C or C++ into tokens, and lay tokens out again."""

import re
from collections.abc import Collection, Sequence

_TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|^[ \t]*\#(?:"(?:\\.|[^"\\\n])*"|/\*.*?\*/|[^\n])*"""
    r"""|(?:u8|[LuU])?(?:R"(?P<mark>[^\s()\\]*)\(.*?\)(?P=mark)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')\w*"""
    r"|\.?\d(?:[eEpP][+-]|'\w|[\w.])*|[\w$]+|\.\.\.|<=>|<<=?|>>=?|->\*?|\.\*|\+\+|--|&&|\|\||::"
    r"|[-+*/%&|^!=<>]=|\S",
    re.DOTALL | re.MULTILINE,
)
#: The second half of a ``>>``, which may close a template of its own.
SECOND_ANGLE = " >"


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TYPES = words("void char short int long float double signed unsigned bool _Bool __int128 _Complex auto")
TAGS = words("struct class union enum")
STATEMENTS = words("if else for while do switch case default return goto break continue try catch throw")
#: Each is followed by brackets that are no list of parameters.
ANNOTATIONS = words(
    "__attribute__ __attribute __declspec __asm__ __asm asm alignas _Alignas noexcept throw requires"
)
QUALIFIERS = words(
    "const volatile restrict __restrict __restrict__ static extern inline __inline __inline__ register "
    "__extension__ constexpr consteval explicit virtual override final mutable typename signed unsigned"
)
KEYWORDS = (TYPES | TAGS | STATEMENTS | ANNOTATIONS | QUALIFIERS) | words(
    "typedef using namespace template operator friend public private protected this new delete sizeof true "
    "false nullptr decltype typeof __typeof __typeof__ alignof _Alignof __alignof__ typeid static_assert "
    "_Static_assert static_cast const_cast dynamic_cast reinterpret_cast concept co_await co_yield co_return "
    "_Atomic _Generic _Thread_local thread_local __thread __volatile__ wchar_t char8_t char16_t char32_t or"
)
_NO_SPACE_BEFORE = words("; , ) [ ] . ->")
_NO_SPACE_AFTER = words("( [ . -> ! ~ ::")
_PREFIXES = words("* & - + ++ --")


def tokens_of(source: str) -> list[str]:
    """A directive is one token, and a comment is none."""
    tokens = []
    for found in _TOKEN.finditer(source.replace("\\\n", "")):
        if (token := found[0].strip()) == ">>":
            tokens += [">", SECOND_ANGLE]
        elif not token.startswith(("/*", "//")):
            tokens.append(token)
    return tokens


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def ends_operand(token: str) -> bool:
    return token not in KEYWORDS and (token[-1:].isalnum() or token.endswith(("_", ")", "]", '"', "'")))


def laid_out(tokens: Sequence[str], templates: Collection[str]) -> str:
    """A statement a line."""
    lines, line = [], ""
    blocks: list[bool] = []  # for each open bracket, whether it holds statements
    classes: set[int] = set()  # the depths of those that are open
    depth, angles, closed_template = 0, 0, False
    earlier = before = ""
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token[0] == "#":
            lines += [line, token]
            line = ""
            continue
        closes_block = token in ("}", ")") and bool(blocks) and blocks.pop()
        if closes_block:
            lines.append(line)
            line, depth = "", depth - 1
        follows_template, closed_template = closed_template, angles > 0 and token.strip() == ">"
        if token == "<" and before in templates:
            tight, angles = before != "template", angles + 1
        elif token == SECOND_ANGLE or (token == ">" and angles):
            tight, angles = token == SECOND_ANGLE or before[-1:] != ">", max(0, angles - 1)
        elif before == "<" and earlier in templates:
            tight = token != "::"
        elif follows_template and token in ("(", "::"):
            tight = True
        else:
            tight = token == "}" or (before == "{" and bool(line)) or _is_tight(earlier, before, token)
        line += ("" if tight else " ") + token.lstrip() if line else "  " * depth + token.lstrip()
        in_block = not blocks or blocks[-1]
        if token in ("{", "("):
            holds_list = before in ("=", ",", "return") or (before == "{" and not in_block)
            blocks.append(token == "{" and following != "}" and not holds_list)
            if blocks[-1] and not TAGS.isdisjoint((earlier, before)):
                classes.add(depth)
            depth += blocks[-1]
            ends_line = blocks[-1]
        elif closes_block and depth in classes:
            classes.remove(depth)
            ends_line = False
        else:
            ends_line = in_block and (token == ";" or (token == "}" and following not in (";", ",", ")")))
        if ends_line:
            lines.append(line)
            line, angles = "", 0
        earlier, before = before, token
    return "".join(f"{each}\n" for each in (*lines, line) if each)


def _is_tight(earlier: str, before: str, token: str) -> bool:
    if token in _NO_SPACE_BEFORE or before in _NO_SPACE_AFTER:
        return True
    if before in _PREFIXES and not ends_operand(earlier):
        return token.isidentifier() or token[0] in "(0123456789" or token == before == "*"
    if token in ("(", "::", "++", "--"):
        return ends_operand(before) or (token == "(" and before in KEYWORDS and before not in STATEMENTS)
    return False
