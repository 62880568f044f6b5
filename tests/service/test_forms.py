"""How bodies become options. A queued analysis shows the options that it was given."""

import pytest

from tests.service.test_guards import AT_ONCE, COUNTS, refusal

FILE = {"file": ("counts.txt", b"5\n3\n")}
JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"seed": "", "level": " ", "additional": ""}, {"seed": 0, "level": 0.95, "additional": []}),
        ({"seed": "7", "keep_totals": "on"}, {"seed": 7, "keep_totals": True}),
        ({"additional": "10, 200"}, {"additional": [10, 200]}),
        ({"parts": ["", "forecast", "shape"]}, {"parts": ["forecast", "shape"]}),
        ({"shape_for": "Plot 1, north"}, {"shape_for": ["Plot 1, north"]}),
        ({"shape_for": ["a, b", "é"]}, {"shape_for": ["a, b", "é"]}),
    ],
)
def test_fields_mean_the_same_in_both_encodings(idle, fields, expected):
    client = idle()
    for reply in (client.post(AT_ONCE, data=fields, files=FILE), client.post(AT_ONCE, data=fields | {"text": "5"})):
        assert {name: reply.json()["options"][name] for name in expected} == expected


def test_a_browser_with_no_file_chosen_sends_its_text(idle):
    body = (
        b'--b\r\nContent-Disposition: form-data; name="file"; filename=""\r\n\r\n\r\n'
        b'--b\r\nContent-Disposition: form-data; name="text"\r\n\r\n5\r\n--b--\r\n'
    )
    reply = idle().post(AT_ONCE, content=body, headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert reply.status_code == 202


@pytest.mark.parametrize(
    ("request_", "status", "words"),
    [
        ({"data": {"text": " "}}, 422, "Choose a file"),
        ({"data": {"text": "5"}, "files": FILE}, 422, "Remove one"),
        ({"data": {"file": "counts.csv"}}, 422, "file=@"),
        ({"files": {"upload": ("a", b"5")}}, 422, "field `file`"),
        ({"files": [*FILE.items(), *[("metadata", ("m.csv", b"a,b"))] * 2]}, 422, "Send one"),
        ({"files": {"taxonomy": ("t.csv", b"a,b")}}, 422, "No data"),
        ({"data": {"text": "5", "realisations": "9"}}, 422, "Did you mean 'realizations'?"),
        ({"data": {"text": "5", "level": "nan"}}, 422, "level: "),
        ({"data": {"text": "5", "sheet": "x" * 200_000}}, 422, "options are longer"),
        ({"json": COUNTS | {"level": float("1e300"), "seed": 10**400}}, 422, "seed: "),
        ({"content": b'{"counts": [1], "level": NaN}', "headers": JSON}, 422, "level: "),
        ({"content": b"", "headers": JSON}, 422, "JSON object"),
        ({"data": {"text": "5", "additional": ["1"] * 2000}}, 400, "fields"),
        ({"content": b"5\n3\n", "headers": {"Content-Type": "text/plain"}}, 415, "multipart/form-data"),
        ({"content": b"junk", "headers": {"Content-Type": "multipart/form-data; boundary=b"}}, 400, "form"),
        ({"content": b"{}", "headers": {"Content-Type": "application/x-www-form-urlencoded"}}, 415, "like JSON"),
        ({"content": b'{"counts": [1,\n,]}', "headers": JSON}, 422, "line 2, column 1"),
        ({"content": b"[" * 50_000, "headers": JSON}, 422, "max_nesting_levels"),
        ({"content": b'{"counts": [1], "sheet": "\\ud800"}', "headers": JSON}, 422, "surrogate"),
        ({"json": [5, 3]}, 422, "JSON object"),
        ({"json": {"seed": 1}}, 422, "exactly one of"),
        ({"json": COUNTS | {"frequencies": [[1, 2]]}}, 422, "exactly one of"),
        ({"json": COUNTS | {"additional": [5, -1]}}, 422, "additional: It must be at least 0"),
        ({"json": COUNTS, "params": {"wait": "-1"}}, 422, "wait: "),
    ],
)
def test_a_bad_request_is_told_why(idle, request_, status, words):
    assert words in refusal(idle().post(AT_ONCE, **request_), status)


def test_a_rerun_changes_resets_and_keeps_options(idle):
    client = idle()
    first = client.post(AT_ONCE, json=COUNTS | {"seed": 1, "level": 0.8, "realizations": 9}).json()
    address, key = f"/api/v1/analyses/{first['id']}/rerun?wait=0", {"X-Delete-Key": first["delete_key"]}
    for body in ({"json": {"seed": 2, "level": None}}, {"data": {"seed": "2", "level": ""}}):
        options = client.post(address, headers=key, **body).json()["options"]
        assert (options["seed"], options["level"], options["realizations"]) == (2, 0.95, 9)
    assert "max_realizations" in refusal(client.post(address, headers=key, json={"realizations": 10**6}), 422)
    refusal(client.post(address, json={}), 403)
