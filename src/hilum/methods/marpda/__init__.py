"""MARPDA (He et al., 2022): partial domain adaptation with several attended representations."""

from hilum.methods.marpda.predictor import MarpdaPredictor
from hilum.methods.marpda.settings import ABLATIONS, PRESETS, MarpdaSettings
from hilum.methods.protocol import Method

METHOD = Method(
    name="marpda",
    summary="A ResNet aligned with another hospital's unlabelled images, for adapt (He 2022)",
    settings=MarpdaSettings,
    predictor=MarpdaPredictor,
    fitting="hilum.methods.marpda.fitting",
    presets=PRESETS,
    ablations=ABLATIONS,
    aligns=True,
)
