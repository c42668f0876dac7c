"""A part as a folder: `model.json`, `arrays.safetensors`, and a file per network."""

import errno
import json
import shutil
import zlib
from pathlib import Path
from typing import Any, Self, TypeVar

import safetensors.numpy
from pydantic import ValidationError

from hilum.errors import HilumError, first_fault
from hilum.migrations import migrated
from hilum.parts import Part, SerialisationContext

FORMAT_VERSION = 5
MANIFEST = "model.json"
ARRAYS = "arrays.safetensors"
NETWORKS = "network-*"
_CHUNK = 1 << 20

Stored = TypeVar("Stored", bound=Part)


class CheckedFile(type(Path())):  # type: ignore[misc]
    """A network's file is read when the network first runs, and must still be the checked one."""

    _stamp: tuple[int, int] | None = None

    @classmethod
    def at(cls, path: Path) -> Self:
        file = cls(path.resolve())
        file._stamp = _stamp(path)
        return file

    def __fspath__(self) -> str:
        if self._stamp and self._stamp != _stamp(Path(str(self))):
            raise HilumError(f"{self} has changed or gone since it was opened. Open it again.")
        return str(self)


def write_part(
    part: Part, folder: Path, *, suffix: str = ".safetensors", beside: Path | None = None
) -> None:
    """With `beside`, `folder` is its name plus a suffix, and opens only beside that same part."""
    context = SerialisationContext(suffix=suffix)
    content = part.model_dump(mode="json", context=context)
    folder.mkdir()
    try:
        safetensors.numpy.save_file(context.arrays, folder / ARRAYS)  # With no copy in memory.
    except safetensors.SafetensorError as error:
        raise OSError(errno.EIO, str(error)) from error
    for name, blob in context.blobs.items():
        if isinstance(blob, Path):
            shutil.copyfile(blob, folder / name)
        else:
            (folder / name).write_bytes(blob)
    manifest = {
        "format_version": FORMAT_VERSION,
        "checksums": {name: _file_checksum(folder / name) for name in (ARRAYS, *context.blobs)},
        "content_checksum": _content_checksum(content),
        **({"beside": _identity(beside)} if beside else {}),
        "content": content,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, ensure_ascii=False), "utf-8")
    shutil.copymode(folder / MANIFEST, folder / ARRAYS)  # `save_file` ignores the umask.


def read_part(kind: type[Stored], folder: Path) -> Stored:
    try:
        manifest = _manifest(folder)
        if "beside" in manifest and manifest["beside"] != _identity(folder.with_suffix("")):
            raise HilumError(
                f"{folder} was written with another model than {folder.with_suffix('')}. Put that "
                "model's own private folder there, or move this one away."
            )
        context = _checked_files(folder, manifest)
        content = migrated(manifest["content"], manifest["format_version"])
        return kind.model_validate(content, context=context)
    except HilumError:
        raise
    except ValidationError as error:
        raise damaged(folder, first_fault(error)) from error
    except OSError as error:
        raise HilumError(f"The model folder {folder} cannot be read: {error}.") from error
    except MemoryError:
        raise
    except Exception as error:  # JSON of another shape, and safetensors, fail in many ways.
        raise damaged(folder, f"its contents cannot be read ({error!r}).") from error


def damaged(folder: Path, cause: str) -> HilumError:
    return HilumError(f"The model folder {folder} is damaged: {cause} Copy or train it again.")


def _manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise HilumError(
            f"{folder} is not a model folder: it has no {MANIFEST}. "
            "Give the folder that `hilum train --out` wrote."
        )
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise damaged(folder, f"{MANIFEST} cannot be read ({error}).") from error
    if (version := manifest["format_version"]) > FORMAT_VERSION:
        raise HilumError(
            f"{folder} was written by a newer release of hilum (format version {version}; "
            f"this one reads up to {FORMAT_VERSION}). Upgrade hilum to open it."
        )
    if version not in range(1, FORMAT_VERSION + 1):
        raise damaged(folder, f"there is no format version {version}.")
    return manifest


def _checked_files(folder: Path, manifest: dict[str, Any]) -> SerialisationContext:
    files: dict[str, Any] = {}
    for name, checksum in manifest["checksums"].items():
        path = folder / Path(name).name
        files[name] = CheckedFile.at(path)
        if not path.is_file() or _file_checksum(path) != checksum:
            raise damaged(folder, f"{name} is missing or fails its checksum.")
    if _content_checksum(manifest["content"]) != manifest["content_checksum"]:
        raise damaged(folder, f"{MANIFEST} fails its checksum.")
    return SerialisationContext(safetensors.numpy.load_file(files.pop(ARRAYS)), files)


def _identity(folder: Path) -> str:
    manifest = _manifest(folder)
    return _content_checksum([manifest["checksums"], manifest["content_checksum"]])


def _stamp(path: Path) -> tuple[int, int] | None:
    if not path.is_file():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _content_checksum(content: Any) -> str:
    return f"{zlib.crc32(json.dumps(content).encode()):08x}"


def _file_checksum(path: Path) -> str:
    """CRC-32 finds damage, which is all that it is for, several times sooner than a hash."""
    checksum = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            checksum = zlib.crc32(chunk, checksum)
    return f"{checksum:08x}"
