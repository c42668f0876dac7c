"""Whether the disk can hold a table's image features, asked before any image is opened."""

from contextlib import suppress

from hilum.cohort.cases import Cohort
from hilum.errors import HilumError
from hilum.features.spill import require_disk
from hilum.methods.protocol import Settings
from hilum.privacy import count_patients

FEW_IMAGES = 1000
AUDIT_BYTES = 30_000
"""Per image: its summaries, and its keypoints while copies are looked for."""


def check_disk(cohort: Cohort, settings: Settings) -> None:
    """Counts one frame for each image, since a volume's are not known until it is read."""
    images = sum(len(set(cells) - {None}) for cells in cohort.images.values())
    if images < FEW_IMAGES:
        return
    row_bytes = 0
    with suppress(HilumError):  # The method has no frozen encoder, or its fit will say why.
        row_bytes = (
            settings.for_frames(count_patients(cohort.groups)).load_image_encoder().row_bytes
        )
    require_disk(images * (AUDIT_BYTES + row_bytes), f"Training on {images:,} images")
