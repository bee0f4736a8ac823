"""keygen, pubkey, sign and verify, alone and with the real openssl, ssh-keygen and imgtool."""

import base64
import hashlib
import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from nacl.signing import SigningKey
from support import snapshot

from ed25519m4 import Ed25519PrivateKey
from ed25519m4.cli import main

SEED = bytes(range(160, 192))
SODIUM = SigningKey(SEED)
PUBLIC = bytes(SODIUM.verify_key)
MESSAGE = bytes(range(256)) * 2000
COMMAND = f"{shlex.quote(sys.executable)} -m ed25519m4"
IMGTOOL = shlex.quote(str(Path(sys.executable).with_name("imgtool")))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("seed").write_bytes(SEED + PUBLIC)
    Path("bare").write_bytes(SEED)
    Path("public").write_bytes(PUBLIC)
    Path("message").write_bytes(MESSAGE)
    Path("signature").write_bytes(SODIUM.sign(MESSAGE).signature)
    Path("password").write_text("pass wörd \n", "utf-8")


@pytest.fixture
def run(capfdbinary):
    """Runs a command in this process. It returns the output, or the line of a failure."""

    def run(line, status=0):
        assert main(shlex.split(line)) == status, capfdbinary.readouterr().err
        out, err = capfdbinary.readouterr()
        assert not status or (not out and err.count(b"\n") == 1)
        return err.decode() if status else out

    return run


def shell(line, status=0, **options):
    """With no terminal, so that nothing can ask for a password."""
    done = subprocess.run(line, shell=True, capture_output=True, start_new_session=True, **options)
    assert done.returncode == status, done.stderr
    return done.stderr.decode() if status else done.stdout


@pytest.mark.parametrize("format", ["pem", "der"])
@pytest.mark.parametrize("encrypted", [False, True])
@pytest.mark.parametrize("maker", ["ours", "openssl"])
def test_openssl(maker, encrypted, format, run):
    ours = "--password-file password" * encrypted
    if maker == "ours":
        run(f"keygen -o key --format {format} {ours}")
    else:
        lock = "-v2 aes256 -passout file:password" if encrypted else "-nocrypt"
        convert = f"openssl pkcs8 -topk8 {lock} -outform {format} -out key"
        shell(f"openssl genpkey -algorithm ed25519 | {convert}")
    run(f"pubkey key {ours} --format {format} -o key.pub")
    theirs = (
        f"openssl pkey -in key -inform {format} -passin file:password -pubout -outform {format}"
    )
    assert Path("key.pub").read_bytes() == shell(theirs)

    pkeyutl = f"openssl pkeyutl -rawin -in message -keyform {format}"
    shell(f"{pkeyutl} -sign -inkey key -passin file:password -out theirs")
    run("verify -k key.pub -s theirs message")
    run(f"sign -k key {ours} message -o ours")
    shell(f"{pkeyutl} -verify -pubin -inkey key.pub -sigfile ours")
    if encrypted:
        assert "password is wrong" in run("sign -k key --password-file public message", 2)


def test_x25519_keys_with_openssl(run):
    run("keygen --type x25519 -o key")
    assert run("pubkey key") == shell("openssl pkey -in key -pubout")
    assert "X25519" in run("sign -k key message", 2)
    assert "OpenSSH" in run("pubkey key --format openssh", 2)


@pytest.mark.parametrize("password", ["", "pass wörd "])
def test_ssh_keygen(password, run):
    ours = "--password-file password" * bool(password)
    shell(f"ssh-keygen -q -t ed25519 -a 1 -N '{password}' -C 'a comment' -f id")
    line = run(f"pubkey id {ours} --format openssh")
    assert line.split() == Path("id.pub").read_bytes().split()[:2]
    run(f"sign -k id {ours} message -o made")
    run("verify -k id.pub -s made message")

    run(f"keygen --format openssh {ours} -o key")
    Path("key.pub").write_bytes(shell(f"ssh-keygen -y -P '{password}' -f key"))
    assert run("pubkey key.pub") == run(f"pubkey key {ours}")


def test_imgtool(run):
    layout = "--header-size 32 --pad-header --align 4 --version 1.0 --slot-size 0x100000 message"
    shell(f"{IMGTOOL} keygen -t ed25519 -k theirs.pem")
    assert run("pubkey theirs.pem --format der") == shell(f"{IMGTOOL} getpub -k theirs.pem -e raw")

    # imgtool signs with our key, and we verify.
    run("keygen -o key.pem")
    run("pubkey key.pem -o key.pub")
    shell(f"{IMGTOOL} sign -k key.pem --sig-out theirs.sig {layout} signed.bin")
    shell(f"{IMGTOOL} sign -k key.pem --vector-to-sign digest {layout} digest")
    run("verify -k key.pub -s theirs.sig digest")

    # We sign, and imgtool makes and verifies the image.
    run("sign -k key.pem --format base64 digest -o ours.sig")
    shell(f"{IMGTOOL} sign --fix-sig ours.sig --fix-sig-pubkey key.pub {layout} ours.bin")
    assert b"correctly validated" in shell(f"{IMGTOOL} verify -k key.pub ours.bin")


