"""Whether the disk can hold a table's image features, asked before the audit opens every image."""

from contextlib import suppress

from hilum.cohort.cases import Cohort
from hilum.console import silence
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.features.spill import require_disk
from hilum.imaging.sampling import MAX_SLABS, Sampling
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Settings
from hilum.methods.table_size import count_frames, frames_per_image

FEW_FRAMES = 1000
AUDIT_BYTES = 30_000
"""Per image: its summaries, and its keypoints while copies are looked for."""


def check_disk(cohort: Cohort, settings: Settings, sampling: Sampling) -> None:
    counts = {column: len(set(cells) - {None}) for column, cells in cohort.images.items()}
    images = sum(counts.values())
    if images * max(sampling.frames, MAX_SLABS) < FEW_FRAMES:
        return
    # The audit finds these few images in the cache, and says what there is to say of them.
    store = ImageStore(keep_pixels=True, sampling=sampling)
    with silence():
        frames = sum(counts[name] * frames_per_image(store, cohort.images[name]) for name in counts)
        if frames < FEW_FRAMES:
            return
        settings = settings.for_frames(count_frames(Inputs(cohort, store)))
    row_bytes = 0
    with suppress(HilumError):  # The method has no frozen encoder, or its fit will say why.
        row_bytes = settings.load_image_encoder().row_bytes
    require_disk(round(images * AUDIT_BYTES + frames * row_bytes), f"Training on {images:,} images")
