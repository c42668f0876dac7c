"""The contents of a folder in an earlier format, brought to the current one as it is opened.

A field that a later format added needs no step here: its default is the earlier behaviour.
"""

from typing import Any

_NETWORKS_BEFORE_3 = {
    "hilum.encoders.backbones.TimmBackbone": "timm-backbone",
    "hilum.encoders.backbones.TransformersBackbone": "transformers-backbone",
    "hilum.encoders.backbones.TextBackbone": "text-backbone",
    "hilum.methods.resnet.FlatFront": "resnet-front",
    "hilum.methods.baselines.networks.Mlp": "mlp",
    "hilum.methods.baselines.networks.WideDeep": "wide-deep",
    "hilum.methods.baselines.networks.DeepFm": "deepfm",
    "hilum.methods.pcn2.network.Pcn2": "pcn2",
    "hilum.methods.hofn.record.RecordNetwork": "hofn",
    "hilum.methods.hofn.scresnet.SCResNet": "scresnet",
    "hilum.methods.kg_attention.network.KgAttentionNetwork": "kg-attention",
    "hilum.methods.marpda.network.MarNetwork": "marpda",
}
_DECISION_BEFORE_3 = {
    "coverage": "coverage",
    "conformal": "conformal",
    "operating_point": "operating_point",
    "trained_shares": "trained_prevalence",
    "expected_shares": "expected_prevalence",
}


def migrated(content: Any, version: int) -> Any:
    if version >= 3:
        return content
    content = _to_format_3(content)
    if "scorer" in content:
        moved = _DECISION_BEFORE_3.keys() & content.keys()
        content["decision"] = {_DECISION_BEFORE_3[key]: content.pop(key) for key in moved}
    return content


def _to_format_3(value: Any) -> Any:
    """A part is told by its whole set of keys, since other dictionaries are keyed by headers."""
    if isinstance(value, list):
        return [_to_format_3(item) for item in value]
    if not isinstance(value, dict):
        return value
    part = {key: _to_format_3(item) for key, item in value.items()}
    if part.keys() == {"architecture", "config", "weights", "reduced_precision"}:
        part["architecture"] = _NETWORKS_BEFORE_3.get(part["architecture"], part["architecture"])
    elif part.keys() == {"terms", "rarity"}:
        part["idf"] = part.pop("rarity")
    elif part.keys() == {"members", "blend"}:
        part["stacking"] = part.pop("blend")
    return part
