"""Kills the writing of two folders before each of its steps, and then the undoing likewise.

    python -m faults.stepwise FOLDER HAD GETS

It is a program of its own because a small process forks far sooner than pytest's.
"""

import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import filelock  # noqa: F401 (or its import would be most of the steps)
from faults.runs import die_at

from hilum.files import recover, replacing_together

PAIR = "model", "model.private"


def write_pair(home, text, private=True):
    with replacing_together(*(home / name for name in PAIR)) as drafts:
        for draft in drafts[: 1 + private]:
            draft.mkdir()
            for name in "ab":
                (draft / name).write_text(text)


def seen(home):
    """The text of each folder, which must be whole; None for one that is absent."""
    texts = [
        {(home / folder / name).read_text() for name in "ab"}
        if (home / folder).exists()
        else {None}
        for folder in PAIR
    ]
    return tuple(text for (text,) in texts)


def killed_at(step, work, *arguments):
    if not (child := os.fork()):
        die_at(step)
        work(*arguments)
        os._exit(0)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return bool(status)


def kill_at_every_step(home, had, gets):
    """`had` and `gets` count the folders."""
    before, after = (
        tuple(text if place < count else None for place in range(2))
        for text, count in (("old", had), ("new", gets))
    )
    outcomes = set()
    for step in itertools.count(1):
        shutil.rmtree(home)
        home.mkdir()
        if had:
            write_pair(home, "old", had == 2)
        killed = killed_at(step, write_pair, home, "new", gets == 2)
        for again in itertools.count(1) if seen(home) not in (before, after) else ():
            assert seen(home)[0] is None or seen(home) == before, (step, again)
            outcomes.add("between")
            if not killed_at(again, recover, home / "model"):
                break
        recover(home / "model")
        outcomes.add(seen(home))
        assert not list(home.glob(".*")), step
        if not killed:
            break
    assert seen(home) == after
    assert outcomes == {before, "between", after}


if __name__ == "__main__":
    kill_at_every_step(Path(sys.argv[1]), *map(int, sys.argv[2:]))
