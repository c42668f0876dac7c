"""HoFN with SCResNet (Zhou et al., 2021): high-order interactions of the record, with images."""

from hilum.methods.hofn.predictor import HofnPredictor
from hilum.methods.hofn.settings import ABLATIONS, PRESETS, HofnSettings
from hilum.methods.protocol import Method

METHOD = Method(
    name="hofn",
    summary="Interactions of up to four fields, with an attention ResNet over images (Zhou 2021)",
    settings=HofnSettings,
    predictor=HofnPredictor,
    fitting="hilum.methods.hofn.fitting",
    presets=PRESETS,
    ablations=ABLATIONS,
)
