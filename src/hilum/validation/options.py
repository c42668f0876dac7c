"""What a user may say to the commands that learn. Each docstring is the option's help."""

from typing import Any, Literal

from pydantic import Field

from hilum.cohort.options import TableOptions


class AuditOptions(TableOptions):
    mask: tuple[str, ...] = ()
    """More words to remove from the notes, with their usual synonyms."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The same seed gives the same figures."""


class FeatureOptions(AuditOptions):
    """What decides the features that a method sees."""

    preset: str = "default"
    """A named group of the method's settings, such as paper."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """Change a setting of the method: key=value."""
    image_encoder: str | None = None
    """A timm or transformers model, by hub name or folder."""
    text_encoder: str | None = None
    """A transformers model, by hub name or folder."""
    no_mask: bool = False
    """Leave disease names in the notes. Unsafe: it is there to reproduce papers."""
    no_blank: bool = False
    """Keep the margins of the images even where they tell the label."""

    def changed_settings(self) -> dict[str, Any]:
        encoders = self.model_dump(include={"image_encoder", "text_encoder"}, exclude_none=True)
        return encoders | self.settings


class StudyOptions(FeatureOptions):
    """For whatever validates a method."""

    folds: int = Field(5, ge=2)
    """The number of folds; 5 by default."""
    split: Literal["patient", "row"] = "patient"
    """Folds by patient, or by row. By row is unsafe: it is there to reproduce papers."""
