"""Finds and changes the names that a source file keeps to itself.

These are patterns, not a parser. They rely on clang-format, which starts a line with every
declaration that lies outside a function.
"""

import re
from collections.abc import Mapping

_PROSE = r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*\""""
_ATTRIBUTE = r"__attribute__\(\((?:[^()]|\([^()]*\))*\)\)"
_MACRO = r"^#\s*define (\w+)"
_IN_C = (
    r"^(?:\w+ +)* *static\b[^=;(\[]*?(\w+)\s*[=;(\[]",
    r"^typedef [^{;(\[]*?(\w+)\s*(?:[;\[]|\((?!\*))",
    r"^typedef [^{;(]*\(\*(\w+)\)",
    r"^\} \*?(\w+)",
    r"^(?:typedef )?(?:struct|union|enum) (\w+) \{",
)
_ENUMERATORS = r"^(?:typedef )?enum\b[^{;]*\{([^}]*)\}"
_IN_ASSEMBLY = (r"^\s*\.macro\s+(\w+)", r"^\s*([.A-Za-z_]\w*)(?::|\s+\.req\b)")
_EXPORTED = r"^\s*\.(?:globa?l|weak)\s+(\w+)"


def _code(text: str) -> str:
    return re.sub(_ATTRIBUTE, "", re.sub(_PROSE, "", text, flags=re.DOTALL))


def macros(text: str) -> set[str]:
    """The preprocessor's macros that the file defines."""
    return set(re.findall(_MACRO, _code(text), re.MULTILINE))


def private_names(text: str, is_assembly: bool) -> set[str]:
    """Macros, and in C the statics, types and enumerators, or in assembly the local labels."""
    code = _code(text)
    if is_assembly:
        names = macros(text).union(*(re.findall(x, code, re.MULTILINE) for x in _IN_ASSEMBLY))
        return names.difference(re.findall(_EXPORTED, code, re.MULTILINE))
    lists = re.findall(_ENUMERATORS, code, re.MULTILINE)
    enumerators = re.findall(r"(?:^|,)\s*([A-Za-z_]\w*)", ",".join(lists))
    return macros(text).union(enumerators, *(re.findall(x, code, re.MULTILINE) for x in _IN_C))


def renamed(text: str, names: Mapping[str, str], is_assembly: bool) -> str:
    """Leaves alone comments, strings, and a struct's member that happens to have such a name."""
    members = r"(?:\.|->)\w+|(?P<body>\b(?:struct|union)\b(?: \w+)? \{(?:[^{}]|\{[^{}]*\})*\})"
    # In assembly, a word after a backslash is a parameter of a macro.
    token = r"\\?\.?\w+" if is_assembly else rf"{members}|\w+"

    def replacement(found: re.Match[str]) -> str:
        if is_assembly or not found["body"]:
            return names.get(found[0], found[0])
        # Within a struct, the word before ; , [ or ) is a member, unless it is an array's size.
        member = r"(?<!\[)\b\w+(?=[;,\[)])"
        inner = rf"{_PROSE}|(?P<member>{member})|\w+"
        return re.sub(inner, lambda x: x["member"] or names.get(x[0], x[0]), found[0], flags=re.S)

    return re.sub(rf"{_PROSE}|{token}", replacement, text, flags=re.DOTALL)
