"""Encoders by hub name or folder. Each is converted once, and then opens without PyTorch."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from filelock import FileLock

from hilum.cache.store import ENCODERS, cache_folder, cache_key
from hilum.console import say
from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.errors import HilumError
from hilum.files import replacing
from hilum.storage import read_part, write_part

CONVERSION = 2
"""Raise it when `backbones` or `convert` change what an encoder gives."""

Encoder = TypeVar("Encoder", ImageEncoder, TextEncoder)


def image_encoder(
    name: str,
    size: int = 224,
    *,
    regional: bool = False,
    zoned: bool = False,
    shallow: bool = False,
    patches: bool = False,
) -> ImageEncoder:
    """`name` is a timm or transformers model: a hub name, or a folder.

    The flags choose what is read and how it is pooled; see `runtime.pooling`.
    """
    options = size, regional, zoned, shallow, patches
    return _encoder(ImageEncoder, cache_folder(), name, _folder_state(name), *options)


def text_encoder(name: str) -> TextEncoder:
    """`name` is a transformers model: a hub name, or a folder."""
    return _encoder(TextEncoder, cache_folder(), name, _folder_state(name))


def _folder_state(name: str) -> tuple[object, ...]:
    """Changes when a folder's files do. A hub name stays at the revision first fetched."""
    files = sorted(Path(name).resolve().iterdir()) if Path(name).is_dir() else []
    return tuple((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)


@cache
def _encoder(
    kind: type[Encoder], root: Path, name: str, state: tuple[object, ...], *options: int
) -> Encoder:
    key = cache_key(kind.__name__, name, state, options, CONVERSION).hex()[:32]
    folder = root / ENCODERS / key
    with FileLock(root / ENCODERS / f"{key}.lock"):
        with suppress(HilumError):
            return read_part(kind, folder)
        encoder = _converted(kind, name, *options)
        with replacing(folder) as draft:
            write_part(encoder, draft)
        return read_part(kind, folder)


def _converted(kind: type[Encoder], name: str, *options: int) -> Encoder:
    say(f"Loading the encoder {name}")
    work = _converter(kind, name)
    try:
        return work(name, *options)
    except HilumError as error:
        raise HilumError(f"The encoder {name!r} is refused: {error}") from error
    except Exception as error:  # The hub, timm and transformers have no common error class.
        if _is_gated(name, error):
            raise HilumError(
                f"The encoder {name!r} is gated: its publisher must grant you access. Accept the "
                f"terms at https://huggingface.co/{name}, then run `hf auth login` or set HF_TOKEN."
            ) from error
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise HilumError(
            f"The encoder {name!r} could not be downloaded or loaded: {cause} Check the name "
            "(publisher/model) and the network, or download it elsewhere and give its folder to "
            "--image-encoder or --text-encoder."
        ) from error


def _converter(kind: type[Encoder], name: str) -> Callable:
    from hilum.encoders import dinov2

    if kind is ImageEncoder and name in dinov2.ARCHITECTURES and not Path(name).is_dir():
        return dinov2.convert_dinov2
    from hilum.encoders import convert

    return convert.convert_image_encoder if kind is ImageEncoder else convert.convert_text_encoder


def _is_gated(name: str, error: Exception) -> bool:
    """transformers wraps the hub's refusal, or reports a missing file, so the hub is asked."""
    from huggingface_hub import auth_check
    from huggingface_hub.errors import GatedRepoError

    if Path(name).is_dir() or isinstance(error, GatedRepoError):
        return isinstance(error, GatedRepoError)
    try:
        auth_check(name)
    except Exception as answer:
        return isinstance(answer, GatedRepoError)
    return False
