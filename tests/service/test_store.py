import io
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from random import randbytes

import pytest

from tests.service.write_store import UPLOADS, restore
from unseen.analysis.options import Options
from unseen.jobs import schema
from unseen.jobs import store as store_module
from unseen.jobs.problems import Problem, ProblemError
from unseen.jobs.records import Submission, Upload, fits
from unseen.jobs.schema import MIGRATIONS, STORE_NAME, StoreError
from unseen.jobs.store import Store, StoreFull

pytestmark = pytest.mark.anyio


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as opened:
        yield opened


async def add(store, content=b"5\n3\n", parts=None, problem=None, **submission):
    upload = Upload(io.BytesIO(content), "counts.txt")
    ticket, record = await store.add(Submission(Options(seed=4), [upload], **submission))
    if parts or problem:
        await store.finish(replace(record, problem=problem, result_bytes=0 if problem else 2), parts or {})
    return ticket


async def rerun(store, parent, browser="", **options):
    return (await store.add(Submission(Options(**options), (), browser, parent.id, {"data"})))[0]


async def upload_of(store, id):
    (file,) = (await store.get(id)).files
    return (store.folder.uploads / file.name).read_bytes()


async def keys_fit(store, id, browser, key):
    record = await store.get(id)
    return fits(browser, record.browser_hash), fits(key, record.key_hash)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def on_disk(folder, text):
    return any(text in content for content in files(folder).values())


async def test_unfinished_work_is_there_after_reopening(tmp_path):
    long_part = randbytes(3 * schema.PIECE_BYTES + 1)
    with closing(Store(tmp_path)) as store:
        waiting, done = await add(store, b"7\n"), await add(store, parts={"a": long_part, "b": b"2"})
        await store.count_start(waiting.id)
        assert [record.starts for record in await store.unfinished()] == [1]
        store.folder.write(io.BytesIO(b"left by a crash"))
    with closing(Store(tmp_path)) as store:
        (record,) = await store.unfinished()
        assert (record.id, record.options.seed, record.starts) == (waiting.id, 4, 0)
        assert await upload_of(store, waiting.id) == b"7\n"
        assert await store.parts((await store.get(done.id)).number, ["a", "c"]) == {"a": long_part}
    assert not on_disk(tmp_path, b"left by a crash")


async def test_keys_are_checked_but_not_kept(store, tmp_path):
    ticket, without = await add(store, browser="my browser"), await add(store)
    assert await keys_fit(store, ticket.id, "my browser", ticket.key) == (True, True)
    assert await keys_fit(store, ticket.id, ticket.key, "my browser") == (False, False)
    assert await keys_fit(store, without.id, "", "") == (False, False)
    assert await store.get("other") is None
    assert not on_disk(tmp_path, ticket.key.encode())
    assert not on_disk(tmp_path, b"my browser")
    assert all(path.stat().st_mode & 0o077 == 0 for path in (tmp_path / STORE_NAME, *store.folder.uploads.iterdir()))


async def test_erasing_leaves_no_trace_once_the_last_rerun_is_gone(store, tmp_path):
    empty, _ = await store.space()
    first = await add(store, b"private upload," * 10_000, {"head": b"private result" * 50_000})
    second = await rerun(store, first)
    assert on_disk(tmp_path, b"private result")
    await store.delete(first.id)
    assert not on_disk(tmp_path, b"private result")
    assert (await upload_of(store, second.id)).startswith(b"private upload")
    await store.delete(second.id)
    assert not on_disk(tmp_path, b"private")
    assert (await store.space())[0] == empty
    with pytest.raises(ProblemError, match="no such analysis"):
        await rerun(store, first)


async def test_an_owner_erases_a_whole_family_and_a_guest_only_what_they_made(store):
    first, other = await add(store, browser="owner"), await add(store, b"9\n", browser="owner")
    second = await rerun(store, first, "owner", seed=1)
    guests = {name: await add(store, browser=name, parent=first.id, by_guest=True) for name in "ab"}
    again = await rerun(store, guests["a"], "a")
    listed = [(each.id, each.family) for each in await store.of_browser("owner")]
    assert listed == [(second.id, 1), (other.id, 2), (first.id, 1)]
    assert set(await store.delete(again.id, with_family=True)) == {guests["a"].id, again.id}
    assert set(await store.delete(second.id, with_family=True)) == {first.id, second.id, guests["b"].id}
    assert await store.delete(second.id, with_family=True) == []
    assert len(list(store.folder.uploads.iterdir())) == 1


