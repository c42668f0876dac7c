"""The four types of node, and the meta-paths between them."""

from collections.abc import Sequence

XRAY, CT, ULTRASOUND, TEXT = "xray", "ct", "ultrasound", "text"
MODALITIES = {XRAY: "X-ray", CT: "CT", ULTRASOUND: "ultrasound"}
"""The types of image node, each with its name in a message."""

META_PATHS = {
    "XR-T-XR": (XRAY, XRAY),
    "XR-T-CT": (XRAY, CT),
    "CT-T-CT": (CT, CT),
    "CT-T-UL": (CT, ULTRASOUND),
    "UL-T-UL": (ULTRASOUND, ULTRASOUND),
    "UL-T-XR": (ULTRASOUND, XRAY),
}
"""The type at each end. Every path runs through text."""
TRIPLES = "T-triples"
"""The path from a case's text to the triples that it is the head of."""


def meta_paths(modalities: Sequence[str]) -> dict[str, tuple[str, str]]:
    """Those that a table with these images has. With no images, texts are linked directly."""
    paths = {name: ends for name, ends in META_PATHS.items() if set(ends) <= set(modalities)}
    return paths or {"T-T": (TEXT, TEXT)}


def end_types(modalities: Sequence[str]) -> list[str]:
    """The types of node that those paths end on."""
    return list(modalities) or [TEXT]
