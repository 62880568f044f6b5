"""What FastAPI cannot work out for the OpenAPI document: the bodies, and the errors."""

from functools import cache
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from unseen.analysis.options import Options
from unseen.jobs.problems import Problem
from unseen.web.documents import FormChanges, FormRequest, JsonChanges, JsonRequest
from unseen.web.forms import JSON, MULTIPART, URLENCODED
from unseen.web.problems import PROBLEM_JSON

REF = "#/components/schemas/{model}"
MEANINGS = {
    400: "The body is malformed.",
    401: "The server has a token, and it was not given.",
    403: "The delete key is missing or wrong, or the request came from another site's page.",
    404: "There is no such analysis.",
    409: "The analysis has no result to answer from.",
    410: "The upload is no longer kept.",
    413: "The body is over a limit.",
    415: "The body is neither JSON nor a form.",
    421: "The server does not answer to this host name.",
    422: "The input or an option cannot be used, or is over a limit.",
    429: "Too many requests from this address. See Retry-After.",
    503: "The server is busy. See Retry-After.",
    507: "The store or the disk is full.",
}


def _content(model: type, *media_types: str, **more: Any) -> dict[str, Any]:
    return {media_type: {"schema": {"$ref": REF.format(model=model.__name__)}, **more} for media_type in media_types}


SUBMISSION_BODY = {
    "requestBody": {
        "required": True,
        "content": _content(
            JsonRequest, JSON, example={"counts": [40, 25, 9, 4, 3, 2, 2, 1, 1, 1], "additional": [100]}
        )
        | _content(FormRequest, MULTIPART, URLENCODED),
    }
}
CHANGES_BODY = {
    "requestBody": {"content": _content(JsonChanges, JSON, example={"level": 0.9}) | _content(FormChanges, MULTIPART)}
}


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {
        status: {"description": MEANINGS[status], "content": _content(Problem, PROBLEM_JSON)} for status in statuses
    }


ANY_REQUEST = problems(401, 403, 421, 422, 429)


def complete_openapi(app: FastAPI, needs_token: bool) -> None:
    generate = app.openapi

    @cache
    def openapi() -> dict[str, Any]:
        """With the bodies that the routes read by hand, as streams, and FastAPI therefore does not know."""
        document = generate()
        models = [
            (model, "validation") for model in (JsonRequest, FormRequest, JsonChanges, FormChanges, Options, Problem)
        ]
        _, schemas = models_json_schema(models, ref_template=REF)  # type: ignore[arg-type]
        document["components"]["schemas"] |= schemas["$defs"]
        if needs_token:
            document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"token": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
