"""The command that serves a model."""

from typing import Any

import hilum
from hilum.cli.options import ModelFolder, with_options
from hilum.server.options import ServeOptions


@with_options(ServeOptions)
def serve(model: ModelFolder, **options: Any) -> None:
    """Serve a model over HTTP, with a web page."""
    hilum.serve(model, **options)