async def test_a_double_click_is_one_analysis(store, monkeypatch):
    first = await add(store, parts={"head": b"1"}, browser="a")
    assert (await add(store, browser="a")).id == first.id
    assert (await rerun(store, first, "a")).id == (await rerun(store, first, "a")).id
    assert len(list(store.folder.uploads.iterdir())) == 1
    others = [await add(store, browser="b"), await add(store, b"6\n", browser="a"), await add(store), await add(store)]
    others.append(await rerun(store, first, "a", seed=1))
    monkeypatch.setattr(store_module, "DOUBLE_CLICK_SECONDS", 0)
    others.append(await add(store, browser="a"))
    assert len({ticket.id for ticket in (first, *others)}) == 7


async def test_expiry_spares_unfinished_work_and_the_reason_for_a_failure(store, tmp_path):
    waiting, done = await add(store), await add(store, parts={"head": b"{}"})
    failed = await add(store, b"private", {"preview": b"private"}, Problem.of(422, "Why."))
    await store.expire(finished_before=0, failed_uploads_before=time.time())
    assert (await store.get(failed.id)).problem.detail == "Why."
    with pytest.raises(ProblemError, match="no longer kept"):
        await rerun(store, failed)
    assert not on_disk(tmp_path, b"private")
    assert await store.get(done.id)
    await store.expire(finished_before=time.time(), failed_uploads_before=0)
    assert [bool(await store.get(ticket.id)) for ticket in (waiting, done, failed)] == [True, False, False]


async def test_on_a_full_disk_the_reserve_is_spent_only_on_erasing(store, tmp_path, monkeypatch):
    await add(store, parts={"head": b"{}"})
    # Another program takes whatever is freed.
    monkeypatch.setattr(store.folder, "free_bytes", lambda: 0)
    monkeypatch.setattr(store.folder, "fill_reserve", lambda: None)
    await store.expire(finished_before=0, failed_uploads_before=0)
    assert (tmp_path / "reserve").exists()
    await store.expire(finished_before=time.time(), failed_uploads_before=0)
    assert not (tmp_path / "reserve").exists()


async def test_a_write_that_does_not_fit_is_undone(store):
    store._writer.execute("PRAGMA max_page_count = 50")
    with pytest.raises(StoreFull):
        await add(store, parts={"small": b"1", "large": bytes(1_000_000)})
    (record,) = await store.unfinished()
    assert await store.parts(record.number, ["small", "large"]) == {}


async def test_the_readings_of_an_upload_in_format_1_become_a_family(tmp_path):
    tickets = restore("0.1.0", tmp_path)
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as db, db:
        db.execute(
            "INSERT INTO analyses (id, key_hash, submitted, upload, filename, options, result)"
            " SELECT 'rerun', x'00', submitted, upload, filename, options, result FROM analyses WHERE result NOT NULL"
        )
    with closing(Store(tmp_path)) as store:
        for status, (id, key) in tickets.items():
            assert (await store.get(id)).status == status
            assert await upload_of(store, id) == UPLOADS[status].encode()
            assert await keys_fit(store, id, "", key) == (False, True)
        assert set(await store.delete("rerun", with_family=True)) == {"rerun", tickets["done"][0]}
        assert not on_disk(tmp_path, b"north")


def test_a_newer_store_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as db:
        db.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE t (x); PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = files(tmp_path)
    with pytest.raises(StoreError, match="Upgrade Unseen"):
        Store(tmp_path)
    assert files(tmp_path) == before


def test_a_file_that_is_no_store_is_refused_untouched(tmp_path):
    (tmp_path / STORE_NAME).write_bytes(b"something else" * 100)
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path)
    assert files(tmp_path) == {STORE_NAME: b"something else" * 100}


def test_a_second_server_is_kept_out(store, tmp_path):
    with pytest.raises(StoreError, match="Another server"):
        Store(tmp_path)


async def test_a_migration_happens_whole_or_not_at_all(tmp_path, monkeypatch):
    tickets = restore("0.1.0", tmp_path)
    with monkeypatch.context() as broken:
        broken.setattr(schema, "insert_part", lambda db, *_: db.execute("nonsense"))
        with pytest.raises(StoreError, match="left as it is"):
            Store(tmp_path)
    assert list((tmp_path / "uploads").iterdir()) == []
    with closing(sqlite3.connect(tmp_path / STORE_NAME)) as db:
        assert db.execute("SELECT count(*), user_version FROM uploads, pragma_user_version").fetchone() == (3, 1)
    for _ in range(2):
        with closing(Store(tmp_path)) as store:
            assert (await store.get(tickets["done"][0])).status == "done"
