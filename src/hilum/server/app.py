"""The routes. Each function's docstring is its entry in the API docs."""

import json
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

from hilum import __version__
from hilum.report.explanation import render_case
from hilum.report.served import render_answer, render_model
from hilum.server import description
from hilum.server.cases import Service, preview_of, rows_of
from hilum.server.description import FILE, operation
from hilum.server.guard import Guard
from hilum.server.intake import Intake
from hilum.server.options import ServeOptions
from hilum.server.page_words import from_page
from hilum.server.pages import add_pages
from hilum.server.refusals import response_to
from hilum.server.tables import FILES, TABLE, UploadedTable
from hilum.server.worker import Worker
from hilum.tables.write import delimited

UNKNOWN_NAMED = 20
_OBJECT, _TEXT = {"type": "object"}, {"type": "string"}
_EXPLANATION_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; sandbox"


def build_app(service: Service, worker: Worker, options: ServeOptions) -> FastAPI:
    app = FastAPI(
        title="hilum",
        version=__version__,
        # FastAPI's own docs load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        # Its telemetry would hand requests and error messages to whatever exporter is set up.
        telemetry={"auto_configure": False, "exclude": lambda scope: True},
        exception_handlers={HTTPException: _refused},
    )
    intake = Intake(options)
    card = description.card_of(service.model, options)
    schema = description.schema_of(service.model, intake.limit)
    schema["fingerprint"] = fingerprint = description.fingerprint(card, schema)
    case_parts = description.case_parts(schema)
    answer = description.answer_schema(service.model)

    @app.post("/predict", **operation(case_parts, {"application/json": answer}))
    async def predict(request: Request) -> Response:
        """Scores one case: one part per column, any of which may be left out."""
        async with intake.admit(request) as form:
            found = await worker.batched(
                service.answers, service.case(form.parts), form.disconnected
            )
        # Headers end up in proxies' logs, so they name columns and never their values.
        unknown = {"Hilum-Unknown-Values": json.dumps(found.unknown[:UNKNOWN_NAMED])}
        status = 422 if found.row["error"] else 200
        row = found.row
        if from_page(request.headers) and status == 200:
            row = row | {"html": render_answer(found.plain)}
        return JSONResponse(row, status, unknown if found.unknown else None)

    @app.post(
        "/explain", **operation(case_parts, {"application/json": _OBJECT, "text/html": _TEXT})
    )
    async def explain(request: Request, towards: str | None = None) -> Response:
        """Says why, for the parts that /predict takes: as data, or as a page for Accept: text/html.

        Evidence speaks for the class in ?towards=, by default the predicted one.
        """

        def respond() -> Response:
            explained = service.explanation(service.case(form.parts), towards)
            if not _accepts(request, "text/html"):
                return JSONResponse(explained)
            page = render_case(explained, embedded=from_page(request.headers))
            policy = {"Content-Security-Policy": _EXPLANATION_POLICY}
            return HTMLResponse(page, headers=policy)

        async with intake.admit(request) as form:
            return await worker.alone(respond, form.disconnected)

    table_parts = {
        TABLE: FILE | {"description": "CSV, TSV, Excel, Parquet or JSON Lines."},
        FILES: {"type": "array", "items": FILE, "description": "Each file that a cell names."},
    }

    @app.post("/table", **operation(table_parts, {"text/csv": _TEXT, "application/json": _OBJECT}))
    async def table(request: Request) -> Response:
        """Scores a table whose cells name uploaded files, and gives CSV with a row for each row.

        For Accept: application/json, it gives the rows, the notices and the CSV's text.
        """

        def respond() -> Response:
            frame = upload.answers(scored)
            text = delimited(frame)
            if from_page(request.headers):
                return JSONResponse({"html": upload.html(scored), "csv": text})
            if _accepts(request, "application/json"):
                return JSONResponse(
                    {"rows": rows_of(frame), "notices": upload.notices, "csv": text}
                )
            headers = {
                "Content-Disposition": 'attachment; filename="predictions.csv"',
                "Hilum-Notice-Count": str(len(upload.notices)),
            }
            return Response(text, media_type="text/csv", headers=headers)

        async with intake.admit(request) as form:
            upload = await worker.alone(
                partial(UploadedTable, form.parts, service), form.disconnected
            )
            rows, step = range(len(upload)), service.rows_at_once
            scored = [
                await worker.alone(
                    partial(upload.scored, rows[start : start + step]), form.disconnected
                )
                for start in rows[::step]
            ]
            return await worker.alone(respond, form.disconnected)

    @app.post(
        "/table/files", **operation({TABLE: table_parts[TABLE]}, {"application/json": _OBJECT})
    )
    async def table_files(request: Request) -> Response:
        """Checks a table, and lists the files that its cells name, so that no others are sent."""
        async with intake.admit(request) as form:
            upload = await worker.alone(
                partial(UploadedTable, form.parts, service), form.disconnected
            )
        return JSONResponse({FILES: upload.file_names})

    @app.post("/preview", **operation({"image": FILE}, {"image/png": FILE}))
    async def preview(request: Request) -> Response:
        """Shows any image that hilum reads, DICOM included, as a small PNG."""
        async with intake.admit(request) as form:
            png = await worker.alone(partial(preview_of, form.parts), form.disconnected)
        return Response(png, media_type="image/png")

    @app.get("/card", summary="Card")
    async def model_card(request: Request) -> dict[str, Any]:
        """What the model is for, its verdict, how it was made, and its metrics from training."""
        if from_page(request.headers):
            return card | {"html": render_model(card), "schema": schema}
        return card

    @app.get("/schema", summary="Schema")
    async def model_schema() -> dict[str, Any]:
        """The classes, and each column's role, unit, known values and usual range."""
        return schema

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """Answers once the model is loaded and warm. It needs no token."""
        return {"status": "ready", "waiting": intake.waiting}

    open_paths = {"/health", *add_pages(app)}
    app.add_middleware(Guard, options=options, open_paths=open_paths, fingerprint=fingerprint)
    if options.checked_token():
        document = app.openapi()
        schemes = {"token": {"type": "http", "scheme": "bearer"}}
        document.setdefault("components", {})["securitySchemes"] = schemes
        document["security"] = [{"token": []}]
        document["paths"]["/health"]["get"]["security"] = []
    return app


async def _refused(request: Request, error: HTTPException) -> Response:
    return response_to(error, request.headers)


def _accepts(request: Request, kind: str) -> bool:
    return request.headers.get("accept", "").startswith(kind)
