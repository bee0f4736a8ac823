"""Joins the library's sources into one C file and one assembly file, beside its two headers.

Each source follows the last, with the headers that it includes written out in place. Where two
files have a private name in common, the source's gets its file's name appended: a static `start`
in verify.c becomes `start_in_verify`.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from pathlib import PurePosixPath

from .. import __version__
from .library import OPTIONS_HEADER
from .private_names import macros, private_names, renamed

HEADER = "ed25519m4.h"
GROUP_HEADER = "ed25519m4_group.h"  # only for its callers: the other three files build without it
C_SOURCE = "ed25519m4.c"
# Not ed25519m4.S, because many builds would give both objects one name.
ASSEMBLY = "ed25519m4_kernels.S"

_PUBLIC_HEADER = "include/" + HEADER
_INCLUDE = re.compile(r'#include "([^"]+)"')
_GUARD = re.compile(r"#ifndef (\w+_H)\n#define \1\n")
_DEFINITION = re.compile(
    r"^(?!.*\bstatic )(?:\w[\w *]*)?\b(e(?:m4|d25519m4)_\w+)\([^;{]*\) \{", re.MULTILINE
)
# kernels/registers.h pushes a pragma, and this pops it. It is included once, so it pops once.
_END_OF_SOURCE = "EM4_END_OF_SOURCE\n"
# The builds that a folder's assembler macros are for. Those of any other folder are for Thumb-2.
_MACROS_SERVE = {
    "src/kernels": "defined(__arm__)",
    "src/kernels/armv6m": "EM4_KERNEL_SET == EM4_ARMV6M",
}

_C_START = f"""\
#include "{HEADER}"

#if defined(ED25519M4_CHECKED) && ED25519M4_CHECKED
#error "The checking build needs the sources apart: export without --amalgamated"
#endif

/* Clang excuses an inline function that nothing calls only while it is in a header. */
#pragma GCC diagnostic ignored "-Wunused-function"

/* Marks a function that other sources call. Inlined there, it would take more flash, and make stack
 * frames larger than the library's wipes expect. */
#if __has_attribute(noipa)
#define EM4_APART_FROM_CALLERS __attribute__((noipa))
#else
#define EM4_APART_FROM_CALLERS __attribute__((noinline))
#endif
"""


class _Joiner:
    """Writes out includes, but not a header that is certain to have been read already."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        # The branches of #if around the current line, each a unique object.
        self._branches: list[object] = []
        self._read_within: dict[str, list[object]] = {_PUBLIC_HEADER: [], OPTIONS_HEADER: []}

    def _is_read(self, name: str) -> bool:
        within = self._read_within.get(name)
        if within is None:
            return False
        return name.endswith(".inc") or within == self._branches[: len(within)]

    def lines(self, name: str, text: str) -> Iterator[str]:
        # A header's own guard does not count as a branch.
        guard, depth = _GUARD.search(text), len(self._branches)
        for line in text.splitlines(keepends=True):
            if included := _INCLUDE.match(line):
                yield from self._include(name, included[1])
                continue
            if line.startswith(("#elif", "#else", "#endif")) and len(self._branches) > depth:
                self._branches.pop()
            if line.startswith(("#if", "#elif", "#else")) and not (
                guard and guard[0].startswith(line)
            ):
                self._branches.append(object())
            if line != _END_OF_SOURCE:
                yield line

    def _include(self, includer: str, spelling: str) -> Iterator[str]:
        name = posixpath.normpath(posixpath.join(posixpath.dirname(includer), spelling))
        name = _PUBLIC_HEADER if spelling == HEADER else name
        if not self._is_read(name):
            self._read_within[name] = [*self._branches]
            yield f"/* ---- {name} ---- */\n"
            yield from self.lines(name, self._texts[name])


def _kept_apart(text: str, others: Container[str]) -> str:
    """Marks each function that `text` defines, and whose name is among the words `others`."""

    def marked(found: re.Match[str]) -> str:
        return "EM4_APART_FROM_CALLERS " * (found[1] in others) + found[0]

    return _DEFINITION.sub(marked, text)


def _joined(texts: Mapping[str, str], suffix: str, start: str) -> str:
    """`start`, as if it were a file in src/, and then every source with that suffix."""
    is_assembly = suffix == ".S"
    kinds = (suffix, ".h", ".inc") if is_assembly else (suffix, ".h")
    names = {x: private_names(text, is_assembly) for x, text in texts.items() if x.endswith(kinds)}
    # The assembler's macros ignore case.
    uses = Counter(name.lower() for found in names.values() for name in found)

    joiner = _Joiner(texts)
    parts = [*joiner.lines("src/start", start)]
    sources = sorted(x for x in names if x.endswith(suffix))
    words = {x: set(re.findall(r"\w+", texts[x])) for x in sources}
    for source in sources:
        ending = f"_in_{PurePosixPath(source).stem}"
        changes = {x: x + ending for x in names[source] if uses[x.lower()] > 1}
        text = renamed(texts[source], changes, is_assembly)
        if not is_assembly:
            text = _kept_apart(text, set().union(*(words[x] for x in sources if x != source)))
        parts += [f"\n/* ======== {source} ======== */\n", *joiner.lines(source, text)]
        parts += [f"#undef {macro}\n" for macro in sorted(macros(text))]
    return "".join(parts)


def amalgamation(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The four files, from those of a library."""
    texts = {x: data.decode() for x, data in files.items() if x.startswith(("include/", "src/"))}
    # The assembly's sources include their macros each under a test of its own. Here they are read
    # once, before all of the sources.
    assembly_start = '#include "kernels/kernels.h"\n'
    for folder, name in sorted(posixpath.split(x) for x in texts if x.endswith(".inc")):
        test = _MACROS_SERVE.get(folder, "defined(EM4_THUMB2_ASSEMBLY)")
        assembly_start += f'#if {test}\n#include "{folder[4:]}/{name}"\n#endif\n'
    bodies = {
        HEADER: f"/*\n{files['LICENSE'].decode()}*/\n\n{texts[OPTIONS_HEADER]}\n"
        f"#ifndef __ASSEMBLER__\n{texts[_PUBLIC_HEADER]}#endif\n",
        GROUP_HEADER: texts["include/" + GROUP_HEADER],
        C_SOURCE: _C_START + _joined(texts, ".c", '#include "em4_compiler.h"\n') + _END_OF_SOURCE,
        ASSEMBLY: f'#include "{HEADER}"\n' + _joined(texts, ".S", assembly_start),
    }
    notice = f"/* ed25519m4 {__version__}, joined by `ed25519m4 export --amalgamated`. */\n"
    return {name: (notice + body).encode() for name, body in bodies.items()}
