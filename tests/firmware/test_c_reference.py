"""The examples of c-reference.md and group.md compile with no warning, and succeed on QEMU."""

import pytest
from c_examples import IMAGE, failing
from programs import GROUP_CALLS, PUBLIC_CALLS
from support import DOCS, code_blocks

from ed25519m4.backends.declarations import declarations

EXAMPLES = code_blocks("c-reference.md", "c") + code_blocks("group.md", "c")


def test_every_example_succeeds():
    assert len(EXAMPLES) >= 6 and failing(EXAMPLES) == []


def test_the_examples_that_verify_an_image_refuse_another():
    about_images = [n for n, body in enumerate(EXAMPLES) if "image_signature" in body]
    assert about_images and failing(EXAMPLES, IMAGE[:-1]) == about_images


@pytest.mark.parametrize("call", PUBLIC_CALLS)
def test_the_page_gives_each_call_with_its_parameters(call):
    names = ", ".join(parameter.name for parameter in declarations().functions[call].parameters)
    page = DOCS / ("group.md" if call in GROUP_CALLS else "c-reference.md")
    assert f"`{call}({names})`" in page.read_text("utf-8")
