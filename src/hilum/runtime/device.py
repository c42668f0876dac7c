"""The device, precision and back end that networks run in."""

import os
import platform
from functools import cache
from pathlib import Path

from hilum.errors import HilumError

OPENVINO, TORCH = "openvino", "torch"
_PRECISIONS = ("float32", "bfloat16", "float16")
_CAPS_WITHOUT_BFLOAT16 = ("SSE41", "AVX", "AVX2", "AVX2_VNNI", "AVX512_CORE", "AVX512_CORE_VNNI")
_CPU_INFO = Path("/proc/cpuinfo")
_NVIDIA_DEVICES = ("/dev/nvidiactl", "/dev/dxg")


@cache
def device_and_precision() -> tuple[str, str]:
    """`HILUM_DEVICE` and `HILUM_PRECISION` override the machine's choice."""
    device = os.environ.get("HILUM_DEVICE") or _best_device()
    precision = os.environ.get("HILUM_PRECISION") or _fastest_precision(device)
    if precision not in _PRECISIONS:
        raise HilumError(f"HILUM_PRECISION is {precision!r}. Use one of {', '.join(_PRECISIONS)}.")
    return device, precision


def cpu_back_end() -> str:
    """For a network that either can run. `HILUM_BACKEND` overrides the faster one."""
    back_end = os.environ.get("HILUM_BACKEND") or OPENVINO
    if back_end not in (OPENVINO, TORCH):
        raise HilumError(f"HILUM_BACKEND is {back_end!r}. Use {OPENVINO} or {TORCH}.")
    return back_end


def _best_device() -> str:
    # Asking PyTorch costs a second, which a run from the cache should not pay on a plain server.
    gpu_files = (*_NVIDIA_DEVICES, "/dev/kfd")
    if platform.system() == "Linux" and not any(Path(file).exists() for file in gpu_files):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _fastest_precision(device: str) -> str:
    if device != "cpu":
        return "float16"
    flags = set(_CPU_INFO.read_text().split()) if _CPU_INFO.exists() else set()
    if os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in _CAPS_WITHOUT_BFLOAT16:
        return "float32"
    # Without these instructions bfloat16 is emulated, and far slower than float32.
    return "bfloat16" if flags & {"avx512_bf16", "amx_bf16"} else "float32"
