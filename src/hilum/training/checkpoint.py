"""The state of one fit, in one safetensors file that is replaced whole or not at all."""

import json
import time
from dataclasses import dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
from torch import Tensor

from hilum.errors import HilumError

LEAST_INTERVAL = 5.0
"""Seconds between checkpoints, at least."""
WORK_PER_SAVE = 30
"""Training runs this many times as long as the last save took before it saves again."""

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
        self._next_save = time.monotonic() + LEAST_INTERVAL

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next_save

    def load(self) -> Snapshot | None:
        try:
            with safetensors.safe_open(self._path, framework="pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("identity") != self._identity:
                    return None
                snapshot = Snapshot(json.loads(metadata["facts"]))
                for key in file.keys():  # noqa: SIM118 (the file is no dictionary)
                    section, _, name = key.partition("/")
                    snapshot.tensors.setdefault(section, {})[name] = file.get_tensor(key).clone()
                return snapshot
        except (OSError, safetensors.SafetensorError):
            return None

    def save(self, snapshot: Snapshot) -> None:
        started = time.monotonic()
        tensors = {
            f"{section}/{name}": value.cpu().contiguous().clone()
            for section, named in snapshot.tensors.items()
            for name, value in named.items()
        }
        metadata = {"identity": self._identity, "facts": json.dumps(snapshot.facts)}
        draft = self._path.with_suffix(".draft")
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            safetensors.torch.save_file(tensors, draft, metadata)
            draft.replace(self._path)
        except (OSError, safetensors.SafetensorError) as error:
            raise HilumError(
                f"Cannot write the checkpoint {self._path}: {error}. Free some space there."
            ) from error
        ended = time.monotonic()
        self._next_save = ended + max(LEAST_INTERVAL, WORK_PER_SAVE * (ended - started))
