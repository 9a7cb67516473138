"""Keep only the declarations that some others need. Most of a preprocessed file is headers that none does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from transforms.shrink.text.c.outline import Form, Item, Outline
from transforms.shrink.text.c.tokens import TAGS, words
from transforms.shrink.text.search import Search, Splice

_UNEMITTED = words("static extern inline __inline __inline__ constexpr template typedef using friend")
_STANDS_ALONE = words("typedef using static template friend")
#: For a name that the language itself refers to, the keyword with which it does.
_IMPLIED = {"begin": "for", "end": "for", "type_info": "typeid", "initializer_list": "{"}
_ASSERTIONS = words("static_assert _Static_assert")
_OF_HEADERS = re.compile(r"#pragma (GCC|clang) (visibility|diagnostic|system_header)")
#: Each declaration that is needed for no visible reason takes a binary search, which must pay for itself.
_MOST_SEARCHES, _WORTH_A_SEARCH = 6, 60
_FIRST_TRIES = (1, 2, 4)
_HEAD_WORDS = 12


class Dependencies:
    """A declaration is needed once its parent is, and all the names of one of its conditions are used."""

    def __init__(self, code: Outline) -> None:
        self._code = code
        self.items = [item for item in code.items if not item.is_local]
        self._children: dict[Item | None, list[Item]] = {}
        for item in self.items:
            self._children.setdefault(item.parent, []).append(item)
        self._uses = {item: self._own_words(item) for item in self.items}
        self._conditions = self._all_conditions()
        self._waiting: dict[str, list[Item]] = {}
        for item, conditions in self._conditions.items():
            for name in set[str]().union(*conditions):
                self._waiting.setdefault(name, []).append(item)

    def needed(self, roots: Iterable[Item]) -> tuple[set[Item], list[Item]]:
        """With those of the ``roots`` that no earlier one needs."""
        kept, used, independent = set[Item](), set[str](), []

        def is_due(item: Item) -> bool:
            if item.parent and item.parent.form is not Form.NAMESPACE and item.parent not in kept:
                return False
            return item not in kept and any(names <= used for names in self._conditions[item])

        def keep(waiting: list[Item]) -> None:
            while waiting:
                if (item := waiting.pop()) not in kept:
                    kept.add(item)
                    fresh = self._uses[item] - used
                    used.update(fresh)
                    woken = [each for name in fresh for each in self._waiting.get(name, ())]
                    waiting += filter(is_due, [*woken, *self._children.get(item, ())])
                    waiting += [item.parent] if item.parent else []

        keep(list(filter(is_due, self.items)))
        for root in roots:
            if root not in kept:
                independent.append(root)
                keep([root])
        return kept, independent

    def text(self, kept: set[Item]) -> str:
        tokens, at = list[str](), 0
        for item in self.items:
            if item not in kept and item.start >= at:
                tokens += self._code.words[at : item.start]
                at = item.end
        return self._code.render([*tokens, *self._code.words[at:]])

    def likely_roots(self) -> list[Item]:
        """What is emitted, and what comes after the system's headers; the last first."""
        outermost = reversed(self._children.get(None, []))
        own = set(takewhile(lambda item: not self._is_of_the_system(item), outermost))
        for item in self.items:
            if item.parent in own and item.parent.form is Form.NAMESPACE:
                own.add(item)
        return [item for item in reversed(self.items) if item in own or self._is_emitted(item)]

    def _is_of_the_system(self, item: Item) -> bool:
        head = self._code.head(item)
        names = head[:3] if item.form is Form.NAMESPACE else [self._code.words[at] for at in item.names]
        return "extern" in head[:1] or any(name == "std" or name.startswith("__") for name in names)

    def _is_emitted(self, item: Item) -> bool:
        head = self._code.head(item)
        is_definition = item.form is Form.FUNCTION or (item.form is Form.PLAIN and "=" in head)
        return is_definition and not item.depth and _UNEMITTED.isdisjoint(head)

    def _own_words(self, item: Item) -> set[str]:
        code = self._code
        if item not in self._children:
            return set(code.words[item.start : item.end])
        return {*code.words[item.start : item.body], *code.words[code.after(item.body) : item.end]}

    def _all_conditions(self) -> dict[Item, list[set[str]]]:
        """An overload, a specialisation or an operator is also of no use without the classes it is for."""
        code = self._code
        classes = {
            code.words[item.names[0]]
            for item in self.items
            if item.names and not item.depth and code.word(item.names[0] - 1) in TAGS
        }
        taken = {item: classes & self._signature(item) for item in self.items}
        common: dict[str, set[str]] = {}
        for item in self.items:
            for name in (code.words[at] for at in item.names):
                common[name] = common.get(name, taken[item]) & taken[item]
        conditions, namespaces = dict[Item, list[set[str]]](), set[tuple[str, ...]]()
        for item in self.items:
            head = code.head(item)
            if item.form is Form.NAMESPACE:
                # The first of a name says whether it is inline, and a using directive may name an empty one.
                conditions[item] = (
                    [] if tuple(head) in namespaces else [set(head[:3]) - {"inline", "namespace"}]
                )
                namespaces.add(tuple(head))
            elif not _ASSERTIONS.isdisjoint(head) or _OF_HEADERS.match(code.words[item.start]):
                conditions[item] = []
            elif not item.names or (item.depth and self._goes_with_class(item, head)):
                conditions[item] = [set()]
            elif "operator" in head:
                wanted = taken[item] or {"new", "delete"}.intersection(head)
                conditions[item] = [wanted] if wanted else []
            else:
                names = [code.words[at] for at in item.names]
                conditions[item] = [{name} | taken[item] - common[name] for name in names]
                conditions[item] += [
                    {_IMPLIED[name]} for name in names if name in _IMPLIED and (item.depth or name in classes)
                ]
        return conditions

    def _signature(self, item: Item) -> set[str]:
        """The words that qualify its name, and those of its parameters or its template arguments."""
        code = self._code
        if not item.names:
            return set()
        start = end = item.names[0]
        if code.word(start - 1) == "::":
            start = max(at for at in code.outer(item.start, start) if at < start - 1 or at == item.start) - 1
        if code.words[end] == "operator":
            end = next((at - 1 for at in range(end + 2, item.end) if code.words[at] == "("), end)
        while code.word(end + 1) in ("<", "(") and end + 1 in code.pairs:
            end = code.pairs[end + 1]
        return set(code.words[max(start, item.start) : end + 1])

    def _goes_with_class(self, member: Item, head: Sequence[str]) -> bool:
        """Data and virtual functions give the layout, and an operator is used without its name."""
        code, name = self._code, member.names[-1]
        is_data = code.word(name + 1) != "(" and code.word(name - 1) not in TAGS
        return "virtual" in head or "operator" in head or (is_data and _STANDS_ALONE.isdisjoint(head))