@pytest.mark.parametrize("format", ["pem", "der", "openssh", "raw", "hex", "base64"])
def test_every_format_is_read_back(format, run):
    run(f"keygen --format {format} -o key")
    assert Path("key").stat().st_mode & 0o777 == 0o600
    run(f"pubkey key --raw-key private --format {format} -o key.pub")
    for encoding in "raw", "hex", "base64":
        run(f"sign -k key --raw-key private message --format {encoding} -o made --force")
        assert run("verify -k key.pub -s made message") == b"Good signature.\n"
        assert "does not match" in run("verify -k key.pub -s made seed", 1)


def test_variants(run):
    key, digest = Ed25519PrivateKey(SEED), hashlib.sha512(MESSAGE).digest()
    expected = {
        "": SODIUM.sign(MESSAGE).signature,
        "--context boot": key.sign(MESSAGE, context=b"boot"),
        "--prehash": key.sign_prehashed(digest),
        "--prehash --context boot": key.sign_prehashed(digest, context=b"boot"),
    }
    for options, signature in expected.items():
        assert run(f"sign -k seed message {options}") == signature
        Path("made").write_bytes(signature)
        for tried in expected:
            run(f"verify -k public -s made message {tried}", int(tried != options))


@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_c_array_links(language, run):
    run("pubkey seed --format c --name boot_key -o key.c")
    shell(f"cc -Wall -Wextra -pedantic -Werror -O2 -c -x{language} key.c")
    program = b"""#include <stdio.h>
        extern const unsigned char boot_key[32];
        int main(void) { fwrite(boot_key, 1, 32, stdout); }"""
    assert shell("cc key.o -xc - && ./a.out", input=program) == PUBLIC


def test_table_takes_an_encrypted_private_key(run):
    run("keygen -o key --password-file password")
    Path("password").write_text("pass wörd \r\nsecond line", "utf-8-sig")
    run("pubkey key --password-file password -o key.pub")
    table = run("table --name k --public-key key --password-file password")
    assert table == run("table --name k --public-key key.pub")
    assert "no terminal" in shell(f"{COMMAND} table --name k --public-key key", 2, input=b"word\n")


# One seed in 16 is also a valid public key, so no check of the point can tell the two apart.
TWO_FACED = bytes.fromhex("535fa30d7e25dd8a49f1536779734ec8286108d115da5045d77f3b4185d8f790")


@pytest.mark.parametrize("content", [TWO_FACED, TWO_FACED.hex().encode()], ids=["raw", "hex"])
@pytest.mark.parametrize(
    "line", ["table --name k --public-key bare", "pubkey bare", "sign message -k bare"]
)
def test_bare_bytes_are_used_only_as_the_user_says(line, content, run):
    Path("bare").write_bytes(content)
    refusal = run(f"{line} -o out", 2)
    assert "--raw-key private" in refusal and "535f" not in refusal and not Path("out").exists()
    Path("whole").write_bytes(TWO_FACED + bytes(SigningKey(TWO_FACED).verify_key))
    assert run(f"{line} --raw-key private") == run(line.replace("bare", "whole"))


@pytest.mark.parametrize("seed", [SEED, TWO_FACED])
def test_verify_refuses_and_shows_nothing_if_it_takes_a_seed_for_public(seed, run):
    Path("bare").write_bytes(seed)
    Path("signature").write_bytes(SigningKey(seed).sign(MESSAGE).signature)
    line = run("verify -k bare -s signature message", 1)
    assert "--raw-key private" in line and seed[:4].hex() not in line
    run("verify -k bare --raw-key private -s signature message")
    assert "--raw-key" not in run("verify -k bare --raw-key private -s signature public", 1)


