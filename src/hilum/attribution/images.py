"""The deciding frames of an image, each with a map and a copy to draw it on."""

import base64
import io
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from hilum.attribution.memory import CaseImageStore
from hilum.attribution.occlusion import occlusion_map, unblanked_fraction
from hilum.attribution.probe import ExplainedCase, rounded
from hilum.encoders.image import ImageEncoder
from hilum.features.image_store import AnyImage
from hilum.imaging.picture import Picture
from hilum.model.model import Model
from hilum.prepare.blanking import Blanking
from hilum.runtime.architectures import ONNX

FRAMES_SHOWN = 3
SHOWN_SIDE = 448
MIN_MAP_EVIDENCE = 0.05
"""An image counted for nothing if all its regions together hold less evidence than this."""


def differentiable_encoder(model: Model) -> ImageEncoder | None:
    """The frozen encoder, if the method has gradients for it and PyTorch runs it."""
    predictor = model.scorer.predictor
    encoder = predictor.frozen_image_encoder()
    if encoder and predictor.embedding_jacobian() and encoder.network.architecture != ONNX:
        return encoder
    return None


class ImageExplainer:
    def __init__(
        self, model: Model, image_store: CaseImageStore, column: str, source: AnyImage
    ) -> None:
        self._image_store, self._column, self._source = image_store, column, source
        self._blanking = model.scorer.blanking.get(column, Blanking())
        self._encoder = differentiable_encoder(model)

    def evidence(self, case: ExplainedCase) -> dict[str, Any]:
        column, image_store = self._column, self._image_store
        picture = image_store.as_read(self._source)
        shown = image_store.picture(self._source, SHOWN_SIDE)
        assert picture and shown, "a case with an unreadable image is refused before this"
        stills = [replace(picture, frames=frame[None]) for frame in picture.frames]
        odds = case.odds([case.withheld([column]), *({column: still} for still in stills)])
        alone = odds[1:] - odds[0]
        # The frames with the most evidence in the direction of the whole clip's.
        leaning = alone if case.as_given >= odds[0] else -alone
        deciding = np.argsort(-leaning, kind="stable")[:FRAMES_SHOWN].tolist()
        technique, maps = "gradients", self._gradient_maps(case, picture, deciding)
        if not maps:
            technique = "occlusion"
            maps = [occlusion_map(case, column, stills[at], self._blanking) for at in deciding]
        return {
            "column": column,
            "width": picture.width,
            "height": picture.height,
            "technique": technique,
            "blanking": self._blanking.model_dump(exclude={"marks"}),
            "counted": bool(max(np.abs(heat).sum() for heat in maps) >= MIN_MAP_EVIDENCE),
            "frame_evidence": rounded(alone),
            "frames": [
                {
                    "frame": index + 1,
                    "map": rounded(heat),
                    "jpeg": _jpeg(shown, index),
                    "outline": self._outline(picture.frames[index]),
                }
                for index, heat in zip(deciding, maps, strict=True)
            ],
        }

    def _outline(self, frame: np.ndarray) -> list[float] | None:
        anatomy = self._blanking.outline(frame)
        return rounded(anatomy.reach) if anatomy else None

    def _gradient_maps(
        self, case: ExplainedCase, picture: Picture, deciding: list[int]
    ) -> list[np.ndarray]:
        """Empty where gradients cannot be had."""
        encoder, jacobian = self._encoder, case.model.scorer.predictor.embedding_jacobian()
        if not (encoder and jacobian):
            return []
        from hilum.attribution.gradients import GradientTrace

        slope = jacobian(case.inputs, self._column)[0] @ case.log_odds_gradient()
        frames = case.inputs.pixels(self._column, encoder.size).values[0]
        maps = []
        for index in deciding:
            heat = GradientTrace(encoder, frames[index]).map(slope)
            if heat is None:
                return []
            maps.append(
                heat * unblanked_fraction(self._blanking, picture.frames[index], *heat.shape)
            )
        return maps


def _jpeg(picture: Picture, index: int) -> str:
    """One frame, back at the original's aspect ratio."""
    scale = SHOWN_SIDE / max(picture.width, picture.height)
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    return as_jpeg(Image.fromarray(picture.frames[index]).resize(size))


def as_jpeg(image: Image.Image) -> str:
    """In base64."""
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()
