"""The default method: one model per input, fused by weights learned out of fold."""

from collections.abc import Callable

from pydantic import Field

from hilum.encoders.image import DEFAULT_IMAGE_ENCODER, ImageEncoder
from hilum.methods.auto.predictor import AutoPredictor
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Method, Settings

LARGER_IMAGE_ENCODER = "timm/vit_base_patch14_dinov2.lvd142m"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class AutoSettings(Settings):
    image_encoder: str = DEFAULT_IMAGE_ENCODER
    """A timm or transformers model: a hub name or a folder."""
    image_size: int = Field(224, ge=32, le=1024)
    """The side that the whole image is resized to."""
    text_encoder: str | None = None
    """A transformers model whose embeddings are used beside the words."""
    trees: int = Field(200, ge=0)
    """Extra trees over the fields, beside the linear model."""

    def load_image_encoder(self) -> ImageEncoder:
        from hilum.encoders.pretrained import image_encoder

        return image_encoder(self.image_encoder, self.image_size, regional=True, zoned=True)

    def within(self, inputs: Inputs, seconds: Callable[[], float]) -> tuple[Settings, list[str]]:
        from hilum.methods.auto.time_budget import encoded_within

        return encoded_within(self, inputs, seconds)


METHOD = Method(
    name="auto",
    summary=(
        "Ridge regression on frozen image features, on the words of the notes and on the fields, "
        "with extra trees on the fields, fused by weights learned out of fold."
    ),
    settings=AutoSettings,
    predictor=AutoPredictor,
    fitting="hilum.methods.auto.fit",
    presets={
        "fast": {"image_size": 168, "trees": 50},
        "best": {
            "image_encoder": LARGER_IMAGE_ENCODER,
            "image_size": 280,
            "text_encoder": TEXT_ENCODER,
            "trees": 500,
        },
    },
    quick=True,
    any_task=True,
)
