"""The conditions under which code runs, as decision diagrams, so that paths that rejoin cancel out."""

from litmus.oracle.values import COMPARISONS, CONSTANT, EQ, ONE, SELECT, ZERO, Node, Values
from litmus.unknown import TooLarge

#: An index into the diagrams of one ``Guards``.
Guard = int
NEVER: Guard = 0
ALWAYS: Guard = 1
_MAX_DIAGRAMS = 200_000


class Guards:
    """A diagram tests its newest condition first: adding one to a long path then costs one node."""

    def __init__(self, values: Values) -> None:
        self.values = values
        self._tests: list[tuple[Node, Guard, Guard]] = [(-1, NEVER, NEVER), (-1, ALWAYS, ALWAYS)]
        self._index: dict[tuple[Node, Guard, Guard], Guard] = {}
        self._chosen: dict[tuple[Guard, Guard, Guard], Guard] = {}
        self._simplified: dict[tuple[Guard, Guard], Guard] = {}
        self._nodes: dict[Guard, Node] = {NEVER: ZERO, ALWAYS: ONE}
        self._truths: dict[Node, Guard] = {ZERO: NEVER, ONE: ALWAYS}

    def _test(self, condition: Node, yes: Guard, no: Guard) -> Guard:
        if yes == no:
            return yes
        key = (condition, yes, no)
        guard = self._index.get(key)
        if guard is None:
            guard = self._index[key] = len(self._tests)
            self._tests.append(key)
            if guard > _MAX_DIAGRAMS:
                raise TooLarge("the branches of the test are too many to follow")
        return guard

    def choose(self, guard: Guard, yes: Guard, no: Guard) -> Guard:
        if guard == ALWAYS or yes == no:
            return yes
        if guard == NEVER:
            return no
        if yes == ALWAYS and no == NEVER:
            return guard
        key = (guard, yes, no)
        found = self._chosen.get(key)
        if found is None:
            tests = self._tests
            (first, a, d), (second, b, e), (third, c, f) = tests[guard], tests[yes], tests[no]
            top = max(first, second, third)
            if first != top:
                a = d = guard
            if second != top:
                b = e = yes
            if third != top:
                c = f = no
            found = self._chosen[key] = self._test(top, self.choose(a, b, c), self.choose(d, e, f))
        return found

    def both(self, a: Guard, b: Guard) -> Guard:
        return a if b == ALWAYS else b if a == ALWAYS else self.choose(a, b, NEVER)

    def either(self, a: Guard, b: Guard) -> Guard:
        return b if a == NEVER else self.choose(a, ALWAYS, b)

    def without(self, a: Guard, b: Guard) -> Guard:
        """``a`` and not ``b``."""
        return a if b == NEVER else self.choose(b, NEVER, a)

    def given(self, guard: Guard, context: Guard) -> Guard:
        """A guard, usually smaller, that agrees with ``guard`` wherever ``context`` holds."""
        if guard <= ALWAYS or context <= ALWAYS:
            return guard
        if guard == context:
            return ALWAYS
        found = self._simplified.get((guard, context))
        if found is None:
            top, yes, no = self._tests[guard]
            outer, if_yes, if_no = self._tests[context]
            if outer > top:
                found = self.given(guard, self.either(if_yes, if_no))
            else:
                if outer != top:
                    if_yes = if_no = context
                if if_yes == NEVER:
                    found = self.given(no, if_no)
                elif if_no == NEVER:
                    found = self.given(yes, if_yes)
                else:
                    found = self._test(top, self.given(yes, if_yes), self.given(no, if_no))
            self._simplified[guard, context] = found
        return found

    def truth(self, node: Node) -> Guard:
        """Holds where the value is not zero."""
        guard = self._truths.get(node)
        if guard is None:
            values = self.values
            op, condition, yes, no = values.nodes[node]
            boolean = values.bounds[node] == (0, 1)
            if op is CONSTANT:
                guard = ALWAYS
            elif op is SELECT and (boolean or node in values.cases):
                guard = self.choose(self.truth(condition), self.truth(yes), self.truth(no))
            elif boolean or op in COMPARISONS:
                guard = self._test(node, ALWAYS, NEVER)
            else:
                guard = self.without(ALWAYS, self.truth(values.apply(EQ, node, ZERO)))
            self._truths[node] = guard
        return guard

    def equal(self, a: Node, b: Node) -> Guard:
        return ALWAYS if a == b else self.truth(self.values.apply(EQ, a, b))

    def node(self, guard: Guard) -> Node:
        """The value that is 1 where the guard holds, and 0 elsewhere."""
        node = self._nodes.get(guard)
        if node is None:
            condition, yes, no = self._tests[guard]
            node = self._nodes[guard] = self.values.select(condition, self.node(yes), self.node(no))
            self._truths[node] = guard
        return node
