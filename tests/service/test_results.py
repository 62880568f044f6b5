"""Results stored by parts: nothing is lost in the splitting, and a request loads only what it shows."""

import asyncio
import json
import socket
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

import unseen
from harness.servers import ANALYSES, until
from unseen.analysis.options import Options
from unseen.analysis.sharing import shared
from unseen.jobs import parts, tasks
from unseen.jobs.problems import ProblemError
from unseen.jobs.records import Keys, Submission, Upload
from unseen.jobs.service import Service
from unseen.readers.inputs import Source
from unseen.report import tidy, views
from unseen.report.compose import main_page, sample_page
from unseen.report.page import View
from unseen.report.table import PAGE_ROWS, to_csv
from unseen.settings import Settings
from unseen.web import downloads
from unseen.web.downloads import WHOLE_FILES

pytestmark = pytest.mark.anyio


def table(samples):
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(0, 2, (40, 1)) * rng.gamma(2, 1, (40, samples)))
    rows = [
        ["otu", *(f"sample{number}" for number in range(samples))],
        *([f"otu{at}", *row] for at, row in enumerate(counts)),
    ]
    return "\n".join(",".join(map(str, row)) for row in rows).encode()


SAMPLES = PAGE_ROWS + 10
STUDY = table(SAMPLES)


@pytest.fixture(scope="module")
def result():
    return unseen.analyze(Source(STUDY, "study.csv"), realizations=4)


@pytest.fixture(scope="module")
def split(result):
    return tasks.split(result)


@asynccontextmanager
async def holding(split, tmp_path, **changes):
    """A service that has this result, and runs its tasks in this process. Also the tasks that it has run."""
    service, ran = Service(Settings(data_dir=tmp_path)), []

    async def run(task, files=()):
        ran.append(task)
        return task(*files)

    service.pool.run, service.pool.queue._capacity = run, lambda: 1
    ticket, record = await service._store.add(Submission(Options(), [Upload.of(Source(STUDY))], "owner"))
    await service.results.save_result(record, split, {})
    await service.results.save(replace(await service.get(ticket.id), **changes), split.parts)
    try:
        yield service, await service.get(ticket.id), ran
    finally:
        service._store.close()


def shown(page):
    exhibits = [to_csv(exhibit.rows()) for exhibit in page.exhibits()]
    return page.title, page.answers, page.key_figures, page.methods, exhibits


def test_the_parts_make_up_the_result_and_are_all_json(result, split):
    owned = {name.removeprefix(parts.OWN): part for name, part in split.parts.items()}
    assert parts.whole(owned).model_dump() == result.model_dump()
    for part in split.parts.values():
        json.loads(parts.unpack(part))


@pytest.mark.parametrize("block_bytes", [100, 50_000, 10**7])
async def test_the_json_is_streamed_whole(result, split, tmp_path, monkeypatch, block_bytes):
    monkeypatch.setattr(parts, "BLOCK_BYTES", block_bytes)
    async with holding(split, tmp_path) as (service, record, _):
        blocks = [block async for block in service.results.document(replace(record, for_owner=True), {})]
    assert json.loads(b"".join(blocks)) == json.loads(result.model_dump_json())
    assert max(map(len, blocks)) <= 2 * max(block_bytes, len(result.pooled.model_dump_json()))


@pytest.mark.parametrize("restarted", [False, True])
async def test_pages_from_parts_are_those_of_the_whole_result(result, split, tmp_path, restarted):
    pages = {"": main_page(result), "pool": sample_page(result, "pool", result.pooled)}
    pages["37"] = sample_page(result, "37", result.samples[36])
    async with holding(split, tmp_path) as (service, record, ran):
        if restarted:
            service.results.forget(record.id)
        for key, expected in pages.items():
            assert await service.results.of_page(record, key, "", lambda page, _: shown(page)) == shown(
                expected.shortened()
            )
        with pytest.raises(ProblemError, match="no such sample"):
            await service.results.of_page(record, str(SAMPLES + 1), "", shown)
    assert [task.func for task in ran].count(tasks.with_result) == restarted


async def test_the_downloads_of_a_large_result_are_stored_for_the_link_and_the_owner(tmp_path, monkeypatch):
    monkeypatch.setattr(tasks, "STORED_FILES_BYTES", 0)
    metadata = {f"sample{number}": {"soil": "ab"[number % 2], "record": f"private{number}"} for number in range(6)}
    result = unseen.analyze(Source(table(6)), metadata=metadata, group_by="soil", parts=["forecast"])
    async with holding(tasks.split(result), tmp_path) as (service, record, ran):
        for for_owner, expected in ((True, result), (False, shared(result))):
            own = replace(record, for_owner=for_owner)
            stored = {
                path: b"".join(downloads._stored(service.results, own, path)) for path in ("tables.zip", "report.html")
            }
            archive = ZipFile(BytesIO(stored["tables.zip"]))
            tables = {name: archive.read(name) for name in archive.namelist()}
            assert tables == {
                f"{name}.csv": views.file_of(expected, f"tables/{name}.csv", {}) for name in tidy.available(result)
            }
            assert (b"private3" in tables["samples.csv"]) == for_owner
            assert stored["report.html"] == views.file_of(expected, "report.html", {})
    assert ran == []


def test_a_composed_page_does_not_carry_the_samples_along():
    metadata = {f"sample{number}": {"soil": "ab"[number % 2]} for number in range(6)}
    result = unseen.analyze(Source(table(6)), metadata=metadata, group_by="soil", parts=["diversity"])
    assert not any(b"input_has" in parts.unpack(page) for page in tasks.compose(result).values())


