"""The web page, the page of API docs and all that they load. None of it depends on the model."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from fastapi import FastAPI, Response

from hilum.report.pages import render

_PAGES = {"index.html": "/", "docs.html": "/docs"}
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}


def add_pages(app: FastAPI) -> list[str]:
    """Adds a route for each static file, and returns the paths."""
    texts = {
        file.name: file.read_text("utf-8")
        for file in files("hilum.server").joinpath("static").iterdir()
        if file.name.rpartition(".")[2] in _TYPES
    }
    # The page shows the verdict and explanations as the reports do, and so takes their styles.
    styles = "style.css", "verdict.css", "explanation/style.css"
    texts["report.css"] = "\n".join(map(render, styles))
    paths = {name: _PAGES.get(name, f"/static/{name}") for name in texts}
    for name, text in texts.items():
        endpoint = _static_endpoint(text, _TYPES[name.rpartition(".")[2]])
        app.add_api_route(paths[name], endpoint, include_in_schema=False)
    return list(paths.values())


def _static_endpoint(text: str, kind: str) -> Callable[[], Awaitable[Response]]:
    async def endpoint() -> Response:
        return Response(text, media_type=kind)

    return endpoint
