"""What can be glitched. A target is a few lines of C, and the scenarios that run them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ed25519m4.glitch.boot import forged_images
from ed25519m4.glitch.forgeries import forgeries
from ed25519m4.glitch.nonces import signings
from ed25519m4.glitch.releases import STALE_BYTE, exchanges, key_generations, refreshes
from ed25519m4.glitch.scenario import Scenario
from ed25519m4.glitch.variants import VARIANTS, Variant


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
    to link too.
    """

    code: str
    scenarios: Callable[[], Iterable[Scenario]]
    is_protected: bool = True
    good: str = "0"
    example: str | None = None
    functions: str = ""
    overlap: Overlap | None = None


def _streamed_signing(variant: Variant) -> Target:
    """Only the final call is given the signature, so it holds zeros until then.

    Each pass has its own copy of the length, as a careful caller's would.
    """
    code = f"""ed25519m4_signer signer;
        const volatile size_t length_again = message_length;
        FILL_SIGNATURE(0);
        CHECK(ed25519m4_sign_init_protected(&signer, &key, {variant.macro}, context,
                                            context_length, entropy));
        FEED(ed25519m4_sign_update, &signer, message_length);
        CHECK(ed25519m4_sign_rewind(&signer));
        FEED(ed25519m4_sign_update, &signer, length_again);
        FILL_SIGNATURE({STALE_BYTE});
        return ed25519m4_sign_final(signature, &signer, &key);"""
    return Target(code, partial(signings, variant))


def _streamed_verification(variant: Variant, is_prepared: bool) -> Target:
    final = "final_prepared(verifier, &boot_key)" if is_prepared else "final(verifier)"
    one_pass = f"""__attribute__((noinline)) static int one_pass(ed25519m4_verifier *verifier) {{
        if (ed25519m4_verify_init_variant(verifier, signature, public_key, {variant.macro}, context,
                                          context_length)) return 1;
        FEED(ed25519m4_verify_update, verifier, message_length);
        return ed25519m4_verify_{final};
    }}"""
    code = """ed25519m4_verifier first = {0}, second = {0};
        if (one_pass(&first) || one_pass(&second)) return 0;
        return ed25519m4_verdict_protected(&first, &second).word;"""
    scenarios = partial(forgeries, variant, is_prepared=is_prepared)
    return Target(code, scenarios, good="ED25519M4_VERIFIED", functions=one_pass)


_KEYGEN = Target(
    "return ed25519m4_keygen_protected(&key, public_key, seed, entropy);", key_generations
)
_SIGN = Target(
    "return ed25519m4_sign_protected(signature, &key, message, message_length, entropy);", signings
)
_X25519 = Target(
    "return ed25519m4_x25519_protected(shared, seed, peer, entropy);",
    partial(exchanges, refuses_twist=True),
)

TARGETS = {
    "verify_protected": Target(
        "return ed25519m4_verify_protected(signature, public_key, message, message_length).word;",
        forgeries,
        good="ED25519M4_VERIFIED",
    ),
    **{
        f"verify_protected_{name}": _streamed_verification(x, False) for name, x in VARIANTS.items()
    },
    "verify_protected_prepared": _streamed_verification(VARIANTS["plain"], True),
    "keygen_protected": _KEYGEN,
    "keygen_protected_over_seed": replace(_KEYGEN, overlap=Overlap("public_key", "seed")),
    "refresh_keypair": Target("return ed25519m4_refresh_keypair(&key, entropy);", refreshes),
    "sign_protected": _SIGN,
    "sign_protected_over_message": replace(_SIGN, overlap=Overlap("signature", "message", 3)),
    "sign_protected_over_key": replace(_SIGN, overlap=Overlap("signature", "key")),
    **{f"sign_protected_{name}": _streamed_signing(x) for name, x in VARIANTS.items()},
    "x25519_protected": _X25519,
    "x25519_protected_over_peer": replace(_X25519, overlap=Overlap("shared", "peer")),
    "boot_loader": Target("return board_main();", forged_images, example="boot_loader.c"),
    "keygen": Target(
        "ed25519m4_keygen(&key, public_key, seed); return 0;", key_generations, is_protected=False
    ),
    "sign": Target(
        "return ed25519m4_sign(signature, &key, message, message_length);",
        signings,
        is_protected=False,
    ),
    "x25519": Target(
        "return ed25519m4_x25519(shared, seed, peer);",
        partial(exchanges, refuses_twist=False),
        is_protected=False,
    ),
    "verify": Target(
        "return ed25519m4_verify(signature, public_key, message, message_length);",
        forgeries,
        is_protected=False,
    ),
    "verify_prepared": Target(
        "return ed25519m4_verify_prepared(signature, &boot_key, message, message_length);",
        partial(forgeries, is_prepared=True),
        is_protected=False,
    ),
    "verify_streamed": Target(
        """ed25519m4_verifier verifier;
        ed25519m4_verify_init(&verifier, signature, public_key);
        FEED(ed25519m4_verify_update, &verifier, message_length);
        return ed25519m4_verify_final(&verifier);""",
        forgeries,
        is_protected=False,
    ),
}
