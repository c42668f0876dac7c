"""The deciding frames of an image, each with a map and a copy to draw it on."""

import base64
import io
from dataclasses import replace
from typing import Any

import numpy as np
from PIL import Image

from hilum.explain.memory import CaseGallery
from hilum.explain.occlusion import occlusion_map
from hilum.explain.probe import NOTHING, Probe, rounded
from hilum.imaging.picture import Picture
from hilum.prepare.blanking import Blanking

FRAMES_SHOWN = 3
SHOWN_SIDE = 448


def image_evidence(probe: Probe, gallery: CaseGallery, column: str) -> dict[str, Any]:
    source = probe.inputs.cohort.images[column][0]
    blanking = probe.inputs.blanking.get(column, Blanking())
    picture, shown = gallery.as_read(source), gallery.picture(source, SHOWN_SIDE)
    assert picture and shown, "a case with an unreadable image is refused before this"
    stills = [replace(picture, frames=frame[None]) for frame in picture.frames]
    odds = probe.odds([probe.withheld([column]), *({column: still} for still in stills)])
    alone = odds[1:] - odds[0]
    # The frames that lean furthest the way that the whole clip does.
    leaning = alone if probe.as_given >= odds[0] else -alone
    deciding = np.argsort(-leaning, kind="stable")[:FRAMES_SHOWN].tolist()
    maps = [occlusion_map(probe, column, stills[index], blanking) for index in deciding]
    return {
        "column": column,
        "width": picture.width,
        "height": picture.height,
        "technique": "occlusion",
        "blanking": blanking.model_dump(),
        "counted": bool(max(np.abs(heat).sum() for heat in maps) >= NOTHING),
        "frame_evidence": rounded(alone),
        "frames": [
            {"frame": index + 1, "map": rounded(heat), "jpeg": _jpeg(shown, index)}
            for index, heat in zip(deciding, maps, strict=True)
        ],
    }


def _jpeg(picture: Picture, index: int) -> str:
    """One frame in base64, back at the original's aspect ratio."""
    scale = SHOWN_SIDE / max(picture.width, picture.height)
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    file = io.BytesIO()
    Image.fromarray(picture.frames[index]).resize(size).save(file, "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()
