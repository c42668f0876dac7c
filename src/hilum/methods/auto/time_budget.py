"""Keeping to a time limit: no text encoder or local head, a small encoder, fewer pixels."""

import math
import time
from collections.abc import Callable
from functools import partial

import numpy as np

from hilum.encoders.image import DEFAULT_IMAGE_ENCODER
from hilum.encoders.pretrained import text_encoder
from hilum.features.image_store import SIZE
from hilum.methods.auto import LARGER_IMAGE_ENCODER, AutoSettings
from hilum.methods.inputs import Inputs

WARM_UP_CASES, TRIAL_CASES = 2, 8
SIZE_STEP, MIN_SIZE = 28, 56
LOCAL_HEAD_COST = 1.25
"""Its fits need about as long as the encoding, and get less of the time limit."""


def encoded_within(
    settings: AutoSettings, inputs: Inputs, seconds: Callable[[], float]
) -> tuple[AutoSettings, list[str]]:
    """`Settings.within` for `auto`. The encoding is timed on a few cases."""
    savings, size = [], settings.image_size or SIZE
    needed = _estimated_seconds(partial(_encode_images, settings), inputs)
    if name := settings.text_encoder:
        for_notes = _estimated_seconds(partial(_encode_notes, name), inputs)
        if needed + for_notes > seconds():
            savings.append("The text encoder was left out")
            settings = settings.model_copy(update={"text_encoder": None})
    if settings.local_head and LOCAL_HEAD_COST * needed > seconds():
        savings.append("The local head was left out")
        size = min(size, SIZE)
        settings = settings.model_copy(update={"local_head": False, "image_size": size})
        needed = _estimated_seconds(partial(_encode_images, settings), inputs)
    too_slow = bool(inputs.cohort.images) and needed > seconds()
    if too_slow and settings.image_encoder == LARGER_IMAGE_ENCODER:
        savings.append("The default image encoder was used")
        size = min(size, SIZE)
        settings = settings.model_copy(
            update={"image_encoder": DEFAULT_IMAGE_ENCODER, "image_size": size}
        )
        needed = _estimated_seconds(partial(_encode_images, settings), inputs)
        too_slow = needed > seconds()
    if too_slow:
        # The time is proportional to the number of pixels.
        side = size * math.sqrt(max(seconds(), 0) / needed)
        size = min(max(int(side // SIZE_STEP) * SIZE_STEP, MIN_SIZE), size)
        savings.append(f"Images were resized to {size} pixels")
        settings = settings.model_copy(update={"image_size": size})
    # Encode now, or the first fit's time would overestimate that of the folds.
    _encode_images(settings, inputs)
    return settings, savings


def _estimated_seconds(encode: Callable[[Inputs], None], inputs: Inputs) -> float:
    """Seconds to encode all cases, from a few all over the table."""
    cases = np.linspace(0, len(inputs) - 1, WARM_UP_CASES + TRIAL_CASES).astype(int)
    encode(inputs.take(cases[:WARM_UP_CASES]))  # Loading the network is not timed.
    started = time.monotonic()
    encode(inputs.take(cases[WARM_UP_CASES:]))
    return (time.monotonic() - started) * len(inputs) / TRIAL_CASES


def _encode_images(settings: AutoSettings, inputs: Inputs) -> None:
    for column in inputs.cohort.images:
        inputs.encoded(column, settings.load_image_encoder())


def _encode_notes(encoder: str, inputs: Inputs) -> None:
    for notes in inputs.cohort.texts.values():
        inputs.text_embeddings(list(notes), text_encoder(encoder))
