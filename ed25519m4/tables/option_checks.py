"""The header that refuses, at compile time, a value that an option cannot have."""

from ..options import Option
from ..profiles import BUILD_SWITCHES, OPTIONS
from . import c_text

# In #if, any word counts as 0. So a switch's spelling is tested, by pasting it into a name.
_SPELLINGS = """\
/* In #if, a word such as ON or true counts as 0. So these macros test how a switch is spelt. */
#define EM4_DIGIT 1
#define EM4_NOTHING 2
#define EM4_SPELT_0 EM4_DIGIT
#define EM4_SPELT_1 EM4_DIGIT
#define EM4_SPELT_ EM4_NOTHING
#define EM4_PASTE_SPELLING(value) EM4_SPELT_##value
#define EM4_SPELLING(macro) EM4_PASTE_SPELLING(macro)"""


def _refusal(condition: str, complaint: str) -> str:
    return f'#if {condition}\n#error "{complaint}"\n#endif'


def _default(switch: Option) -> str:
    lines = [f"#ifndef {switch.macro}", f"#define {switch.macro} 0"]
    if switch.may_be_blank:
        lines.append(f"#elif EM4_SPELLING({switch.macro}) == EM4_NOTHING")
        lines += [f"#undef {switch.macro}", f"#define {switch.macro} 1"]
    return "\n".join([*lines, "#endif"])


def _value_check(option: Option) -> str:
    if option.is_switch:
        return _refusal(
            f"EM4_SPELLING({option.macro}) != EM4_DIGIT", f"{option.macro} must be 0 or 1"
        )
    value = " * ".join(option.macros(option.default))
    outside = f"{value} < {option.allowed[0]} || \\\n    {value} > {option.allowed[-1]}"
    return _refusal(outside, f"{value} must be {option.limits}")


def _protection_check(option: Option) -> str:
    statement, full = OPTIONS["unsafe_weak_protection"].macro, option.macros(option.default)
    return _refusal(
        f"{option.macro} != {full[option.macro]} && !{statement}",
        f"The _protected calls need {option.macro}={full[option.macro]}. "
        f"For an experiment that may leak the key, set {statement}=1",
    )


def option_checks() -> str:
    options = [*OPTIONS.values(), *BUILD_SWITCHES]
    actions = (f"action({macro})" for option in options for macro in option.macros(option.default))
    return c_text.source_file(
        "Refuses a value that an option cannot have, and lists the options, for em4_config.h.",
        _SPELLINGS,
        "\n".join(map(_default, BUILD_SWITCHES)),
        "\n".join(map(_value_check, options)),
        "\n".join(_protection_check(option) for option in options if option.protects),
        " \\\n    ".join(["#define EM4_FOR_EACH_OPTION(action)", *actions]),
    )
