"""The deciding frames of an image, each with a map and a copy to draw it on."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image

from hilum.attribution.memory import CaseImageStore
from hilum.attribution.occlusion import Occlusion, unblanked_fraction
from hilum.attribution.patches import PatchEvidence
from hilum.attribution.probe import ExplainedCase, rounded
from hilum.features.image_store import AnyImage
from hilum.imaging.picture import Picture
from hilum.model.model import Model
from hilum.prepare.blanking import Blanking

FRAMES_SHOWN = 3
SHOWN_SIDE = 448
MIN_MAP_EVIDENCE = 0.05
"""An image counted for nothing if all its regions together hold less evidence than this."""


class ImageExplainer:
    def __init__(
        self, model: Model, image_store: CaseImageStore, column: str, source: AnyImage
    ) -> None:
        self._image_store, self._column, self._source = image_store, column, source
        self._blanking = model.scorer.blanking.get(column, Blanking())

    def evidence(self, case: ExplainedCase) -> dict[str, Any]:
        column, image_store = self._column, self._image_store
        picture = image_store.as_read(self._source)
        shown = image_store.picture(self._source, SHOWN_SIDE)
        assert picture and shown, "a case with an unreadable image is refused before this"
        total = float(case.evidence([case.withheld([column])])[0])
        parts = PatchEvidence.of(case, column) or Occlusion(case, column, picture, self._blanking)
        # Withholding an image also changes the other inputs' weights. That belongs to no place,
        # so it is spread evenly, and the parts add up to the image's evidence.
        frames = parts.frames + (total - parts.frames.sum()) / len(parts.frames)
        # The frames with the most evidence in the direction of the whole clip's.
        deciding = np.argsort(-np.copysign(1, total) * frames, kind="stable")[
            :FRAMES_SHOWN
        ].tolist()
        maps = [self._summing_to(frames[at], parts.map(at), picture.frames[at]) for at in deciding]
        return {
            "column": column,
            "width": picture.width,
            "height": picture.height,
            "technique": parts.technique,
            "blanking": self._blanking.model_dump(exclude={"marks"}),
            "counted": bool(max(abs(total), *(np.abs(m).sum() for m in maps)) >= MIN_MAP_EVIDENCE),
            "evidence": rounded(total),
            "frame_evidence": rounded(frames),
            "frame_names": list(map(picture.frame_name, range(len(frames)))),
            "frames": [
                {
                    "frame": index + 1,
                    "name": picture.frame_name(index),
                    "source": picture.positions[index]._asdict() if picture.positions else None,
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

    def _summing_to(self, total: float, heat: np.ndarray, frame: np.ndarray) -> np.ndarray:
        kept = unblanked_fraction(self._blanking, frame, *heat.shape)
        heat = heat * kept
        return heat + (total - heat.sum()) * kept / kept.sum()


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
