"""The default method: one model per input, fused by weights learned out of fold."""

from collections.abc import Callable
from typing import Self

from pydantic import Field

from hilum.encoders.image import DEFAULT_IMAGE_ENCODER, ImageEncoder
from hilum.features.image_store import SIZE
from hilum.methods.auto.predictor import AutoPredictor
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Method, Settings

LARGER_IMAGE_ENCODER = "timm/vit_base_patch14_dinov2.lvd142m"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FRAMES_FOR_LOCAL_HEAD = 1000
LOCAL_SIZE = 280


class AutoSettings(Settings):
    image_encoder: str = DEFAULT_IMAGE_ENCODER
    """A timm or transformers model: a hub name or a folder."""
    image_size: int | None = Field(None, ge=32, le=1024)
    """The side that the whole image is resized to: by default 224, or 280 with the local head."""
    crop: bool = True
    """Whether a chest film whose borders are blanked is cropped to what is left."""
    local_head: bool | None = None
    """A network that scores each patch of each slice. By default it is used from 1,000 patients
    with an image, where a clip or volume counts once for each of its frames."""
    text_encoder: str | None = None
    """A transformers model whose embeddings are used beside the words."""
    trees: int = Field(200, ge=0)
    """Extra trees over the fields, beside the linear model."""

    def for_frames(self, frames: float) -> Self:
        local = frames >= FRAMES_FOR_LOCAL_HEAD if self.local_head is None else self.local_head
        size = self.image_size or (LOCAL_SIZE if local else SIZE)
        return self.model_copy(update={"local_head": local, "image_size": size})

    @property
    def trains_a_network(self) -> bool:
        return bool(self.local_head)

    def load_image_encoder(self) -> ImageEncoder:
        from hilum.encoders.pretrained import image_encoder

        name, local = self.image_encoder, bool(self.local_head)
        # The last blocks of these two describe objects in photographs, and add nothing to a
        # local head. Leaving them out pays for the larger input.
        shallow = local and name in (DEFAULT_IMAGE_ENCODER, LARGER_IMAGE_ENCODER)
        size = self.image_size or SIZE
        encoder = image_encoder(
            name, size, regional=True, zoned=True, shallow=shallow, patches=local
        )
        return encoder.model_copy(update={"crops": self.crop})

    def within(self, inputs: Inputs, seconds: Callable[[], float]) -> tuple[Settings, list[str]]:
        from hilum.methods.auto.time_budget import encoded_within

        return encoded_within(self, inputs, seconds)


METHOD = Method(
    name="auto",
    summary=(
        "Ridge regression on frozen image features, on the words of the notes and on the fields, "
        "with extra trees on the fields and, for large tables, a head that scores each patch of "
        "an image, fused by weights learned out of fold."
    ),
    settings=AutoSettings,
    predictor=AutoPredictor,
    fitting="hilum.methods.auto.fit",
    presets={
        "fast": {"image_size": 168, "local_head": False, "trees": 50},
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
