"""Reads a kernel's contract from the C function that asserts it in the checking build.

Such a wrapper has EM4_REQUIRE lines, a call of the kernel, and EM4_ENSURE lines. The build's own
compiler expands the macros. The wrapper is then run here on a proof's arguments, and each of its
conditions becomes a list of facts. A statement that cannot be followed ends the proof.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from cffi import FFI, CDefError, FFIError
from pycparser import c_ast, c_generator, c_parser

from ed25519m4.build import Build
from ed25519m4.build.program import Program, library_flags, library_sources
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.checks.prove.expressions import Expressions, UnreadableError
from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.predicates import Fact
from ed25519m4.checks.prove.state import State
from ed25519m4.errors import BuildError, Error

_FILES = ("src/kernels/kernel_contracts.c", "src/kernels/portable/limb_contracts.c")
# pycparser reads standard C alone.
_NO_EXTENSIONS = (
    "-D__attribute__(x)=",
    "-D__asm__(...)=",
    "-D__extension__=",
    "-D__typeof__(x)=int",
)


class Wrapper(NamedTuple):
    definition: Any  # pycparser's
    types: FFI


class Clause(NamedTuple):
    fact: Fact
    text: str  # of the line that it is part of: "ensures em4_is_element(out)"


def wrapper_sources(build: Build) -> tuple[str, ...]:
    """The files of the wrappers, with the macros expanded as for this build's checking one."""
    files, flags = library_sources(build), [*library_flags(build.checked()), *_NO_EXTENSIONS]
    for name in _FILES:
        if name not in files:
            raise Error(f"{build.source} has no {name}, which states the contracts to prove")
    sources = tuple(map(Program(toolchain_of(build), files, flags).preprocessed, _FILES))
    for source in sources:
        _wrappers(source)  # a file that cannot be read is one error, and not one for each proof
    return sources


@cache
def _wrappers(source: str) -> dict[str, Wrapper]:
    types = FFI()
    try:
        nodes = c_parser.CParser().parse(source).ext
        ours = [x for x in nodes if isinstance(x, c_ast.Typedef) and x.name.startswith("em4_")]
        # cffi knows the standard types, but would give size_t the width that it has on this host.
        types.cdef("typedef uint32_t size_t;" + c_generator.CGenerator().visit(c_ast.FileAST(ours)))
    except (c_parser.ParseError, CDefError, FFIError) as error:
        raise BuildError(f"cannot read the contracts: {str(error).splitlines()[0]}") from error
    return {x.decl.name: Wrapper(x, types) for x in nodes if isinstance(x, c_ast.FuncDef)}


class Reading:
    """What the contract `requires` and `ensures` for these arguments, which go by their names in C.

    `parameters` are those names, in the order of the declaration.
    """

    def __init__(
        self, sources: tuple[str, ...], routine: str, state: State, arguments: Mapping[str, Number]
    ) -> None:
        found = [x[routine] for x in map(_wrappers, sources) if routine in x]
        require(found, "the checking build states its contract")
        definition, types = found[0]
        self.requires: list[Clause] = []
        self.ensures: list[Clause] = []
        self._kernel, self._c = f"{routine}_unchecked", Expressions(types, state)

        declared = definition.decl.type.args.params
        self.parameters: list[str] = [x.name for x in declared]
        require({*self.parameters} == {*arguments}, f"its parameters are {', '.join(arguments)}")
        for parameter in declared:
            self._c.bind(parameter, arguments[parameter.name])
        body = definition.body.block_items or [None]
        self._run(c_ast.Compound(body[:-1] if isinstance(body[-1], c_ast.Return) else body))
        require(self._c.is_after_call, "its contract calls it")

    def _run(self, statement: Any) -> None:
        try:
            self._follow(statement)
        except UnreadableError:
            place = f"{statement.coord.file}:{statement.coord.line}"
            raise NotProvedError(f"the prover can follow its contract at {place}") from None

    def _follow(self, statement: Any) -> None:
        c = self._c
        match statement:
            case c_ast.TernaryOp(iffalse=c_ast.FuncCall(name=c_ast.ID(name="em4_contract_broken"))):
                text = statement.iffalse.args.exprs[1].value.strip('"')
                kind = "ensures" if c.is_after_call else "requires"
                require(text.startswith(kind), f"'{text}' is on the right side of the call")
                clauses = self.ensures if c.is_after_call else self.requires
                clauses += [Clause(fact, text) for fact in c.facts(statement.cond)]
            case c_ast.FuncCall(name=c_ast.ID(name=self._kernel)) if not c.is_after_call:
                passed = [x.name if isinstance(x, c_ast.ID) else "" for x in statement.args or ()]
                require(passed == self.parameters, "its contract passes on its arguments")
                c.is_after_call = True
            case c_ast.Decl(init=c_ast.FuncCall(name=c_ast.ID(name=self._kernel))):
                self._run(statement.init)
            case c_ast.Decl():
                c.declare(statement, statement.init)
            case c_ast.Compound():
                with c.scope():
                    for each in statement:
                        self._run(each)
            case c_ast.If():
                self._run(statement.iftrue if c.holds(statement.cond) else statement.iffalse)
            case c_ast.For(
                init=c_ast.DeclList(decls=[counter]),
                next=c_ast.UnaryOp(op="p++", expr=c_ast.ID() as stepped),
            ) if stepped.name == counter.name:
                with c.scope():
                    c.declare(counter, counter.init)
                    while c.holds(statement.cond):
                        self._run(statement.stmt)
                        c.declare(counter, c_ast.BinaryOp("+", stepped, c_ast.Constant("int", "1")))
            case c_ast.Assignment(lvalue=c_ast.StructRef(field=c_ast.ID(name="magnitude"))):
                pass  # a member of the limbs that only the checking build has
            case None | c_ast.EmptyStatement():
                pass
            case _:
                raise UnreadableError
