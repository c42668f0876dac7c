"""The command that fills the feature cache."""

from typing import Any

import hilum
from hilum.cli.options import Table, show, with_options
from hilum.workflows.options import EmbedOptions


@with_options(EmbedOptions)
def embed(table: Table, **options: Any) -> None:
    """Encode a table's images into the cache, ahead of train or predict."""
    show(hilum.embed(table, **options))
