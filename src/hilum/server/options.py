"""The options of `serve`."""

import os
import re
from ipaddress import ip_address

from pydantic import SecretStr

from hilum.errors import HilumError
from hilum.options import Converted, Option, Options, PrevalenceOption, Several, option
from hilum.tasks.options import ThresholdOption

TOKEN_VARIABLE = "HILUM_TOKEN"
SHORTEST_TOKEN = 16


class ServeOptions(Options):
    host: Option[str] = option("127.0.0.1")
    """The address to listen on; 127.0.0.1 by default. Any but loopback needs a token."""
    port: Option[int] = option(8000, ge=0, le=65535)
    """The port; 8000 by default. 0 picks a free one."""
    token: Converted[SecretStr | None, str] = option()
    """The bearer token that clients must send. Prefer HILUM_TOKEN, which others cannot see."""
    allow_host: Several[str] = option(())
    """More host names to accept, such as a proxy's. This needs a token."""
    max_upload: Option[float] = option(100, gt=0, le=100_000)
    """The largest request, in megabytes; 100 by default."""
    queue: Option[int] = option(64, ge=1)
    """How many requests may wait for an answer before the next gets 503; 64 by default."""
    patience: Option[float] = option(20, gt=0, le=3600)
    """Seconds before a silent client is dropped; 20 by default."""
    coverage: float | None = option(None, ge=0.5, le=0.99)
    """How often prediction sets or intervals should contain the truth; by default as trained."""
    prevalence: PrevalenceOption = option()
    threshold: ThresholdOption = option()
    missing: Several[str] = option(())
    """More codes for a missing value, beside those like -999: VALUE, or COLUMN=VALUE."""
    accept: Several[str] = option(())
    """Columns that an uploaded table may hold on another scale. Its rows are marked unfamiliar."""

    def checked_token(self) -> str:
        """The token, or "" where none is given and none is needed."""
        token = self.token.get_secret_value() if self.token else os.environ.get(TOKEN_VARIABLE, "")
        remedy = (
            f"Set {TOKEN_VARIABLE} to {SHORTEST_TOKEN} or more random letters and digits, such as "
            "the output of: python -c 'import secrets; print(secrets.token_urlsafe())'"
        )
        if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
            raise HilumError(f"The token is too short, or is not ASCII without spaces. {remedy}")
        if not token and (self.allow_host or not is_loopback(self.host)):
            option = "--allow-host" if self.allow_host else f"--host {self.host}"
            raise HilumError(f"{option} lets other machines in, so it needs a token. {remedy}")
        return token


def is_loopback(host: str) -> bool:
    """Names are not looked up: a stranger's name can be made to point here."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
