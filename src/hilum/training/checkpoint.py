"""The state of one fit, in one safetensors file that is replaced whole or not at all."""

import json
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from hilum.console import say
from hilum.errors import HilumError
from hilum.files import replacing

MIN_INTERVAL = 5.0
"""Seconds between checkpoints, at least."""
WORK_PER_SAVE = 30
"""Training runs this many times as long as the last save took before it saves again."""
_LABEL = "label"

Tensors = dict[str, Tensor]


@dataclass
class Snapshot:
    facts: dict[str, float] = field(default_factory=dict)
    tensors: dict[str, Tensors] = field(default_factory=dict)
    """Named tensors by section."""


class Checkpoint:
    """`identity` tells fits apart: a file with another, or a damaged one, is not resumed."""

    def __init__(self, folder: Path, identity: str) -> None:
        self._path = folder / "checkpoint.safetensors"
        self._identity = identity
        self._warned = False
        self._next_save = time.monotonic() + MIN_INTERVAL

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_save

    def load(self) -> Snapshot | None:
        try:
            tensors = safetensors.torch.load(self._path.read_bytes())
            label = json.loads(tensors.pop(_LABEL).numpy().tobytes())
            if label["checksum"] != self._checksum(label["facts"], tensors):
                return None
        except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError):
            return None
        snapshot = Snapshot(label["facts"])
        for key, value in tensors.items():
            section, _, name = key.partition("/")
            snapshot.tensors.setdefault(section, {})[name] = value
        return snapshot

    def save(self, snapshot: Snapshot) -> None:
        """A full disk does not stop the fit."""
        started = time.monotonic()
        tensors = {
            f"{section}/{name}": value.cpu().contiguous().clone()
            for section, named in snapshot.tensors.items()
            for name, value in named.items()
        }
        label = {"facts": snapshot.facts, "checksum": self._checksum(snapshot.facts, tensors)}
        tensors[_LABEL] = torch.tensor(list(json.dumps(label).encode()), dtype=torch.uint8)
        try:
            with replacing(self._path) as draft:
                draft.touch(mode=0o600)
                draft.write_bytes(safetensors.torch.save(tensors))
        except HilumError as error:
            if not self._warned:
                self._warned = True
                say(f"{error} The fit goes on, but would start afresh if it were interrupted.")
        ended = time.monotonic()
        self._next_save = ended + max(MIN_INTERVAL, WORK_PER_SAVE * (ended - started))

    def _checksum(self, facts: dict[str, float], tensors: Tensors) -> int:
        checksum = zlib.crc32(repr((self._identity, facts)).encode())
        for name, value in sorted(tensors.items()):
            checksum = zlib.crc32(repr((name, value.dtype, value.shape)).encode(), checksum)
            if value.numel():
                checksum = zlib.crc32(value.flatten().view(torch.uint8).numpy().data, checksum)
        return checksum
