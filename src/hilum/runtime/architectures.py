"""The names under which networks are stored. A name never changes, wherever its class moves."""

ONNX = "onnx"
"""An exported network, whose weights are a whole ONNX graph."""
TIMM_BACKBONE = "timm-backbone"

ARCHITECTURES = {
    TIMM_BACKBONE: "hilum.encoders.backbones.TimmBackbone",
    "transformers-backbone": "hilum.encoders.backbones.TransformersBackbone",
    "text-backbone": "hilum.encoders.backbones.TextBackbone",
    "resnet-front": "hilum.methods.resnet.FlatFront",
    "mlp": "hilum.methods.baselines.networks.Mlp",
    "wide-deep": "hilum.methods.baselines.networks.WideDeep",
    "deepfm": "hilum.methods.baselines.networks.DeepFm",
    "pcn2": "hilum.methods.pcn2.network.Pcn2",
    "hofn": "hilum.methods.hofn.record.RecordNetwork",
    "scresnet": "hilum.methods.hofn.scresnet.SCResNet",
    "kg-attention": "hilum.methods.kg_attention.network.KgAttentionNetwork",
    "marpda": "hilum.methods.marpda.network.MarNetwork",
}
"""Where each class stands today. It is imported only when its network is built."""


def architecture_of(module_class: type) -> str:
    path = f"{module_class.__module__}.{module_class.__name__}"
    return {home: name for name, home in ARCHITECTURES.items()}[path]
