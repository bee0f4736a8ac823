"""Unwinds an emulated core's stack by the image's .debug_frame, as a debugger does."""

import operator
from functools import cache

from elftools.dwarf.callframe import FDE, RegisterRule
from elftools.dwarf.dwarf_expr import DWARFExprParser
from unicorn import arm_const

# DWARF's numbers.
SP, LR, S0 = 13, 14, 64
_REGISTERS = {n: getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(15)}
_REGISTERS |= {S0 + n: getattr(arm_const, f"UC_ARM_REG_S{n}") for n in range(16)}
_OPERATORS = {"DW_OP_plus": operator.add, "DW_OP_minus": operator.sub, "DW_OP_mul": operator.mul}


class Unwinder:
    def __init__(self, machine):
        self._engine, self._rows = machine.engine, {}
        dwarf = machine.image.elf().get_dwarf_info()
        self._parse = cache(DWARFExprParser(dwarf.structs).parse_expr)
        # The linker moves the entries of the routines that it dropped to address 0.
        for entry in dwarf.CFI_entries():
            if isinstance(entry, FDE) and entry["initial_location"]:
                self._add_rows(entry)

    def _add_rows(self, entry):
        table, end = entry.get_decoded().table, entry["initial_location"] + entry["address_range"]
        for row, until in zip(table, [*(x["pc"] for x in table[1:]), end], strict=True):
            self._rows |= dict.fromkeys(range(row["pc"], until, 2), row)

    def registers(self):
        return dict(
            zip(_REGISTERS, self._engine.reg_read_batch([*_REGISTERS.values()]), strict=True)
        )

    def _cfa(self, rule, registers):
        if rule.expr is None:
            return registers[rule.reg] + rule.offset
        stack = []
        for step in self._parse(tuple(rule.expr)):
            if step.op_name.startswith("DW_OP_breg"):
                stack.append(registers[int(step.op_name[10:])] + step.args[0])
            elif step.op_name.startswith("DW_OP_lit"):
                stack.append(int(step.op_name[9:]))
            else:
                stack[-2:] = [_OPERATORS[step.op_name](*stack[-2:])]
        return stack[-1]

    def caller(self, address, registers):
        """The registers in the caller of the code at `address`, with the return address in lr."""
        row = self._rows.get(address)
        if row is None:
            return None
        found = registers | {SP: self._cfa(row["cfa"], registers)}
        for number, rule in row.items():
            kind = getattr(rule, "type", None)
            if kind == RegisterRule.OFFSET:
                found[number] = int.from_bytes(
                    self._engine.mem_read(found[SP] + rule.arg, 4), "little"
                )
            elif kind == RegisterRule.REGISTER:
                found[number] = registers[rule.arg]
        return found
