import re

from harness.clients import conform
from unseen.analysis.options import Options


def test_the_document_describes_both_bodies_and_every_reply(server):
    reply = server.client.get("/openapi.json")
    schemas = reply.json()["components"]["schemas"]
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', reply.text)) <= set(schemas)
    assert set(schemas["JsonRequest"]["properties"]) == {
        "counts",
        "frequencies",
        "samples",
        "metadata",
        *Options.model_fields,
    }
    assert set(schemas["FormRequest"]["properties"]) == {"file", "text", "metadata", "taxonomy", *Options.model_fields}
    for operations in reply.json()["paths"].values():
        for operation in operations.values():
            for status, response in operation["responses"].items():
                kinds = list(response.get("content", {}))
                assert bool(kinds) == (status != "204")
                assert (kinds == ["application/problem+json"]) == (status >= "4")


def test_the_page_shows_every_field_and_its_links_lead_somewhere(server):
    page = server.client.get("/docs").text
    assert re.findall(r"<script.*?/static/([\w.]+)", page) == ["forms.js"]
    assert set(re.findall(r'href="#([^"]+)"', page)) <= set(re.findall(r' id="([^"]+)"', page))
    for schema in server.client.get("/openapi.json").json()["components"]["schemas"].values():
        assert all(f"<code>{name}</code>" in page for name in schema.get("properties", {}))
    assert "number ≥ 0.5, ≤ 0.999" in page


def test_schemathesis_finds_no_fault(server, tmp_path):
    run = conform(server, tmp_path, "--max-examples", "4", "--phases", "examples,fuzzing", "--generation-deterministic")
    assert run.returncode == 0, run.stdout + run.stderr
