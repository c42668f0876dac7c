"""Keep the decoders' warnings off standard error: a file is either read or refused."""

import contextlib
import ctypes
import logging
import re
import threading
import warnings
from functools import cache

from PIL import Image

_LIBRARIES = ("PIL", "pydicom", "nibabel", "imagecodecs", "tifffile")
_MODULES = re.compile(rf"({'|'.join(_LIBRARIES)})(\.|$)")
_lock = threading.Lock()


def silence_decoders() -> None:
    # `warnings.catch_warnings` is not safe across threads, so the filter stays in place.
    with _lock:
        if not warnings.filters or warnings.filters[0][3] != _MODULES:
            warnings.filterwarnings("ignore", module=_MODULES.pattern)
        _silence_logs()


@cache
def _silence_logs() -> None:
    for library in _LIBRARIES:
        logging.getLogger(library).addHandler(logging.NullHandler())
    # libtiff prints from C, and Pillow has no switch for it.
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL(str(Image.core.__file__)).TIFFSetErrorHandler(None)
