"""The options shared by the commands that fit a model."""

from typing import Any, Literal

from hilum.cohort.options import TableOptions
from hilum.imaging.sampling import DEFAULT_SAMPLING, MAX_SLICES, Sampling
from hilum.options import Option, Several, option


class AuditOptions(TableOptions):
    mask: Several[str] = option(())
    """More words to remove from the notes, with their usual synonyms."""
    seed: Option[int] = option(0, ge=0, lt=2**31)
    """The random seed; 0 by default. The same seed gives the same results."""
    frames: Option[int] = option(DEFAULT_SAMPLING.frames, ge=1, le=MAX_SLICES)
    """How many frames of a clip or slabs of a volume are read; 32 by default."""
    slab_mm: Option[float] = option(DEFAULT_SAMPLING.slab_mm, ge=0, allow_inf_nan=False)
    """The thickest slab that a volume's slices are merged into; 10 by default. A long volume then
    gives more slabs than --frames, up to 64. With 0, single slices are read."""

    @property
    def sampling(self) -> Sampling:
        return Sampling(frames=self.frames, slab_mm=self.slab_mm or None)


class FeatureOptions(AuditOptions):
    """The options that decide the features that a method sees."""

    preset: Option[str] = option("default")
    """A named group of the method's settings, such as paper."""
    settings: Option[dict[str, Any]] = option({})
    """Change a setting of the method: key=value."""
    image_encoder: str | None = None
    """A timm or transformers image model, as a Hugging Face name or a folder."""
    text_encoder: str | None = None
    """A transformers text model, as a Hugging Face name or a folder."""
    no_mask: Option[bool] = option(False)
    """Leave disease names in the notes. Unsafe: use it only to reproduce papers."""
    no_blank: Option[bool] = option(False)
    """Keep the borders of the images even where they predict the label."""

    def changed_settings(self) -> dict[str, Any]:
        encoders = self.model_dump(include={"image_encoder", "text_encoder"}, exclude_none=True)
        return encoders | self.settings


class StudyOptions(FeatureOptions):
    """For the commands that cross-validate."""

    folds: Option[int] = option(5, ge=2)
    """The number of folds; 5 by default."""
    split: Option[Literal["patient", "row"]] = option("patient")
    """Split folds by patient (the default) or by row. By row is unsafe, and reproduces papers."""
