"""Build pycparser's trees for the C that most tests keep to, several times sooner than its own parser does.

It reports no error: whatever it does not know, valid or not, is left to that parser.
"""

from collections.abc import Callable, Set
from typing import NamedTuple

from pycparser import c_ast
from pycparser.ast_transforms import fix_switch_cases
from pycparser.c_parser import Coord, ParseError

from litmus.syntax.c_lexer import REFUSED, tokens_of
from litmus.tree import clone

_QUALIFIERS = frozenset({"const", "volatile", "restrict", "_Atomic"})
_STORAGE = frozenset({"static", "extern", "_Thread_local"})
_RECORDS = {"struct": c_ast.Struct, "union": c_ast.Union}
_BASIC = frozenset(
    {"void", "_Bool", "char", "short", "int", "long", "__int128", "signed", "unsigned"}
    | {"float", "double", "_Complex"}
)
_SPECIFIERS = frozenset({*_QUALIFIERS, *_STORAGE, *_RECORDS, *_BASIC, "inline", "_Alignas"})
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, each in enumerate(_LEVELS, 1) for operator in each.split()}
_ASSIGNMENTS = frozenset({"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="})
_PREFIXES = frozenset("&*+-~!")
_POSTFIXES = frozenset({"(", "[", ".", "->", "++", "--"})
_KEYWORDS = frozenset(
    {"if", "while", "do", "for", "switch", "case", "default", "return", "break", "continue", "goto"}
)
_INTEGERS = frozenset({"INT_CONST_DEC", "INT_CONST_OCT", "INT_CONST_HEX"})


class _Unusual(Exception):
    pass


class _Specifiers(NamedTuple):
    """As in a ``Decl``. The ``base`` of ``_Atomic(T)`` is a ``Typename``."""

    quals: list[str]
    align: list[c_ast.Node]
    storage: list[str]
    funcspec: list[str]
    base: c_ast.Node


def parse_usual(text: str, typedefs: Set[str], file: str) -> list[c_ast.Node] | None:
    """The declarations of ``text``, or None."""
    try:
        return _Parser(text, typedefs, file).declarations()
    except (_Unusual, ParseError, IndexError, RecursionError):
        return None


def _constant_type(kind: str, text: str) -> str:
    suffix = text[-3:].lower()
    if kind in _INTEGERS and "w" not in suffix:
        return "unsigned " * suffix.count("u") + "long " * suffix.count("l") + "int"
    if kind == "FLOAT_CONST" and "d" not in suffix:
        return {"f": "float", "l": "long double"}.get(suffix[-1], "double")
    if kind == "STRING_LITERAL":
        return "string"
    raise _Unusual


