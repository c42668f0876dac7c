"""PCN2 (Baz and Baz, 2022): parallel convolutional networks over an image and its metadata."""

from hilum.methods.pcn2.predictor import Pcn2Predictor
from hilum.methods.pcn2.settings import ABLATIONS, PRESETS, Pcn2Settings
from hilum.methods.protocol import Method

METHOD = Method(
    name="pcn2",
    summary="Parallel CNNs over images and the characters of fields and notes (Baz 2022)",
    settings=Pcn2Settings,
    predictor=Pcn2Predictor,
    fitting="hilum.methods.pcn2.fitting",
    presets=PRESETS,
    ablations=ABLATIONS,
)
