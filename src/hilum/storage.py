"""A part as a folder: `model.json`, `arrays.safetensors`, and a file per network."""

import json
import shutil
import zlib
from pathlib import Path
from typing import Any, TypeVar

import safetensors.numpy
from pydantic import ValidationError

from hilum.errors import HilumError, first_fault
from hilum.parts import Part, Shelf

FORMAT_VERSION = 1
MANIFEST = "model.json"
ARRAYS = "arrays.safetensors"
_CHUNK = 1 << 20

Stored = TypeVar("Stored", bound=Part)


def write_part(part: Part, folder: Path, *, suffix: str = ".safetensors") -> None:
    shelf = Shelf(suffix=suffix)
    content = part.model_dump(mode="json", context=shelf)
    folder.mkdir()
    files = {ARRAYS: safetensors.numpy.save(shelf.arrays), **shelf.blobs}
    for name, blob in files.items():
        if isinstance(blob, Path):
            shutil.copyfile(blob, folder / name)
        else:
            (folder / name).write_bytes(blob)
    manifest = {
        "format_version": FORMAT_VERSION,
        "checksums": {name: _file_checksum(folder / name) for name in files},
        "content_checksum": _content_checksum(content),
        "content": content,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")


def read_part(kind: type[Stored], folder: Path) -> Stored:
    if not (folder / MANIFEST).is_file():
        raise HilumError(
            f"{folder} is not a model folder: it has no {MANIFEST}. "
            "Give the folder that `hilum train --out` wrote."
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if (version := manifest["format_version"]) > FORMAT_VERSION:
            raise HilumError(
                f"{folder} was written by a newer release of hilum (format version {version}; "
                f"this one reads up to {FORMAT_VERSION}). Upgrade hilum to open it."
            )
        files = {name: folder / Path(name).name for name in manifest["checksums"]}
        for name, path in files.items():
            if not path.is_file() or _file_checksum(path) != manifest["checksums"][name]:
                raise _damaged(folder, f"{name} is missing or fails its checksum.")
        if _content_checksum(manifest["content"]) != manifest["content_checksum"]:
            raise _damaged(folder, f"{MANIFEST} fails its checksum.")
        arrays = safetensors.numpy.load_file(files.pop(ARRAYS))
        shelf = Shelf(arrays, {name: path.resolve() for name, path in files.items()})
        return kind.model_validate(manifest["content"], context=shelf)
    except HilumError:
        raise
    except ValidationError as error:
        raise _damaged(folder, first_fault(error)) from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{MANIFEST} cannot be read ({error!r}).") from error


def _damaged(folder: Path, cause: str) -> HilumError:
    return HilumError(f"The model folder {folder} is damaged: {cause} Copy or train it again.")


def _content_checksum(content: Any) -> str:
    return f"{zlib.crc32(json.dumps(content).encode()):08x}"


def _file_checksum(path: Path) -> str:
    """CRC-32 finds damage, which is all that it is for, several times sooner than a hash."""
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"
