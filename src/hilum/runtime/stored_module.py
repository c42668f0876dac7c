"""The base class of every PyTorch module that a model folder can hold."""

from hilum.runtime.torch_runner import StoredModule

__all__ = ["StoredModule"]
