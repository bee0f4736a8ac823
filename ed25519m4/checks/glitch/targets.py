"""What can be glitched. A target is a few lines of C, and the scenarios that run them."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ed25519m4.backends.codes import VERIFIED
from ed25519m4.calls.entry import Call, declared, value_name
from ed25519m4.calls.table import CALLS
from ed25519m4.checks.glitch.boot import forged_images
from ed25519m4.checks.glitch.forgeries import forgeries
from ed25519m4.checks.glitch.nonces import signings
from ed25519m4.checks.glitch.releases import STALE_BYTE, exchanges, key_generations, refreshes
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.checks.glitch.variants import CTX, PLAIN, VARIANTS, Variant
from ed25519m4.image import Image
from ed25519m4.image.description import has_function

# The parameters that are not passed the variable of their own name.
_ARGUMENTS = {
    "key": "&key",
    "prepared_key": "&boot_key",
    "secret": "seed",
    "length": "message_length",
}
_START = "ed25519m4_verify_init(verifier, signature, public_key);"
_START_VARIANT = """if (ed25519m4_verify_init_variant(verifier, signature, public_key, {variant},
    context, context_length)) return 1;"""


class Overlap(NamedTuple):
    """An output that starts `offset` bytes into an input. Both are variables of driver.py."""

    output: str
    input: str
    offset: int = 0


@dataclass(frozen=True)
class Target:
    """`code` is the body of a C function that returns a status, and `good` its value for success.

    It may use the variables and macros of driver.py. Faults strike all that it calls, and not the
    body itself, nor the C `functions` that come with it. `example` is a file of native/examples/
    that is the whole program instead.
    """

    code: str
    scenarios: Callable[[], Iterable[Scenario]]
    is_protected: bool = True
    good: int = 0
    example: str | None = None
    functions: str = ""
    overlap: Overlap | None = None

    @property
    def calls(self) -> list[str]:
        """The library's functions that it calls."""
        words = set(re.findall(r"\w+", self.code + self.functions))
        return [call.function for call in CALLS.values() if call.function in words]

    def missing_from(self, image: Image) -> list[str]:
        return [name for name in self.calls if not has_function(image, name)]


def _streamed_signing(variant: Variant) -> Target:
    """Only the final call is given the signature, so it holds zeros until then."""
    code = f"""ed25519m4_signer signer;
        FILL_SIGNATURE(0);
        CHECK(ed25519m4_sign_init_protected(&signer, &key, {variant.macro}, context,
                                            context_length, entropy));
        FEED(ed25519m4_sign_update, &signer, message_length);
        CHECK(ed25519m4_sign_rewind(&signer));
        FEED(ed25519m4_sign_update, &signer, message_length);
        FILL_SIGNATURE({STALE_BYTE});
        return ed25519m4_sign_final(signature, &signer, &key);"""
    return Target(code, partial(signings, variant))


def _streamed_verification(start: str, final: str, variant: Variant = PLAIN) -> Target:
    is_prepared = final == "final_prepared"
    one_pass = f"""__attribute__((noinline)) static int one_pass(ed25519m4_verifier *verifier) {{
        {start.format(variant=variant.macro)}
        FEED(ed25519m4_verify_update, verifier, message_length);
        return ed25519m4_verify_{final}(verifier{", &boot_key" * is_prepared});
    }}"""
    code = """ed25519m4_verifier first = {0}, second = {0};
        if (one_pass(&first) || one_pass(&second)) return 0;
        return ed25519m4_verdict_protected(&first, &second).word;"""
    scenarios = partial(forgeries, variant, is_prepared=is_prepared)
    return Target(code, scenarios, good=VERIFIED, functions=one_pass)


def _of_call(call: Call) -> Iterator[tuple[str, Target]]:
    """A call of the table by itself, and with its output over each input that the table names."""
    function, is_protected = (
        declared(call.function),
        "entropy" in call.parameter_names or bool(call.success),
    )
    names = [value_name(parameter) for parameter in function.parameters]
    code = f"{call.function}({', '.join(_ARGUMENTS.get(name, name) for name in names)})"
    endings = {"void": f"{code}; return 0;", "int": f"return {code};"}
    judges: dict[str, Callable[[], Iterable[Scenario]]] = {
        "verifying": partial(forgeries, is_prepared="prepared_key" in names),
        "keys": key_generations,
        "refreshing": refreshes,
        "signing": signings,
        "exchange": partial(exchanges, refuses_twist=is_protected),
    }
    body = endings.get(function.returns, f"return {code}.word;")
    target = Target(body, judges[call.judge], is_protected, call.success)
    yield call.name, target
    for name in call.overlaps.split():
        *_, output = (x.name for x in function.parameters if x.pointer and x.writable)
        # A message is then cut in three: before, under and after the output.
        overlap = Overlap(output, name, 3 if name == "message" else 0)
        yield f"{call.name}_over_{name}", replace(target, overlap=overlap)


TARGETS = {
    **dict(x for call in CALLS.values() if call.judge for x in _of_call(call)),
    **{f"sign_protected_{name}": _streamed_signing(x) for name, x in VARIANTS.items()},
    **{
        f"verify_protected_{name}": _streamed_verification(_START_VARIANT, "final", x)
        for name, x in VARIANTS.items()
    },
    "verify_protected_streamed": _streamed_verification(_START, "final"),
    "verify_protected_prepared": _streamed_verification(_START, "final_prepared"),
    "verify_protected_ctx_prepared": _streamed_verification(_START_VARIANT, "final_prepared", CTX),
    "boot_loader": Target("", forged_images, example="boot_loader.c"),
    "verify_streamed": Target(
        """ed25519m4_verifier verifier;
        ed25519m4_verify_init(&verifier, signature, public_key);
        FEED(ed25519m4_verify_update, &verifier, message_length);
        return ed25519m4_verify_final(&verifier);""",
        forgeries,
        is_protected=False,
    ),
}


def protected_targets(image: Image) -> tuple[str, ...]:
    """Those that the image has all the calls for."""
    usable = {name: x for name, x in TARGETS.items() if not x.example and not x.missing_from(image)}
    return tuple(name for name, target in usable.items() if target.is_protected)
