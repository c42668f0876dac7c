"""OpenVINO's runtime, loaded without its converter, which sends telemetry on import."""

import sys

_CONVERTER = "openvino.tools.ovc"

_withheld = _CONVERTER not in sys.modules
if _withheld:
    sys.modules[_CONVERTER] = None  # type: ignore[assignment]
try:
    import openvino
    from openvino import opset13 as ops
finally:
    if _withheld:
        del sys.modules[_CONVERTER]

__all__ = ["openvino", "ops"]