class _Parser:
    """``at`` is the index of the next token. To pass the last one is an ``IndexError``."""

    def __init__(self, text: str, typedefs: Set[str], file: str) -> None:
        self.kinds: list[str] = []
        self.words: list[str] = []
        self.coords: list[Coord] = []
        for number, line in enumerate(text.split("\n"), 1):
            if line:
                kinds, words = tokens_of(line)
                self.kinds += kinds
                self.words += words
                self.coords += [Coord(file, number, 0)] * len(words)
        if not REFUSED.isdisjoint(self.words):
            raise _Unusual
        self.typedefs, self.specifiers, self.at = typedefs, _SPECIFIERS | typedefs, 0

    def take(self, word: str) -> bool:
        if self.words[self.at] != word:
            return False
        self.at += 1
        return True

    def expect(self, word: str) -> None:
        if self.words[self.at] != word:
            raise _Unusual
        self.at += 1

    def name(self) -> str:
        """One that hid a typedef would change how later code is read."""
        word = self.words[self.at]
        if self.kinds[self.at] != "ID" or word in self.typedefs:
            raise _Unusual
        self.at += 1
        return word

    def listed(self, item: Callable[[], c_ast.Node], end: str) -> list[c_ast.Node]:
        items = [item()]
        while self.words[self.at] == ",":
            self.at += 1
            items.append(item())
        self.expect(end)
        return items

    def declarations(self) -> list[c_ast.Node]:
        found: list[c_ast.Node] = []
        while self.at < len(self.words):
            specifiers = self.specified()
            if type(specifiers.base) in _RECORDS.values() and self.take(";"):
                found.append(c_ast.Decl(None, *specifiers, None, None, specifiers.base.coord))
                continue
            first = self.declarator(specifiers)
            if type(first.type) is c_ast.FuncDecl and self.words[self.at] == "{":
                found.append(c_ast.FuncDef(first, None, self.compound(), first.coord))
            else:
                found += self.initialised(specifiers, first)
        return found

    def specified(self) -> _Specifiers:
        quals, align, storage, funcspec, base = [], [], [], [], None
        while (word := self.words[self.at]) in self.specifiers:
            coord = self.coords[self.at]
            self.at += 1
            if word == "_Atomic" and self.take("("):
                if base is not None:
                    raise _Unusual
                base = self.type_name()
                self.expect(")")
            elif word in _QUALIFIERS:
                quals.append(word)
            elif word in _STORAGE:
                storage.append(word)
            elif word == "inline":
                funcspec.append(word)
            elif word == "_Alignas":
                self.expect("(")
                align.append(c_ast.Alignas(self.conditional(), coord))
                self.expect(")")
            elif base is None and word in _RECORDS:
                base = self.record(_RECORDS[word])
            elif base is None:
                base = c_ast.IdentifierType([word], coord)
            elif word in _BASIC and type(base) is c_ast.IdentifierType:
                base.names.append(word)
            else:
                raise _Unusual
        if base is None:
            raise _Unusual
        return _Specifiers(quals, align, storage, funcspec, base)

    def unstored(self) -> _Specifiers:
        specifiers = self.specified()
        if specifiers.storage or specifiers.funcspec:
            raise _Unusual
        return specifiers

    def record(self, kind: type[c_ast.Node]) -> c_ast.Node:
        coord, tag = self.coords[self.at], self.name()
        if not self.take("{"):
            return kind(tag, None, coord)
        members: list[c_ast.Node] = []
        while not (members and self.take("}")):
            members.append(member := self.declarator(self.unstored()))
            member.bitsize = self.conditional() if self.take(":") else None
            self.expect(";")
        return kind(tag, members, coord)

    def started(self, quals: list[str], base: c_ast.Node) -> tuple[c_ast.Node, c_ast.TypeDecl]:
        """The type that specifiers give, and the part of it that takes the declared name."""
        if type(base) is not c_ast.Typename:
            named = c_ast.TypeDecl(None, quals[:], None, base)
            return named, named
        ctype = named = clone(base.type)
        ctype.quals = quals + ctype.quals
        if "_Atomic" not in ctype.quals:
            ctype.quals.append("_Atomic")
        while type(named) is c_ast.PtrDecl:
            named = named.type
        return ctype, named

    def pointers(self, inner: c_ast.Node) -> c_ast.Node:
        words = self.words
        while words[self.at] == "*":
            inner = c_ast.PtrDecl([], inner, self.coords[self.at])
            self.at += 1
            while words[self.at] in _QUALIFIERS:
                inner.quals.append(words[self.at])
                self.at += 1
        return inner

    def declarator(self, specifiers: _Specifiers) -> c_ast.Decl:
        quals, align, storage, funcspec, base = specifiers
        start, named = self.started(quals, base)
        ctype = self.pointers(start)
        coord = self.coords[self.at]
        start.coord = start.coord or coord
        named.declname = self.name()
        if self.words[self.at] == "(":
            ctype = c_ast.FuncDecl(self.parameters(), ctype, coord)
        elif self.words[self.at] == "[":
            lengths = []
            while self.take("["):
                if self.words[self.at] == "*":  # pycparser takes it for the start of [*]
                    raise _Unusual
                lengths.append(self.assignment())
                self.expect("]")
            for length in reversed(lengths):
                ctype = c_ast.ArrayDecl(ctype, length, [], coord)
        coord = coord if ctype is start else ctype.coord
        return c_ast.Decl(named.declname, named.quals[:], align, storage, funcspec, ctype, None, None, coord)

    def parameters(self) -> c_ast.ParamList | None:
        self.expect("(")
        if self.take(")"):
            return None
        unnamed = self.words[self.at] == "void" and self.words[self.at + 1] == ")"
        found = self.listed(self.type_name if unnamed else self.parameter, ")")
        return c_ast.ParamList(found, found[0].coord)

    def parameter(self) -> c_ast.Decl:
        return self.declarator(self.specified())

    def type_name(self) -> c_ast.Typename:
        quals, align, _, _, base = self.unstored()
        if align:
            raise _Unusual
        start, named = self.started(quals, base)
        ctype = self.pointers(start)
        return c_ast.Typename(
            None, named.quals[:], None, ctype, base.coord if ctype is start else ctype.coord
        )

    def initialised(self, specifiers: _Specifiers, first: c_ast.Decl) -> list[c_ast.Node]:
        """The rest of a declaration."""
        found = [first]
        while True:
            if self.take("="):
                found[-1].init = self.initialiser()
            if self.take(";"):
                return found
            self.expect(",")
            if type(base := specifiers.base) is c_ast.IdentifierType:
                specifiers = specifiers._replace(base=c_ast.IdentifierType(base.names[:], base.coord))
            found.append(self.declarator(specifiers))

    def initialiser(self) -> c_ast.Node:
        if not self.take("{"):
            return self.assignment()
        items = self.listed(self.initialiser, "}")
        return c_ast.InitList(items, items[0].coord)

    def declaration(self) -> list[c_ast.Node]:
        specifiers = self.specified()
        return self.initialised(specifiers, self.declarator(specifiers))

    def compound(self) -> c_ast.Compound:
        coord, items = self.coords[self.at], []
        self.at += 1
        while (word := self.words[self.at]) != "}":
            if word in self.specifiers:
                items += self.declaration()
            else:
                items.append(self.statement())
        self.at += 1
        return c_ast.Compound(items or None, coord)

    def statement(self) -> c_ast.Node:
        word, coord = self.words[self.at], self.coords[self.at]
        if word == "{":
            return self.compound()
        if self.words[self.at + 1] == ":" and word != "default":
            label = self.name()
            self.at += 1
            return c_ast.Label(label, self.statement(), coord)
        if word not in _KEYWORDS:
            return self.until(";") or c_ast.EmptyStatement(coord)
        self.at += 1
        if word == "if":
            condition, body = self.condition(), self.statement()
            return c_ast.If(condition, body, self.statement() if self.take("else") else None, coord)
        if word == "while":
            return c_ast.While(self.condition(), self.statement(), coord)
        if word == "for":
            self.expect("(")
            declares = self.words[self.at] in self.specifiers
            start = c_ast.DeclList(self.declaration(), coord) if declares else self.until(";")
            return c_ast.For(start, self.until(";"), self.until(")"), self.statement(), coord)
        if word == "switch":
            return fix_switch_cases(c_ast.Switch(self.condition(), self.statement(), coord))
        if word in ("case", "default"):
            value = self.conditional() if word == "case" else None
            self.expect(":")
            governed = [self.statement()]
            return c_ast.Case(value, governed, coord) if value else c_ast.Default(governed, coord)
        if word == "return":
            return c_ast.Return(self.until(";"), coord)
        if word == "do":
            body = self.statement()
            self.expect("while")
            found = c_ast.DoWhile(self.condition(), body, coord)
        elif word == "goto":
            found = c_ast.Goto(self.name(), coord)
        else:
            found = c_ast.Break(coord) if word == "break" else c_ast.Continue(coord)
        self.expect(";")
        return found

    def condition(self) -> c_ast.Node:
        self.expect("(")
        return self.expression(")")

    def until(self, end: str) -> c_ast.Node | None:
        return None if self.take(end) else self.expression(end)

    def expression(self, end: str) -> c_ast.Node:
        parts = self.listed(self.assignment, end)
        return parts[0] if len(parts) == 1 else c_ast.ExprList(parts, parts[0].coord)

    def assignment(self) -> c_ast.Node:
        left = self.conditional()
        if (word := self.words[self.at]) not in _ASSIGNMENTS:
            return left
        self.at += 1
        return c_ast.Assignment(word, left, self.assignment(), left.coord)

    def conditional(self) -> c_ast.Node:
        first = self.operand()
        if self.words[self.at] in _PRECEDENCE:
            first = self.binary(first, 0)
        if self.words[self.at] != "?":
            return first
        self.at += 1
        return c_ast.TernaryOp(first, self.expression(":"), self.conditional(), first.coord)

    def binary(self, left: c_ast.Node, above: int) -> c_ast.Node:
        while (level := _PRECEDENCE.get(word := self.words[self.at], 0)) > above:
            self.at += 1
            left = c_ast.BinaryOp(word, left, self.binary(self.operand(), level), left.coord)
        return left

    def operand(self) -> c_ast.Node:
        at = self.at
        kind, word, coord = self.kinds[at], self.words[at], self.coords[at]
        self.at = at + 1
        if kind == "ID" and word not in self.typedefs:
            found = c_ast.ID(word, coord)
        elif word in _PREFIXES or (word in ("++", "--") and self.words[self.at] != "("):
            operand = self.operand()
            return c_ast.UnaryOp(word, operand, operand.coord)
        elif word == "sizeof":
            if self.words[self.at] != "(" or self.words[self.at + 1] not in self.specifiers:
                return c_ast.UnaryOp(word, self.operand(), coord)
            self.at += 1
            measured = self.type_name()
            self.expect(")")
            return c_ast.UnaryOp(word, measured, coord)
        elif word != "(":
            found = c_ast.Constant("int" if word.isdigit() else _constant_type(kind, word), word, coord)
        elif self.words[self.at] in self.specifiers:
            target = self.type_name()
            self.expect(")")
            if self.words[self.at] != "{":
                return c_ast.Cast(target, self.operand(), coord)
            found = c_ast.CompoundLiteral(target, self.initialiser(), [], coord)
        else:
            found = self.expression(")")
        return self.postfixed(found) if self.words[self.at] in _POSTFIXES else found

    def postfixed(self, node: c_ast.Node) -> c_ast.Node:
        while (word := self.words[self.at]) in _POSTFIXES:
            self.at += 1
            if word == "(":
                given = None if self.take(")") else self.listed(self.assignment, ")")
                node = c_ast.FuncCall(node, given and c_ast.ExprList(given, given[0].coord), node.coord)
            elif word == "[":
                node = c_ast.ArrayRef(node, self.expression("]"), node.coord)
            elif word in (".", "->"):
                coord = self.coords[self.at]
                node = c_ast.StructRef(node, word, c_ast.ID(self.name(), coord), node.coord)
            else:
                node = c_ast.UnaryOp(f"p{word}", node, node.coord)
        return node
