"""Joins the library's sources into one C file and one assembly file, beside its two headers.

Each source follows the last, with the headers that it includes written out in place. Its #defines
end with it. Its other private names do not, so no two sources of one build may share a static
name, a type, a label or an assembler macro.
"""

import posixpath
import re
from collections.abc import Container, Iterator, Mapping

from .. import __version__
from .library import OPTIONS_HEADER

HEADER = "ed25519m4.h"
GROUP_HEADER = "ed25519m4_group.h"  # only for its callers: the other three files build without it
C_SOURCE = "ed25519m4.c"
# Not ed25519m4.S, because many builds would give both objects one name.
ASSEMBLY = "ed25519m4_kernels.S"

_PUBLIC_HEADER = "include/" + HEADER
_INCLUDE = re.compile(r'#include "([^"]+)"')
_MACRO = re.compile(r"^#define (\w+)", re.MULTILINE)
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
    joiner = _Joiner(texts)
    parts = [*joiner.lines("src/start", start)]
    words = {x: set(re.findall(r"\w+", texts[x])) for x in sorted(texts) if x.endswith(suffix)}
    for source in words:
        text = _kept_apart(texts[source], set().union(*(words[x] for x in words if x != source)))
        # A header that only other sources include may have a macro of the same name.
        macros = sorted(set(_MACRO.findall(text)))
        parts.append(f"\n/* ======== {source} ======== */\n")
        parts += [f'#pragma push_macro("{x}")\n#undef {x}\n' for x in macros]
        parts += joiner.lines(source, text)
        parts += [f'#pragma pop_macro("{x}")\n' for x in macros]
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
