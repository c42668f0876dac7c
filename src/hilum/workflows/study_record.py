"""`study.toml`: a run's options, and what else it takes to get its metrics again."""

import datetime
import hashlib
import os
import platform
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, ValidationError

from hilum import __version__
from hilum.cache.store import cache_key
from hilum.cohort.load import Reading
from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.errors import HilumError, first_fault
from hilum.evaluation.results import Metrics
from hilum.evaluation.wording import METRIC_NAMES
from hilum.model.model import Model
from hilum.options import PathLike
from hilum.parts import parts_within
from hilum.tables.options import FileOptions
from hilum.tables.table import TableSource, read_table
from hilum.validation.fitting import Fitter
from hilum.workflows.options import TrainOptions

SECTION = "study"
LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "pint", "torch", "timm"),
    *("transformers", "tokenizers", "openvino", "onnxruntime", "pillow", "imagecodecs"),
    *("pydicom", "nibabel"),
)
"""Those that read a cell or a pixel, or compute."""
_NOT_REPEATED = {"overwrite", "ray"}
"""They change no result, and a file must not by itself replace a model or send images away."""
_SAME_WITHIN = 1e-6


class TableRecord(BaseModel, frozen=True):
    path: str | None = None
    """None for a DataFrame."""
    relative_path: str | None = None
    """From the folder of `study.toml`, for a project that has been moved."""
    sha256: str
    """Of the file; of the cells for a DataFrame or a folder of images."""
    rows: int

    @classmethod
    def of(cls, source: TableSource, reading: Reading, options: FileOptions) -> Self:
        path = (
            Path(source).expanduser().absolute() if isinstance(source, str | os.PathLike) else None
        )
        if path and path.is_file():
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        else:
            whole = not reading.cohort.schema.eligibility
            table = reading.table if whole else read_table(source, options)
            digest = hashlib.sha256(ascii(list(table.columns)).encode())
            for cells in table.columns.values():
                column = pa.ListArray.from_arrays(
                    [0, len(cells)], cells.fill_null("").combine_chunks()
                )
                digest.update(pc.binary_join(column, "\0")[0].as_buffer())
        rows = reading.flow[0].cases
        return cls(path=str(path) if path else None, sha256=digest.hexdigest(), rows=rows)

    def seen_from(self, folder: Path) -> Self:
        with suppress(ValueError):  # Windows has no path from one drive to another.
            relative = self.path and Path(os.path.relpath(self.path, folder)).as_posix()
            return self.model_copy(update={"relative_path": relative})
        return self

    def located(self, study: Path) -> Path:
        if self.path is None:
            raise HilumError(f"The study in {study} was run on a DataFrame. Give it as the table.")
        moved = Path(os.path.normpath(study.resolve().parent / (self.relative_path or self.path)))
        for path in (Path(self.path), moved):
            if path.exists():
                return path
        raise HilumError(f"The table of {study}, {self.path}, is gone. Give its new place.")


class StudyRecord(BaseModel, frozen=True):
    """The table `[study]`. It is compared with a later run, and sets nothing in it."""

    date: datetime.date
    table: TableRecord
    images: dict[str, str] = {}
    """By column, a hash of the analysed cases' files."""
    task: str
    roles: dict[str, str]
    settings: dict[str, Any]
    """The method's, as they were after the preset and any time limit."""
    versions: dict[str, str]
    encoders: dict[str, str] = {}
    """By name, a hash of the weights."""
    result: dict[str, int | float]
    changes: list[str] = []
    """Since the study that this one repeated."""

    @classmethod
    def of(cls, table: TableRecord, fitter: Fitter, model: Model, metrics: Metrics) -> Self:
        setup, headline = fitter.setup, metrics["compared"][0]
        cohort, dropped = setup.reading.cohort, setup.audit.preparation.dropped
        digest = setup.inputs.image_store.digest
        result = {name: metrics[name] for name in ("cases", "patients", "folds", "repeats")}
        return cls(
            date=datetime.date.today(),
            table=table,
            images={
                name: cache_key(sorted(map(str, map(digest, cells)))).hex()
                for name, cells in cohort.images.items()
            },
            task=metrics["task"],
            roles={
                column.name: "dropped" if column.name in dropped else column.role.value
                for column in cohort.schema.columns
            },
            settings=_without_none(model.settings),
            versions={"hilum": __version__, "python": platform.python_version()}
            | {name: metadata.version(name) for name in LIBRARIES},
            encoders={
                part.name: part.revision
                for part in parts_within(model)
                if isinstance(part, ImageEncoder | TextEncoder)
            },
            result=_without_none(result | {headline: metrics[headline]["value"]}),
        )


