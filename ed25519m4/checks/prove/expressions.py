"""Evaluates the C expressions of a contract, on a proof's unknown addresses and values.

It knows what contracts need: sizes, members, elements, and arithmetic that does not wrap.
"""

import operator
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from cffi import FFI, CDefError
from pycparser import c_ast, c_generator

from ed25519m4.checks.prove.arithmetic import WORD
from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.predicates import PREDICATES, AtMost, Fact
from ed25519m4.checks.prove.state import State

_COMPARISONS = {
    **{"<": operator.lt, "<=": operator.le, "==": operator.eq},
    **{">": operator.gt, ">=": operator.ge, "!=": operator.ne},
}
_POLYNOMIAL: dict[str, Callable[[Number, Number], Number]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
}


class UnreadableError(Exception):
    """The expression has a form or a value that is not known here."""


class Value(NamedTuple):
    number: Number
    target: Any = None  # for a pointer, cffi's type of what it points to


def _constant(value: Value) -> int:
    if value.number.terms:
        raise UnreadableError
    return value.number.constant


def _compare(relation: str, difference: Number) -> bool:
    """`difference` against 0, if the answer is the same for all inputs."""
    low, high = difference.low, difference.high
    answers = {_COMPARISONS[relation](x, 0) for x in (low, high, min(max(0, low), high))}
    if len(answers) > 1:
        raise UnreadableError
    return bool(answers.pop())


class Expressions:
    """Memory is that of the state before the kernel runs. So none is read once `is_after_call`."""

    def __init__(self, types: FFI, state: State) -> None:
        self._types, self._state = types, state
        self._variables: ChainMap[str, Value | None] = ChainMap()
        self.is_after_call = False

    # ---- Types and variables ----

    def _type(self, node: Any) -> Any:
        typename = c_ast.Typename(None, [], None, node.type)
        try:
            return self._types.typeof(c_generator.CGenerator().visit(typename))
        except CDefError:
            raise UnreadableError from None

    def _size(self, kind: Any) -> int:
        if kind.kind in ("void", "pointer"):  # cffi's pointers are the host's
            raise UnreadableError
        return self._types.sizeof(kind)

    @contextmanager
    def scope(self) -> Iterator[None]:
        self._variables = self._variables.new_child()
        yield
        self._variables = self._variables.parents

    def bind(self, parameter: Any, argument: Number) -> None:
        with suppress(UnreadableError):
            kind = self._type(parameter)
            if kind.kind in ("pointer", "array") or kind.cname == "uint32_t":
                self._variables[parameter.name] = Value(argument, getattr(kind, "item", None))
        require(parameter.name in self._variables, "each parameter is a pointer or a uint32_t")

    def declare(self, variable: Any, initial: Any) -> None:
        """A value that cannot be read, or might not fit, makes each use of it unreadable."""
        known = None
        with suppress(UnreadableError):
            number, kind = self._value(initial).number, self._type(variable)
            if kind.kind == "pointer":
                known = Value(number, kind.item)
            elif kind.kind == "primitive" and not number.high >> 8 * min(self._size(kind), 4) - 1:
                known = Value(number)
        self._variables[variable.name] = known

    # ---- Values ----

    def _pointer(self, node: Any) -> Value:
        if (value := self._value(node)).target is None:
            raise UnreadableError
        return value

    def _address(self, node: Any) -> Value:
        """&node"""
        match node:
            case c_ast.UnaryOp(op="*"):
                return self._pointer(node.expr)
            case c_ast.ArrayRef():
                return self._pointer(c_ast.BinaryOp("+", node.name, node.subscript))
            case c_ast.StructRef():
                start, kind = (self._pointer if node.type == "->" else self._address)(node.name)
                if member := dict(getattr(kind, "fields", ())).get(node.field.name):
                    return Value(start + member.offset, member.type)
        raise UnreadableError

    def _load(self, address: Number, kind: Any) -> Value:
        if kind.kind == "array":
            return Value(address, kind.item)
        if kind.cname in ("uint8_t", "uint16_t", "uint32_t") and not self.is_after_call:
            with suppress(NotProvedError):
                region, at = self._state.locate(address, size := self._size(kind))
                word = region.read(at - at % 4)
                return Value(self._state.words.field(word, 8 * (at % 4), 8 * size))
        raise UnreadableError

    def _operate(self, symbol: str, x: Value, y: Value) -> Value:
        words = self._state.words
        if symbol in _COMPARISONS:
            return Value(Number.of(_compare(symbol, x.number - y.number)))
        if y.target or (x.target and symbol != "+"):
            raise UnreadableError
        if symbol in _POLYNOMIAL:
            result = _POLYNOMIAL[symbol](
                x.number, y.number * self._size(x.target) if x.target else y.number
            )
        elif symbol == "&":
            result = words.and_(x.number, y.number)
        elif symbol in ("<<", ">>") and (bits := _constant(y)) < 32:
            result = x.number << bits if symbol == "<<" else words.floor(x.number, bits)
        elif symbol == "/" and _constant(y):
            result = Number.of(_constant(x) // _constant(y))
        else:
            raise UnreadableError
        if result.low < 0 or result.high >= WORD:
            raise UnreadableError
        return Value(result, x.target)

    def _value(self, node: Any) -> Value:
        match node:
            case c_ast.Constant():
                with suppress(ValueError):
                    return Value(Number.of(int(node.value.rstrip("uUlL"), 0)))
            case c_ast.ID() if known := self._variables.get(node.name):
                return known
            case c_ast.UnaryOp(op="sizeof", expr=c_ast.Typename()):
                return Value(Number.of(self._size(self._type(node.expr))))
            case c_ast.UnaryOp(op="sizeof"):
                return Value(Number.of(self._size(self._address(node.expr).target)))
            case c_ast.UnaryOp(op="&"):
                return self._address(node.expr)
            case c_ast.UnaryOp(op="!"):
                return Value(Number.of(not self.holds(node.expr)))
            case c_ast.UnaryOp(op="*") | c_ast.ArrayRef() | c_ast.StructRef():
                return self._load(*self._address(node))
            case c_ast.BinaryOp():
                return self._operate(node.op, self._value(node.left), self._value(node.right))
            case c_ast.TernaryOp():
                number, target = self._value(node.iftrue if self.holds(node.cond) else node.iffalse)
                return Value(number, target and self._types.typeof("void"))  # the two may differ
        raise UnreadableError

    # ---- Conditions ----

    def holds(self, condition: Any) -> bool:
        return _compare("!=", self._value(condition).number)

    def facts(self, condition: Any) -> list[Fact]:
        """They are all true exactly if the condition is."""
        with suppress(UnreadableError):
            return [self.holds(condition)]
        with suppress(UnreadableError):
            match condition:
                case c_ast.BinaryOp(op="&&"):
                    return self.facts(condition.left) + self.facts(condition.right)
                case c_ast.BinaryOp(op="||"):
                    return [True] if self.holds(condition.left) else self.facts(condition.right)
                case c_ast.BinaryOp(op="<" | "<="):
                    most = _constant(self._value(condition.right)) - (condition.op == "<")
                    return [AtMost(self._value(condition.left).number, most)]
                case c_ast.FuncCall(name=c_ast.ID(name=name)) if name in PREDICATES:
                    values = map(self._value, condition.args or ())
                    with suppress(TypeError):  # other arguments than it takes
                        return PREDICATES[name](
                            *(x.number if x.target else _constant(x) for x in values)
                        )
        return [None]
