"""What names a converted encoder."""

import hashlib
import json
from pathlib import Path
from typing import Any

from hilum.runtime.network import Network


def identified(name: str, network: Network) -> dict[str, Any]:
    """An encoder's fields `name`, `revision` and `network`."""
    revision = hashlib.sha256(json.dumps(network.config, sort_keys=True).encode())
    assert isinstance(network.weights, bytes)
    revision.update(network.weights)
    # A folder's full path may name a user or a site, so only its last part is stored.
    shown = Path(name).resolve().name if Path(name).is_dir() else name
    return {"name": shown, "revision": revision.hexdigest(), "network": network}
