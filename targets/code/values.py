"""What machine code needs of symbolic values, beyond what C does."""

from litmus.oracle.values import ONE, ZERO, Node, Op, Values
from targets.code.bits import ALL

_MOST_CASES = 128


class MachineValues(Values):
    def opaque(self, node: Node, shared: bool = False) -> Node:
        """A node with the same value, and the bounds of any value. Unless ``shared``, it is a new one."""
        return self._node((Op.XOR, node, ZERO, 1 if shared else len(self.nodes)), (~(ALL >> 1), ALL >> 1))


class FoldedChoices(MachineValues):
    """Whatever is computed from choices between constants is such a choice too.

    A branch on one then tests only the conditions that the choices began with, so no path is followed on
    which a loop's count and the test before that loop disagree.
    """

    def select(self, condition: Node, yes: Node, no: Node) -> Node:
        if self.nodes[condition][0] is Op.SELECT and self.nodes[condition][2:] == (ONE, ZERO):
            condition = self.nodes[condition][1]
        node = super().select(condition, yes, no)
        if node == condition and node not in self.cases:
            node = self._node((Op.SELECT, condition, ONE, ZERO), (0, 1))
        op, _, yes, no = self.nodes[node]
        if op is Op.SELECT:
            count = self.cases.get(yes, _MOST_CASES) + self.cases.get(no, _MOST_CASES)
            if count <= _MOST_CASES:
                self.cases[node] = count
        return node

    def _simplify(self, op: Op, a: Node, b: Node) -> Node | None:
        if self.cases.get(a, 0) < 2 or self.cases.get(b, 0) < 2:
            return super()._simplify(op, a, b)
        _, condition, yes, no = self.nodes[a]
        if_yes, if_no = (self._given(b, condition, truth) for truth in (ONE, ZERO))
        return self.select(condition, self.apply(op, yes, if_yes), self.apply(op, no, if_no))

    def _given(self, node: Node, condition: Node, truth: Node) -> Node:
        op, own, yes, no = self.nodes[node]
        if op is not Op.SELECT:
            return node
        yes, no = self._given(yes, condition, truth), self._given(no, condition, truth)
        return self.select(truth if own == condition else own, yes, no)
