"""Tell the line breaks that end a thought from those that only wrap it."""

import re

_LONE_RETURN = re.compile(r"\r(?!\n)")
# A full line that runs on in lower case was broken by the editor, not by the writer.
_WRAP = re.compile(r"\n(?<=[^\n]{40}\n)(?=[ \t]{0,8}[a-z])")


def unwrapped(text: str) -> str:
    """`text` at the same length, with a line feed at every real line break and nowhere else."""
    return _WRAP.sub(" ", _LONE_RETURN.sub("\n", text))
