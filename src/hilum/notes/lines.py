"""Tell real line breaks from those that only wrap a long line."""

import re

_OTHER_BREAK = re.compile(r"\r(?!\n)|[\v\f\x1c-\x1f\x85\u2028\u2029]")
# A full line that runs on in lower case was broken by the editor, not by the writer.
_WRAP = re.compile(r"\n(?<=[^\n]{40}\n)(?= {0,8}[a-z])")


def unwrapped(text: str) -> str:
    """`text` at the same length, with a line feed at every real line break and nowhere else."""
    return _WRAP.sub(" ", _OTHER_BREAK.sub("\n", text.replace("\t", " ")))
