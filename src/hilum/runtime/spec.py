"""What is stored of a network, which is all that a back end needs to run it."""

from typing import Any

from hilum.parts import Blob, Part


class NetworkSpec(Part):
    """`architecture` is a name in `ARCHITECTURES`, whose class is built as `cls(**config)`."""

    architecture: str
    config: dict[str, Any]
    weights: Blob
    reduced_precision: bool = False
    """Whether it may take a faster path than PyTorch in float32, where the machine has one."""