async def test_a_request_sends_its_worker_one_sample_at_most_and_a_table_keeps_its_rows(split, tmp_path):
    async with holding(split, tmp_path) as (service, record, ran):
        key = await service.results.key_of(record, "sample36")
        assert await service.results.of_sample(record, key, lambda _, sample: sample.name) == "sample36"
        csv = await service.results.of_page(
            record, "", "samples", partial(views.exhibit_csv, name="samples", view=View())
        )
        await service.results.of_page(record, "37", "", views.input_of_sample)
    assert all(b'"sample%d"' % number in csv for number in range(SAMPLES))
    loaded = [[name for name in task.args[0] if name.startswith("sample/")] for task in ran]
    assert loaded == [["sample/37"], [], ["sample/37"]]


async def test_what_another_release_stored_is_stored_anew_once(split, tmp_path):
    stale = split._replace(parts=split.parts | {parts.OUTLINE: b"stale"})
    async with holding(stale, tmp_path, split_by="another release") as (service, record, ran):

        async def title():
            return await service.results.of_page(
                await service.results.current(record), "", "", lambda page, _: page.title
            )

        assert await asyncio.gather(title(), title(), title()) == ["study.csv"] * 3
        await service.results.current(await service.get(record.id))
    assert [task.func for task in ran].count(tasks.with_result) == 1


async def test_a_rerun_that_loses_a_race_with_a_delete_finds_nothing(split, tmp_path):
    async with holding(split, tmp_path) as (service, record, _):

        async def delete_meanwhile(_):
            await service.erase(record.id, Keys("owner"), with_family=True)

        service.check_room = delete_meanwhile
        with pytest.raises(ProblemError) as refusal:
            await service.rerun(record.id, Keys("owner"), {})
        assert refusal.value.status == 404
        await service.erase(record.id, Keys("owner"), with_family=True)


async def test_a_sample_in_full_says_where_it_is_from_and_goes_with_its_study(result, split, tmp_path):
    async with holding(split, tmp_path) as (service, record, _):
        ticket = await service.analyse_alone(record.id, "37", Keys("guest"), {})
        alone = await service.wait(ticket.id, 120, Keys("guest"))
        own = await service.results.of_whole(alone, lambda whole: whole)
        assert alone.origin[:3] == (record.id, "37", "sample36")
        assert "'sample36'" in own.input.description
        assert (own.samples[0].name, own.samples[0].brief) == ("sample36", False)
        assert own.samples[0].coverage == pytest.approx(result.samples[36].coverage)
        assert [[each.id for each in family] for family in await service.analyses_of("guest")] == [[alone.id]]
        with pytest.raises(ProblemError, match="key"):
            await service.erase(record.id, Keys("guest"), with_family=True)
        await service.erase(record.id, Keys("owner"), with_family=True)
        assert await service.analyses_of("guest") == []
        assert not any(b"sample36" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


async def test_the_preview_is_stored_apart_from_the_result(split, tmp_path):
    content = b"species,count,remark\noak,5,confidential\nash,2,confidential\nelm,1,too\n"
    options = Options(parts=[], label_columns=["species"])
    async with holding(split, tmp_path) as (service, _, _):
        ticket = await service.submit(Submission(options, [Upload.of(Source(content, "trees.csv"))], "owner"))
        record = await service.wait(ticket.id, 120, Keys("owner"))
        assert "confidential" in (await service.results.preview(record)).model_dump_json()
        assert await service.results.preview(await service.get(ticket.id)) is None
        assert b"confidential" not in b"".join([block async for block in service.results.document(record, {})])


def test_a_download_that_nobody_waits_for_gives_up_its_place(server):
    id = server.client.post(ANALYSES, json={"counts": [5, 3, 1], "parts": []}).json()["id"]
    workers = until(lambda: server.log.count("is ready") >= 2 and server.workers())
    for worker in workers:
        worker.suspend()
    try:
        with socket.create_connection(("127.0.0.1", server.settings["port"])) as connection:
            connection.sendall(f"GET /analyses/{id}/tables.zip HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        until(lambda: "tables.zip 499" in server.log, seconds=30)
    finally:
        for worker in workers:
            worker.resume()


@pytest.mark.parametrize("prefix", ["/analyses", ANALYSES])
def test_every_download_is_served_and_answers_the_questions_in_its_address(server, prefix):
    samples = {"a": {"x": 9, "y": 2, "z": 1, "v": 1}, "b": {"x": 2, "w": 1, "y": 3}}
    id = server.client.post(ANALYSES, json={"samples": samples, "parts": ["forecast"]}).json()["id"]

    def get(path, **questions):
        return server.client.get(f"{prefix}/{id}/{path}", params=questions)

    for download in WHOLE_FILES:
        reply = get(download.path, further="7,654").raise_for_status()
        assert download.filename in reply.headers["content-disposition"]
    assert "7,654 more" in get("report.html", further="7,654").text
    plan = get("result.json", further=7654, at_least=2).json()["pooled"]["forecast"]["plan"]
    assert plan == server.client.get(f"{ANALYSES}/{id}/plan", params={"further": 7654, "at_least": 2}).json()
    assert plan != server.client.get(f"{ANALYSES}/{id}/plan", params={"further": 7654}).json()
    assert get("tables/samples.csv").content == ZipFile(BytesIO(get("tables.zip").content)).read("samples.csv")
    assert (get("tables/none.csv").status_code, get("tables.zip", further="many").status_code) == (404, 422)
