"""Edits of C and C++ that change a name's declaration together with all its uses."""

import re
from collections.abc import Iterator

from transforms.shrink.text.brackets import Span, without
from transforms.shrink.text.c.outline import Form, Item, Outline
from transforms.shrink.text.c.tokens import ANNOTATIONS, KEYWORDS, QUALIFIERS, TAGS, is_name
from transforms.shrink.text.search import Edit, Splice, short_names

_BUILT_IN = re.compile(r"main|std|_[A-Z]\w+\d+x?|__(builtin|atomic|sync|c11|is|has)_\w+|__\w+__")


def delete_decoration(code: Outline) -> Iterator[Edit]:
    """All uses of an attribute or a qualifier at once."""
    for word in sorted(ANNOTATIONS - {"throw", "requires"} | QUALIFIERS - {"typename"}):
        takes_brackets = word in ANNOTATIONS
        yield [
            Splice(at, code.after(at + 1) if takes_brackets and code.word(at + 1) == "(" else at + 1)
            for at in code.places.get(word, ())
        ]
    yield [
        Splice(start, end + 1)
        for start, end in code.pairs.items()
        if code.words[start] == code.words[start + 1] == "["
    ]
    access = [at for word in ("public", "private", "protected") for at in code.places.get(word, ())]
    classes = [at for at in code.places.get("class", ()) if code.word(at - 1) not in ("<", ",", "enum")]
    yield [
        *(Splice(at, at + 1 + (code.word(at + 1) == ":")) for at in access),
        *(Splice(at, at + 1, "struct") for at in classes),
    ]
    parameters = (at for at in code.places.get("typename", ()) if code.word(at + 2) in (",", ">", "=", "..."))
    yield [Splice(at, at + 1, "class") for at in parameters]


def dissolve_namespaces(code: Outline) -> Iterator[Edit]:
    edits: dict[str, list[Splice]] = {}
    for item in code.items:
        if item.form is Form.NAMESPACE:
            name = next(filter(is_name, code.head(item)), "")
            edits.setdefault(name, []).extend(
                [Splice(item.start, item.body + 1), Splice(item.end - 1, item.end)]
            )
    for name, shells in reversed(edits.items()):
        places = code.places.get(name, ())
        yield [
            *shells,
            *(Splice(at - 2, at + 2) for at in places if code.text(at - 2, at) == "using namespace"),
            *(Splice(at, at + 2) for at in places if code.word(at + 1) == "::"),
        ]


def replace_names(code: Outline) -> Iterator[Edit]:
    """A declaration goes, and each use becomes its definition, a constant, ``int`` or a name of its like."""
    earlier: dict[str, str] = {}
    edits: list[Edit] = []
    for name, items in code.declarations.items():
        if not is_name(name) or name == "main":
            continue
        item = items[-1]
        gone = [Splice(each.start, each.end) for each in items if len(each.names) == 1]
        uses = [at for at in code.places[name] if not any(each.start <= at < each.end for each in gone)]
        if not gone or not uses:
            continue
        is_type = item.form is Form.CLASS or not {"typedef", "using"}.isdisjoint(code.head(item))
        alike = code.text(item.start, item.names[0])
        if other := earlier.get(alike):
            edits.append([*gone, *(Splice(at, at + 1, other) for at in uses)])
        earlier[alike] = name
        for text in filter(None, [_definition(code, item), "int" if is_type else "0"]):
            edits.append([*gone, *(Splice(*_use(code, at, text == "0"), text) for at in uses)])
        if not is_type:
            edits.append(
                [*gone, *(Splice(each.start, each.end) for at in uses if (each := code.innermost.get(at)))]
            )
    return reversed(edits)


def _definition(code: Outline, item: Item) -> str:
    """What a typedef, an alias, a variable or a function of one expression stands for."""
    name, first = item.names[0], code.words[item.start]
    if first == "typedef" and name == item.end - 2:
        return code.text(item.start + 1, name)
    if code.word(name + 1) == "=":
        return code.text(name + 2, item.end - 1)
    if item.form is Form.FUNCTION:
        is_expression = code.word(item.body + 1) == "return"
        return (
            code.text(item.body + 1 + is_expression, item.end - 2) if code.word(item.end - 2) == ";" else ""
        )
    return ""


def _use(code: Outline, at: int, with_subscripts: bool) -> Span:
    """A name with its tag, what qualifies it, and its arguments."""
    start, end = at, at + 1
    while code.word(start - 1) == "::" or (with_subscripts and code.word(start - 1) in (".", "->")):
        start = max(0, code.openers[start - 2] - 1 if start - 2 in code.openers else start - 2)
    start -= code.word(start - 1) in (*TAGS, "typename")
    is_function = any(code.word(each.names[0] + 1) == "(" for each in code.declarations[code.words[at]])
    following = ("<", *(["("] if is_function else []), *(["["] if with_subscripts else []))
    while end in code.pairs and code.words[end] in following:
        end = code.after(end)
    return start, end


def delete_parameters(code: Outline) -> Iterator[Edit]:
    """Of a function or a template, with its argument in every use."""
    for name, items in reversed(code.declarations.items()):
        if not is_name(name):
            continue
        calls = [at + 1 for at in code.places[name] if at + 1 in code.pairs]
        own = [at + 1 for item in items for at in item.names if code.word(at + 1) == "("]
        yield from _without_parameters(code, items, own, [at for at in calls if code.words[at] == "("], "0")
        heads = [item.start + 1 for item in items if code.words[item.start] == "template"]
        yield from _without_parameters(
            code, items, heads, [at for at in calls if code.words[at] == "<"], "int"
        )


def _without_parameters(
    code: Outline, items: list[Item], own: list[int], lists: list[int], plain: str
) -> Iterator[Edit]:
    own = [at for at in own if at in code.pairs]
    given = [code.elements(at) for at in lists if at not in own]
    for index in reversed(range(len(code.elements(own[0])) if own else 0)):
        deletions, uses = [], []
        for at in dict.fromkeys([*own, *lists]):
            if index >= len(parts := code.elements(at)):
                continue
            if len(parts) == 1 and code.words[at] == "<":
                deletions.append(Splice(at - (at in own), code.after(at)))
            else:
                deletions.append(without(parts, index))
            names = [code.words[each] for each in code.outer(*parts[index]) if is_name(code.words[each])]
            if at in own and names:
                end = next(item.end for item in items if item.start <= at < item.end)
                uses += [each for each in code.places[names[-1]] if parts[index][1] <= each < end]
        arguments = [code.text(*parts[index]) for parts in given if index < len(parts)]
        for text in dict.fromkeys([plain, *arguments[-1:]] if uses else [plain]):
            yield [*deletions, *(Splice(at, at + 1, text) for at in uses)]


def shorten_names(code: Outline) -> Iterator[Edit]:
    """Those of attributes, of built-ins and in directives have a meaning of their own."""
    fixed = {word for each in code.words if each[0] == "#" for word in re.findall(r"\w+", each)}
    for at in (at for word in ANNOTATIONS for at in code.places.get(word, ())):
        if code.words[at].startswith("__attribute"):
            fixed.update(code.words[at : code.after(at + 1)])
    fresh = (name for name in short_names() if name not in code.places and name not in KEYWORDS)
    short = next(fresh)
    for name, places in code.places.items():
        if len(name) > len(short) and is_name(name) and name not in fixed and not _BUILT_IN.fullmatch(name):
            yield [Splice(at, at + 1, short) for at in places]
            short = next(fresh)