def test_a_password_given_in_place_of_its_file_is_not_shown(run):
    assert "hunter2" not in run("keygen -o key --password-file hunter2", 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("keygen -o seed", "--force"),
        ("keygen -o dangling", "--force"),
        ("keygen -o absent/key", "no folder absent"),
        ("keygen -o . --force", "not a regular file"),
        ("keygen -o key --format hex --password-file password", "cannot be encrypted"),
        ("keygen -o key --password-file /dev/null", "not 0"),
        ("keygen -o key --type x25519 --format openssh", "OpenSSH"),
        ("pubkey bare -o out", "--raw-key"),
        ("pubkey bare --raw-key public -o out", "prime order"),
        ("pubkey public --raw-key public --format c --name 'a;b' -o out", "C identifier"),
        ("pubkey public --name a", "--format c"),
        ("pubkey seed --raw-key private -o ./seed --force", "also an input"),
        ("table --public-key seed --name k -o seed --force", "also an input"),
        ("sign -k absent message -o out", "a private key from the name given"),
        ("sign -k seed absent -o signature --force", "cannot read the message"),
        ("sign -k seed . -o out", "from .: Is a directory"),
        ("sign -k message seed -o out", "larger than"),
        ("sign -k seed message -o signature", "--force"),
        ("sign -k seed message --context '' -o out", "1 to 255"),
        ("sign -k - -", "only one input"),
        ("verify -k public -s - -", "only one input"),
        ("verify -k public -s public message", "32 bytes, not 64"),
        ("verify -k signature -s signature message", "expanded secret"),
        ("verify -k public -s signature absent", "No such file"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(line, cause, run):
    Path("dangling").symlink_to("elsewhere")
    before = snapshot()
    assert cause in run(line, 2)
    assert snapshot() == before


def test_one_pipe_is_not_two_inputs():
    """The first to read it would take all, and leave an empty message to sign."""
    assert "same pipe" in shell(f"cat seed | {COMMAND} sign -k /dev/stdin - -o out", 2)
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "line",
    [
        "{}",
        "pubkey {}",
        "pubkey seed {}",
        "pubkey seed --{}",
        "pubkey seed --raw-key {}",
        "pubkey seed --force={}",
        "pubkey seed --f={}",
        "sign --raw-key private -k {} message",
        "sign -k seed {}",
        "verify -k public -s {} message",
        "keygen -o key --password {}",
        "table --name k --public-key {}",
        "table --comb {}",
        "table --comb 3,5,17 --point {}",
    ],
)
def test_a_secret_in_any_place_is_not_shown(line, capfd):
    for secret in "+/8AAQIDzq", "zq 0xa1: zq", "zq'zq\"zq", "-----BEGIN zq\nzq\nzq", "-zq":
        whole = [word.format(secret) for word in line.split()]
        for words in whole, line.format(secret).split():
            with pytest.raises(SystemExit, match="2"):
                sys.exit(main(words))
            shown = "".join(capfd.readouterr())
            assert "zq" not in shown and "0xa1" not in shown and shown.count("\n") == 1


def test_a_wrong_password_for_a_cipher_with_a_tag(run):
    shell("ssh-keygen -q -t ed25519 -a 1 -N other -Z aes256-gcm@openssh.com -f id")
    assert "password is wrong" in run("pubkey id --password-file password", 2)


def test_a_failed_write_keeps_the_old_key():
    before = snapshot()
    for output in "seed --force", "new":
        assert "cannot write" in shell(f"ulimit -f 0; {COMMAND} keygen -o {output}", 2)
    assert snapshot() == before
    assert shell(f"{COMMAND} keygen -o - >/dev/full", 2).count("\n") == 1


def test_a_closed_stream():
    for redirection in "<&-", "<message >&-":
        assert "is closed" in shell(f"{COMMAND} sign -k seed - {redirection}", 2)


def test_secrets_are_closed_to_others():
    shell(
        f"umask 0; chmod 666 seed; {COMMAND} keygen -o seed --force && {COMMAND} keygen -o - >key"
    )
    assert {Path(name).stat().st_mode & 0o777 for name in ("seed", "key")} == {0o600}


def test_pipes_are_read_once():
    sign = f"{COMMAND} sign -k seed --format base64"
    assert base64.b64decode(shell(f"{sign} -", input=MESSAGE)) == Path("signature").read_bytes()
    shell(f"{sign} /dev/stdin | {COMMAND} verify -k public -s - message", input=MESSAGE)


def test_a_gigabyte_in_constant_memory():
    """The limit on memory is a quarter of the message."""
    with open("large", "wb") as file:
        file.truncate(1 << 30)
    limited = f"ulimit -d {1 << 18}; {COMMAND}"
    assert "does not match" in shell(f"{limited} verify -k public -s signature large", 1)


def on_terminal(line, *answers):
    """The exit status, and all that the terminal showed. Each answer follows a prompt."""
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        f"{COMMAND} {line}",
        shell=True,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    )
    os.close(theirs)
    shown = b""
    with open(ours, "r+b", buffering=0) as terminal:
        for count, answer in enumerate(answers, 1):
            while shown.count(b": ") < count:
                shown += terminal.read(1000)
            terminal.write(answer + b"\n")
        status = process.wait(60)
        return status, shown + terminal.read(1000)


def test_the_terminal_is_asked_for_passwords(run):
    assert on_terminal("keygen --encrypt -o key", b"hunter2", b"hunter3")[0] == 2
    assert on_terminal("keygen --encrypt -o key", b"hunter2", b"hunter2")[0] == 0
    Path("password").write_text("hunter2")
    status, shown = on_terminal("pubkey key --format hex", b"hunter2")
    assert status == 0 and b"hunter2" not in shown
    assert run("pubkey key --format hex --password-file password").strip() in shown
    assert b"binary" in on_terminal("sign -k seed message")[1]
