"""`embed`: fill the feature cache, so that `train` and `predict` find their images encoded."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hilum.cache.store import Cache
from hilum.cohort.image_columns import ImageColumns, no_images
from hilum.cohort.load import read_training
from hilum.command import Command, P
from hilum.console import progress, say, silence
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.features.image_stores import image_stores_at
from hilum.methods.protocol import Settings
from hilum.methods.registry import method_named
from hilum.methods.table_size import count_frames
from hilum.options import parse_options
from hilum.prepare.blanking import Blanking
from hilum.privacy import count_patients
from hilum.tables.cells import quoted
from hilum.tables.table import TableSource
from hilum.validation.setup import Setup, announced
from hilum.workflows.options import EmbedOptions


@dataclass(repr=False)
class Embedded:
    images: int = 0
    """The cells whose image now has features in the cache."""
    failed: int = 0
    first_failure: str = ""

    def add(
        self, image_store: ImageStore, files: np.ndarray, encoder: ImageEncoder, blanking: Blanking
    ) -> None:
        image_store.embeddings(list(files), encoder, blanking)
        causes = list(filter(None, map(image_store.failure, files)))
        self.images += int(files.astype(bool).sum()) - len(causes)
        self.fail(causes)

    def fail(self, causes: list[str]) -> None:
        self.failed += len(causes)
        self.first_failure = self.first_failure or next(iter(causes), "")

    def __repr__(self) -> str:
        failures = f" {self.failed:,} failed. The first: {self.first_failure}" * bool(self.failed)
        return f"The features of {self.images:,} images are in the cache.{failures}"


class _EmbedCommand(Command[P]):
    @staticmethod
    def function(
        table: TableSource,
        label: str | Sequence[str] | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Embedded:
        """Encodes a table's images into the feature cache, as the method `auto` does.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        label
            The column to learn. With it, image borders are blanked as in `train`.

        Returns
        -------
        Embedded
            How many images are now in the cache, and how many failed.

        Examples
        --------
        >>> hilum.embed("films.csv", image_encoder="encoder")
        The features of ... images are in the cache.
        >>> hilum.embed("cases.csv")
        Traceback (most recent call last):
        hilum.errors.HilumError: ...image...
        """
        chosen = parse_options(EmbedOptions, {"label": label, **options})
        settings = method_named("auto").configure(chosen.preset, chosen.changed_settings())
        return (_as_in_training if chosen.label else _unblanked)(table, settings, chosen)


embed = _EmbedCommand(EmbedOptions).function


def _as_in_training(table: TableSource, settings: Settings, options: EmbedOptions) -> Embedded:
    """The audit decides, as it will in `train`, whether the image borders are blanked."""
    reading, done = announced(read_training(table, options)), Embedded()
    if not (columns := reading.cohort.images):
        raise no_images(reading.table)
    images, patients = len(reading.cohort) * len(columns), count_patients(reading.cohort.groups)
    _encoder_if_room(settings.for_frames(patients), images)
    with image_stores_at(options.ray) as image_stores:
        inputs = Setup.after(reading, options, image_stores).inputs
        encoder = settings.for_frames(count_frames(inputs)).load_image_encoder()
        for name, files in columns.items():
            done.add(inputs.image_store, files, encoder, inputs.blanking.get(name, Blanking()))
    return done


def _unblanked(table: TableSource, settings: Settings, options: EmbedOptions) -> Embedded:
    columns, done = ImageColumns(table, options), Embedded()
    for notice in columns.notices:
        say(notice)
    say(f"Encoding {quoted(columns.headers)} whole. With --label, borders are blanked as in train.")
    # Patients are not read here, so each row is taken for one.
    settings = settings.for_frames(columns.cells / len(columns.headers))
    encoder = _encoder_if_room(settings, columns.cells)
    with (
        image_stores_at(options.ray) as image_stores,
        progress("Encoding", columns.cells) as advance,
    ):
        for paths, missing in columns:
            done.fail(missing)
            for start in range(0, len(paths), image_stores.cases_each):
                files = paths[start : start + image_stores.cases_each]
                image_store = image_stores.of({"": files}).sampled(options.sampling)
                with silence():
                    done.add(image_store, files, encoder, Blanking())
                advance(len(files))
    return done


def _encoder_if_room(settings: Settings, images: int) -> ImageEncoder:
    """The encoder, unless the cache would drop the first features to make room for the last."""
    encoder = settings.load_image_encoder()
    needed = images * encoder.row_bytes
    if needed > (room := Cache().limit):
        raise HilumError(
            f"The features of {images:,} images take {needed / 1e9:.3g} GB or more, and the cache "
            f"has room for {room / 1e9:.3g} GB. Raise HILUM_CACHE_GB, or move "
            "HILUM_CACHE to a disk with twice that room free."
        )
    return encoder
