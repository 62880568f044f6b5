"""One figure at a time, from the API and from the command."""

import json
import shutil
import socket
from xml.etree import ElementTree

import pytest
from plotly.graph_objects import Figure

import unseen
from harness.servers import ANALYSES
from unseen.cli import main
from unseen.report import pictures
from unseen.web.problems import problem_of

MARKUP = '<a href="/x">a</a> & <script>'
SAMPLES = {MARKUP: {"x": 9, "y": 2, "z": 1, "v": 1}, "b": {"x": 2, "w": 1, "y": 3}}
needs_browser = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on PATH")


@pytest.fixture(scope="module")
def document(server):
    return server.client.post(ANALYSES, json={"samples": SAMPLES, "realizations": 5}).json()


@pytest.fixture(scope="module")
def result():
    return unseen.analyze(SAMPLES, realizations=5)


@pytest.mark.parametrize("sample", [None, "b", "(pooled)"])
def test_the_api_gives_the_figures_that_the_function_does(server, document, result, sample):
    address, query = f"{ANALYSES}/{document['id']}/figures", {"sample": sample} if sample else {}
    titles = server.client.get(address, params=query).json()
    assert titles == result.figures(sample)
    for name in titles:
        served = Figure(server.client.get(f"{address}/{name}.json", params=query).json())
        assert json.loads(served.to_json())["data"] == json.loads(result.figure(name, sample=sample).to_json())["data"]


def test_the_document_links_to_its_figures(server, document, result):
    assert list(document["figures"]) == list(result.figures())
    page = server.client.get(document["figures"]["forecast"]["html"]).raise_for_status().text
    assert page.count("<figure ") == 1
    assert MARKUP not in page
    assert "default-src &#39;none&#39;" in page


@pytest.mark.parametrize(
    ("path", "status"), [("none.json", 404), ("forecast.gif", 422), ("forecast.json?sample=c", 422)]
)
def test_what_is_not_there_is_refused(server, document, path, status):
    assert server.client.get(f"{ANALYSES}/{document['id']}/figures/{path}").status_code == status


@needs_browser
def test_an_image_is_as_wide_as_the_pages_and_keeps_text_as_text(server, document):
    reply = server.client.get(document["figures"]["forecast"]["svg"])
    image = ElementTree.fromstring(reply.content)
    assert (reply.headers["content-type"], image.get("width")) == ("image/svg+xml", "180mm")
    assert "<script>" in "".join(image.itertext())
    assert not [each for each in image.iter() if each.tag.endswith(("}a", "}script"))]


@needs_browser
def test_the_browser_that_draws_reaches_no_host():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        logo = {"source": f"http://127.0.0.1:{listener.getsockname()[1]}/logo.png", "sizex": 1, "sizey": 1}
        spec = {"data": [{"y": [1, 2]}], "layout": {"width": 200, "height": 200, "images": [logo]}}
        assert pictures.drawn(spec, "png").startswith(b"\x89PNG")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("missing", ["Kaleido", "Chromium"])
def test_without_what_images_need_the_refusal_says_what_to_install(result, tmp_path, monkeypatch, missing):
    if missing == "Kaleido":
        monkeypatch.setattr(pictures, "find_spec", lambda _: None)
    else:
        monkeypatch.setattr("choreographer.browsers.Chromium.find_browser", lambda **_: None)
    with pytest.raises(unseen.InputError, match=missing) as refusal:
        result.to_figure(tmp_path / "forecast.png")
    assert problem_of(refusal.value).status == 501
    result.to_figure(tmp_path / "forecast.html")


def test_the_command_writes_figures_and_names_the_others(tmp_path, capsys):
    (counts := tmp_path / "counts.csv").write_text("species,north,south\noak,9,2\nash,2,1\nelm,1,3\nyew,1,0\n")
    command = ["analyze", str(counts), "--parts", "forecast", "--figure"]
    assert main([*command, "forecast", str(tmp_path / "out.json"), "--figure-of", "south"]) == 0
    assert set(json.loads((tmp_path / "out.json").read_text())) == {"data", "layout"}
    assert main([*command, "none", str(tmp_path / "out.json")]) == main([*command, "forecast", "out.gif"]) == 2
    assert "It has: samples, " in capsys.readouterr().err
