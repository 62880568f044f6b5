"""The OpenAPI document as a page that needs no script, and reads well on a phone and with a screen reader."""

import json
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup, escape

from unseen.report.html import render
from unseen.web.visitor import site_of

Schema = dict[str, Any]

BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
FIRST_TYPES = ("JsonRequest", "FormRequest", "Options", "Finished", "Unfinished", "Problem", "SampleResult")

router = APIRouter(include_in_schema=False)


@router.get("/docs")
def reference_page(request: Request) -> Response:
    document = request.app.openapi()
    schemas = document["components"]["schemas"]
    types = {name: schemas[name] for name in (*FIRST_TYPES, *schemas)}
    html = render("reference.html", site_of(request), document=document, types=types, type_of=type_of, prose=prose)
    return HTMLResponse(html)


def type_of(schema: Schema) -> Markup:
    """Such as 'list of integer ≥ 0', with links to named types."""
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(map(type_of, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return Markup(" | ").join(json.dumps(value) for value in schema.get("enum", [schema.get("const")]))
    if "prefixItems" in schema:
        return Markup("[{}]").format(Markup(", ").join(map(type_of, schema["prefixItems"])))
    if "items" in schema:
        return "list of " + type_of(schema["items"])
    if isinstance(schema.get("additionalProperties"), dict):
        return type_of(schema.get("propertyNames", {"type": "name"})) + " to " + type_of(schema["additionalProperties"])
    bounds = ", ".join(f"{sign} {schema[key]:g}" for key, sign in BOUNDS.items() if key in schema)
    return escape(f"{schema.get('format') or schema.get('type', 'any')} {bounds}".strip())


def prose(text: str) -> Markup:
    """A description, with what stands between backticks as code."""
    pieces = text.split("`")
    return Markup().join(Markup("<code>{}</code>").format(piece) if i % 2 else piece for i, piece in enumerate(pieces))
