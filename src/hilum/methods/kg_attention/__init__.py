"""Knowledge-graph attention with TCSAN (Zheng et al., 2021): three kinds of image, and dialogue."""

from hilum.methods.kg_attention.predictor import KgAttentionPredictor
from hilum.methods.kg_attention.settings import ABLATIONS, PRESETS, KgAttentionSettings
from hilum.methods.protocol import Method

METHOD = Method(
    name="kg-attention",
    summary="Graph attention over X-ray, CT, ultrasound and dialogue, with TCSAN (Zheng 2021)",
    settings=KgAttentionSettings,
    predictor=KgAttentionPredictor,
    fitting="hilum.methods.kg_attention.fitting",
    presets=PRESETS,
    ablations=ABLATIONS,
)