class SavedStudy(BaseModel, frozen=True):
    options: dict[str, Any]
    """As TOML holds them; None where an option is not set."""
    record: StudyRecord

    @classmethod
    def of(cls, options: TrainOptions, record: StudyRecord) -> Self:
        plain = options.model_dump(mode="json", exclude=_NOT_REPEATED)
        for name in ("images", "image_encoder", "text_encoder"):
            if plain[name] and (folder := Path(plain[name]).expanduser()).is_dir():
                plain[name] = str(folder.absolute())
        return cls(options=plain, record=record)

    @classmethod
    def read(cls, path: PathLike) -> Self | None:
        """None for a file that holds options alone, or that cannot be read as TOML."""
        try:
            content = tomllib.loads(Path(path).expanduser().read_text("utf-8-sig"))
        except (OSError, ValueError, TypeError, RuntimeError):
            return None
        if (record := content.pop(SECTION, None)) is None:
            return None
        try:
            return cls(options={k.replace("-", "_"): v for k, v in content.items()}, record=record)
        except ValidationError as error:
            raise HilumError(f"[{SECTION}] in {path} is damaged: {first_fault(error)}") from error

    def chosen(self) -> dict[str, Any]:
        """The options that differ from their defaults. A task refuses others' that are given."""
        defaults = TrainOptions().model_dump(mode="json")
        return {name: each for name, each in self.options.items() if each != defaults.get(name)}

    def changed_by(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Its options, except where others are given. Single settings are replaced."""
        options = self.chosen() | {
            name: value for name, value in given.items() if value is not None
        }
        if isinstance(settings := given.get("settings"), dict):
            options["settings"] = self.options.get("settings", {}) | settings
        return options

    def text(self, folder: Path) -> str:
        """For a file in `folder`."""
        import tomlkit

        record = self.record.model_copy(update={"table": self.record.table.seen_from(folder)})
        document = tomlkit.document()
        document.add(tomlkit.comment("To run this study again: hilum train --config study.toml"))
        # TOML has no null, and its plain keys must come before its tables.
        for name, value in sorted(self.options.items(), key=lambda item: isinstance(item[1], dict)):
            if value is None:
                document.add(tomlkit.comment(f"{name} is not set"))
            else:
                document[name] = _without_none(value)
        document[SECTION] = record.model_dump(exclude_none=True)
        return tomlkit.dumps(document)

    def after(self, earlier: "SavedStudy") -> Self:
        """With what differs from the study that it repeats."""
        changes = list(_changes(earlier, self))
        return self.model_copy(
            update={"record": self.record.model_copy(update={"changes": changes})}
        )


def _changes(earlier: SavedStudy, now: SavedStudy) -> Iterator[str]:
    old, new = earlier.record, now.record
    if old.table.sha256 != new.table.sha256:
        rows = f"{old.table.rows:,} rows then, {new.table.rows:,} now"
        yield f"The table has changed: its checksum differs ({rows})."
    for name in sorted(old.images.keys() & new.images.keys()):
        if old.images[name] != new.images[name]:
            yield f"The images in the column {name!r} have changed."
    yield from _differences("The option {}", earlier.chosen(), now.chosen(), "the default")
    yield from _differences("The {}", {"task": old.task}, {"task": new.task}, "")
    yield from _differences("The column {!r}", old.roles, new.roles, "absent")
    yield from _differences("The setting {}", old.settings, new.settings, "not set")
    yield from _differences("The version of {}", old.versions, new.versions, "not recorded")
    old_weights, new_weights = (
        {name: f"revision {revision[:12]}" for name, revision in each.encoders.items()}
        for each in (old, new)
    )
    yield from _differences("The encoder {}", old_weights, new_weights, "not used")
    for name, value in old.result.items():
        if abs(value - new.result.get(name, value)) > _SAME_WITHIN:
            subject = METRIC_NAMES.get(name, f"number of {name}")
            yield f"The {subject} was {value:.6g}, and is now {new.result[name]:.6g}."


def _differences(
    subject: str, old: Mapping[str, Any], new: Mapping[str, Any], absent: str
) -> Iterator[str]:
    for name in {**old, **new}:
        if old.get(name) != new.get(name):
            then, now = (absent if each.get(name) is None else each[name] for each in (old, new))
            yield f"{subject.format(name)} was {then}, and is now {now}."


def _without_none(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_none(each) for key, each in value.items() if each is not None}
    return [_without_none(each) for each in value] if isinstance(value, list | tuple) else value