class Pruner:
    """Remembers from one round to the next what the failure needs although nothing refers to it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._pinned: set[tuple[str, ...]] = set()

    def prune(self, code: Outline, roots_too: bool = False) -> Iterator[str]:
        graph, search = Dependencies(code), self._search

        def head(item: Item) -> tuple[str, ...]:
            return tuple(code.words[item.start : min(item.body or item.end, item.start + _HEAD_WORDS)])

        roots = [*graph.likely_roots(), *(item for item in graph.items if head(item) in self._pinned)]
        present, roots = graph.items, graph.needed(roots)[1]
        # The fault is most often at the end, and what is tried there is quick to compile.
        for count in _FIRST_TRIES if roots_too else ():
            if count < len(roots) and search.take(graph.text(kept := graph.needed(roots[:count])[0])):
                present, roots = [item for item in present if item in kept], roots[:count]
                yield search.best
        for _ in range(_MOST_SEARCHES):
            kept, roots = graph.needed(roots)
            spare = [item for item in present if item not in kept]
            if not spare or search.take(graph.text(kept)):
                break
            if len(spare) < _WORTH_A_SEARCH:
                return
            # A declaration comes before its uses, so the shortest start that fails ends with a needed one.
            low, high = 0, len(spare)
            while high - low > 1:
                if search.take(graph.text(kept.union(spare[: (middle := (low + high) // 2)]))):
                    high = middle
                    yield search.best
                else:
                    low = middle
            present = spare[:high]
            roots.append(present[-1])
            self._pinned.add(head(present[-1]))
        else:
            return
        if spare:
            yield search.best
        if roots_too:
            named = {f"{at} {head(item)}": item for at, item in enumerate(roots)}
            yield from search.apply(
                list(named),
                ([Splice(at, at + 1)] for at in range(len(roots))),
                lambda left: graph.text(graph.needed(map(named.__getitem__, left))[0]),
                bulk=True,
            )
