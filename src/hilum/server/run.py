"""`serve`: load once, warm up, listen."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import uvicorn

from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.model.folder import ModelSource, load
from hilum.model.synthetic_cases import synthetic_cases
from hilum.options import parse_options
from hilum.server.app import build_app
from hilum.server.cases import Service
from hilum.server.connections import bounded_protocol
from hilum.server.options import ServeOptions, is_loopback
from hilum.server.worker import Worker

SECONDS_TO_FINISH = 10


class _ServeCommand(Command[P]):
    @staticmethod
    def function(model: ModelSource, *_: P.args, **options: P.kwargs) -> None:
        """Serves a model over HTTP, with a web page.

        Parameters
        ----------
        model
            A model, or the folder that `train` wrote.

        Returns
        -------
        None
            It returns only when it is interrupted.

        Examples
        --------
        >>> hilum.serve("model", port=8080)  # doctest: +SKIP
        >>> hilum.serve("model", token="short")
        Traceback (most recent call last):
        hilum.errors.HilumError: The token is too short...
        """
        _serve(model, options)


serve = _ServeCommand(ServeOptions).function


def _serve(model: ModelSource, options: dict[str, Any]) -> None:
    if threading.current_thread() is threading.main_thread():
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    else:
        before = None
    try:
        with suppress(KeyboardInterrupt), serving(model, **options) as address:
            say(f"Serving at {address}; the API is described at {address}/docs. Ctrl+C stops it.")
            while not threading.Event().wait(1):  # Windows cannot interrupt an endless wait.
                pass
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)


@contextmanager
def serving(model: ModelSource, **options: Any) -> Iterator[str]:
    """Serves `model` in the background within this block. Yields its address once it is ready."""
    chosen = parse_options(ServeOptions, options)
    chosen.checked_token()
    service = Service(load(model).at_threshold(chosen.threshold), chosen)
    with _bound(chosen.host, chosen.port) as listener, closing(Worker()) as worker:
        say("Warming up the model.")
        # One image and a batch take different code paths. The worker has its own thread pools.
        for cases in (synthetic_cases(service.model, count) for count in (1, 2)):
            worker.submit(lambda batch: [service.scored(batch[0])], cases).outcome.result()
        server = uvicorn.Server(_config(build_app(service, worker, chosen), chosen))
        listener.listen(server.config.backlog)
        if not is_loopback(chosen.host):
            say("This is plain HTTP. Beyond a trusted network, put a proxy with TLS in front.")
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        host, port = listener.getsockname()[:2]
        thread.start()
        try:
            yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        finally:
            server.should_exit = True
            thread.join()


def _bound(host: str, port: int) -> socket.socket:
    """Bound at once, to fail before the warm-up, but not listening until after it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # asyncio sends small answers without delay only on a socket that names TCP.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if not hasattr(socket, "SO_EXCLUSIVEADDRUSE"):  # On Windows it would share a busy port.
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise HilumError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error
    return listener


def _config(app: Any, options: ServeOptions) -> uvicorn.Config:
    config = uvicorn.Config(
        app,
        http=bounded_protocol(options.patience, options.queue),
        loop="asyncio",
        ws="none",
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        access_log=False,
        log_config=None,
        log_level="error",
        timeout_graceful_shutdown=SECONDS_TO_FINISH,
    )
    config.load()
    return config
