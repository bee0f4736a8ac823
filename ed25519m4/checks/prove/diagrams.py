"""Functions of bits as reduced, ordered binary decision diagrams (Bryant, 1986).

Like algebraic normal form, a diagram is unique to its function. Unlike that form, it is small for
the carries of a sum, if the bits of the two numbers alternate in the order of the inputs.
"""

from collections.abc import Callable, Iterable, Iterator
from operator import and_, xor

from ed25519m4.checks.prove.failure import require

Node = int  # 0 and 1 are the constants
Operator = Callable[[int, int], int]
_MOST_NODES = 500_000


class Diagrams:
    """A node tests the input of one level. The nodes below it test only lower levels."""

    def __init__(self) -> None:
        self._tests: list[tuple[int, Node, Node]] = [(-1, 0, 0), (-1, 1, 1)]
        self._nodes: dict[tuple[int, Node, Node], Node] = {}
        self._results: dict[tuple[Operator, Node, Node], Node] = {}

    def _node(self, level: int, clear: Node, if_set: Node) -> Node:
        if clear == if_set:
            return clear
        if (test := (level, clear, if_set)) not in self._nodes:
            require(len(self._tests) < _MOST_NODES, "its functions of bits have small diagrams")
            self._nodes[test] = len(self._tests)
            self._tests.append(test)
        return self._nodes[test]

    def input(self, level: int) -> Node:
        return self._node(level, 0, 1)

    def apply(self, operate: Operator, x: Node, y: Node) -> Node:
        if x <= 1 and y <= 1:
            return operate(x, y)
        if (question := (operate, x, y)) not in self._results:
            (x_level, x0, x1), (y_level, y0, y1) = self._tests[x], self._tests[y]
            if x_level < y_level:
                x0 = x1 = x
            elif y_level < x_level:
                y0 = y1 = y
            clear, if_set = self.apply(operate, x0, y0), self.apply(operate, x1, y1)
            self._results[question] = self._node(max(x_level, y_level), clear, if_set)
        return self._results[question]

    def add(self, xs: Iterable[Node], ys: Iterable[Node]) -> Iterator[Node]:
        """The bits of a sum, from the lowest up."""
        carry = 0
        for x, y in zip(xs, ys, strict=True):
            differ = self.apply(xor, x, y)
            yield self.apply(xor, differ, carry)
            carry = self.apply(xor, self.apply(and_, x, y), self.apply(and_, differ, carry))
