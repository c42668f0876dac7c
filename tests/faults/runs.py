"""The command in processes of its own, which can be killed and which log their costly work.

They are forked from one server that has the libraries loaded, so each costs only its work.
"""

import hashlib
import itertools
import multiprocessing
import os
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

ROUNDS = int(os.environ.get("HILUM_TEST_FAULT_ROUNDS", "1"))
"""Raise it for a longer search."""
CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.chmod", "open")
PRELOADED = [
    "hilum.cli.app",
    "hilum.encoders.convert",
    "hilum.methods.auto.fit",
    "hilum.methods.kg_attention.fitting",
    "hilum.workflows.adapt.run",
    "hilum.workflows.assemble",
    "hilum.workflows.embed",
    "sklearn.mixture",
    "timm",
]


def die_at(step, events=CHANGES, within=""):
    """SIGKILL just before the `step`th of these audit events on a path that holds `within`."""
    count = itertools.count(1)

    def hook(event, arguments):
        if event in events and within in str(arguments[:2]) and next(count) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)


def files_up_to(size):
    """A longer file then fails to be written, as on a full disk."""
    import resource

    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def started(work, *arguments):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=work, args=arguments)
    process.start()
    return process


@dataclass
class Run:
    """`hilum ARGUMENTS` in `folder`, with the cache in it. `fault` is called first."""

    folder: Path
    arguments: list
    fault: object = None

    def __post_init__(self):
        self._log = self.folder.parent / f"{uuid4().hex}.log"
        self._log.touch()
        self.process = started(_command, self.folder, self.arguments, self.fault, self._log)
        while self.process.is_alive() and not self._log.stat().st_size:
            time.sleep(0.005)
        self._began = time.monotonic()

    def ended(self, kill_after=None):
        self.process.join(120 if kill_after is None else kill_after)
        self.process.kill()
        self.process.join()
        self.status, self.seconds = self.process.exitcode, time.monotonic() - self._began
        self.said = self._log.with_suffix(".said").read_text()
        assert "Traceback" not in self.said, self.said
        return self

    def logged(self, kind):
        """A list of words for each piece of work of this kind, in order."""
        lines = (line.split() for line in self._log.read_text().splitlines())
        return [words for first, *words in lines if first == kind]


def _command(folder, arguments, fault, path):
    from hilum.cli.app import main

    os.chdir(folder)
    os.environ["HILUM_CACHE"] = str(folder / "cache")
    said = os.open(path.with_suffix(".said"), os.O_WRONLY | os.O_CREAT)
    os.dup2(said, 1)
    os.dup2(said, 2)
    _log_work(os.open(path, os.O_WRONLY | os.O_APPEND))
    if fault:
        fault()
    main([str(argument) for argument in arguments])


def _log_work(descriptor):
    from hilum.encoders.image import ImageEncoder
    from hilum.training.loop import Loop

    encode, run = ImageEncoder.encode, Loop.run

    def log(*words):
        os.write(descriptor, f"{' '.join(words)}\n".encode())

    def logged_encode(self, frames):
        log("encoded", *(hashlib.sha256(frame.tobytes()).hexdigest()[:12] for frame in frames))
        return encode(self, frames)

    def logged_run(self, checkpoints, *rest):
        self.learner.register_forward_pre_hook(lambda *_: log("step", checkpoints.name))
        logits = run(self, checkpoints, *rest)
        log("fitted", checkpoints.name)
        return logits

    ImageEncoder.encode, Loop.run = logged_encode, logged_run
    log("began")
