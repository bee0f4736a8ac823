"""Edits the source of Mbed TLS 3.6, Mbed TLS 4 or TF-PSA-Crypto, so that it uses this driver.

The PSA core generates only two of the calls from a driver's description, and leaves the others to
be written by hand. This writes all of them. It also makes the core let PureEdDSA through, derive
Ed25519 keys as PSA specifies, and keep the driver's keys from its own interruptible code. A second
run changes nothing.
"""

import argparse
import json
import re
from pathlib import Path

DRIVER = json.loads(Path(__file__).with_name("ed25519m4_psa.json").read_text())
ENTRY_POINTS = DRIVER["capabilities"][0]["entry_points"]
INCLUDE = f'#include "{DRIVER["headers"][0]}"\n'
OWNS = "ed25519m4_psa_owns"

# The generated files come after their templates, so that a build does not take them for stale.
WRAPPERS = ("psa_crypto_driver_wrappers.h", "psa_crypto_driver_wrappers_no_static.c")
TEMPLATES = tuple(f"{name}.jinja" for name in WRAPPERS)


def call_driver(text: str, entry_point: str) -> str:
    """Makes the entry point's wrapper try the driver first, for a key in local storage."""
    function = f"{DRIVER['prefix']}_{DRIVER['type']}_{entry_point}"
    wrapper = rf"\bpsa_driver_wrapper_{entry_point}\(([^)]*)\)\s*\{{"
    found = re.search(wrapper + r".*?case PSA_KEY_LOCATION_LOCAL_STORAGE:\n", text, re.DOTALL)
    if not found or function in text:
        return text
    # The driver interface has no place for the custom parameters of key generation.
    names = re.findall(r"(\w+)\s*(?:,|$)", found[1].strip())
    arguments = ", ".join(x for x in names if not x.startswith(("custom", "params")))
    lines = (
        f"status = {function}({arguments});",
        "if (status != PSA_ERROR_NOT_SUPPORTED)",
        "    return status;",
    )
    call = "".join(f"{' ' * 12}{line}\n" for line in lines)
    return text[: found.end()] + call + text[found.end() :]


def with_driver(text: str) -> str:
    for entry_point in ENTRY_POINTS:
        text = call_driver(text, entry_point)
    mark = "/* BEGIN-driver headers */\n"
    return text if INCLUDE in text else text.replace(mark, mark + INCLUDE)


def with_pure_eddsa(function: str) -> str:
    """The core refuses to sign or verify a message by an algorithm that names no hash."""
    allow = "    if (input_is_message && alg == PSA_ALG_PURE_EDDSA) return PSA_SUCCESS;\n"
    return function.replace("{\n", "{\n" + allow, 1)


def with_derivation(function: str) -> str:
    """The core forces X25519's bits in an Ed25519 seed. This puts a first branch before its choice
    by the key's type. The driver's import, which follows, forces them in X25519 keys alone."""
    branch = f"""\
    if ({OWNS}(slot->attr.type, bits)) {{
        data = mbedtls_calloc(1, bytes);
        if (data == NULL) return PSA_ERROR_INSUFFICIENT_MEMORY;
        status = psa_key_derivation_output_bytes(operation, data, bytes);
        if (status != PSA_SUCCESS) goto exit;
    }} else
"""
    choice = r"^(?=#if .*ECC_KEY_PAIR_DERIVE(.*\\\n)*.*\n +if \(PSA_KEY_TYPE_IS_ECC\()"
    return re.sub(choice, branch, function, count=1, flags=re.MULTILINE)


def with_refusal(function: str) -> str:
    """An interruptible operation asks no driver, and would hand our keys to the built-in code."""
    built_in = r"(?<=status = )(?=mbedtls_psa_\w+_iop_setup\([^;]*?(&?[\w>-]*attr\w*)[,)])"
    owned = rf"{OWNS}(psa_get_key_type(\1), psa_get_key_bits(\1))"
    return re.sub(built_in, rf"{owned} ?\n        PSA_ERROR_NOT_SUPPORTED : ", function)


def core_with_driver(text: str) -> tuple[str, list[str]]:
    """The new psa_crypto.c, and the functions in which an edit found no place."""
    # Each function's edit, and the text that shows it to be there.
    changes = {
        "psa_sign_verify_check_alg": (with_pure_eddsa, "PSA_ALG_PURE_EDDSA)"),
        "psa_generate_derived_key_internal": (with_derivation, OWNS),
    }
    # TF-PSA-Crypto 1.0 has three of these, and Mbed TLS 3.6 has none.
    changes |= dict.fromkeys(re.findall(r"\bpsa_\w+_iop_setup(?=\()", text), (with_refusal, OWNS))
    missing = []
    for name, (edit, sign) in changes.items():
        found = re.search(rf"psa_status_t {name}\([^)]*\)\s*\{{.*?\n\}}", text, re.DOTALL)
        if found and sign in found[0]:
            continue
        if found and sign in (function := edit(found[0])):
            text = text.replace(found[0], function)
        else:
            missing.append(name)
    return text, missing


def edits(root: Path) -> dict[Path, str]:
    """The new text of each file. It stops, with nothing written, if any edit finds no place."""
    wrappers = {
        path: with_driver(path.read_text("utf-8"))
        for name in (*TEMPLATES, *WRAPPERS)
        for path in root.rglob(name)
    }
    cores = {path: core_with_driver(path.read_text("utf-8")) for path in root.rglob("psa_crypto.c")}
    if not wrappers or not cores:
        raise SystemExit(f"{root} is not a source tree of Mbed TLS or TF-PSA-Crypto: no PSA core")
    missing = [path.name for path, text in wrappers.items() if INCLUDE not in text]
    missing += [name for _, names in cores.values() for name in names]
    for names in TEMPLATES, WRAPPERS:
        if text := "".join(text for path, text in wrappers.items() if path.name in names):
            missing += [
                x for x in ENTRY_POINTS if f"{DRIVER['prefix']}_transparent_{x}(" not in text
            ]
    if missing:
        raise SystemExit(
            f"Nothing was written: this PSA core has no known place for {', '.join(missing)}"
        )
    return wrappers | {path: text for path, (text, _) in cores.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, metavar="DIR", help="the top of the source tree")
    for path, text in edits(parser.parse_args().root).items():
        if text != path.read_text("utf-8"):
            path.write_bytes(text.encode())
            print(f"Edited {path}")
