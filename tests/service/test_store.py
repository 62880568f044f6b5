import io
import sqlite3
import time
from contextlib import closing
from dataclasses import replace

import pytest

from unseen.analysis.options import Options
from unseen.jobs import layout
from unseen.jobs.layout import MIGRATIONS, STORE_NAME, StoreError
from unseen.jobs.problems import Problem
from unseen.jobs.records import Upload
from unseen.jobs.store import Store, StoreFull

pytestmark = pytest.mark.anyio


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as opened:
        yield opened


async def add(store, content=b"5\n3\n", **outcome):
    ticket, pending = await store.add(Upload(io.BytesIO(content), "counts.txt"), Options(seed=4))
    if outcome:
        await store.finish(replace(pending.record, **outcome))
    return ticket


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def on_disk(folder, text):
    return any(text in content for content in files(folder).values())


async def test_unfinished_work_is_there_after_reopening(tmp_path):
    with closing(Store(tmp_path)) as store:
        waiting, done = await add(store, b"7\n"), await add(store, result=b"{}")
        await store.count_start(waiting.id)
        assert [pending.starts for pending in await store.unfinished()] == [1]
    with closing(Store(tmp_path)) as store:
        (pending,) = await store.unfinished()
        assert (pending.record.id, pending.record.options.seed, pending.starts) == (waiting.id, 4, 0)
        assert (await store.source(waiting.id)).content == b"7\n"
        assert (await store.get(done.id)).result == b"{}"


async def test_the_key_is_checked_but_not_kept(store, tmp_path):
    ticket = await add(store)
    assert await store.key_fits(ticket.id, ticket.key) is True
    assert await store.key_fits(ticket.id, ticket.id) is False
    assert await store.key_fits("other", ticket.key) is None
    assert not on_disk(tmp_path, ticket.key.encode())
    assert (tmp_path / STORE_NAME).stat().st_mode & 0o077 == 0


async def test_erasing_leaves_no_trace_once_the_last_rerun_is_gone(store, tmp_path):
    empty, _ = await store.space()
    first = await add(store, b"private upload," * 10_000, result=b'{"private result": 1}')
    second, _ = await store.add_rerun(first.id, Options())
    await store.delete(first.id)
    assert not on_disk(tmp_path, b"private result")
    assert (await store.source(second.id)).content.startswith(b"private upload")
    await store.delete(second.id)
    assert not on_disk(tmp_path, b"private")
    assert (await store.space())[0] == empty


async def test_expiry_spares_unfinished_work_and_the_reason_for_a_failure(store, tmp_path):
    waiting, done = await add(store), await add(store, result=b"{}")
    failed = await add(store, b"private", problem=Problem.of(422, "Why."))
    await store.expire(finished_before=0, failed_uploads_before=time.time())
    assert (await store.get(failed.id)).problem.detail == "Why."
    assert await store.add_rerun(failed.id, Options()) is None
    assert not on_disk(tmp_path, b"private")
    assert await store.get(done.id)
    await store.expire(finished_before=time.time(), failed_uploads_before=0)
    assert [bool(await store.get(ticket.id)) for ticket in (waiting, done, failed)] == [True, False, False]


async def test_a_write_that_does_not_fit_is_undone(store):
    kept = await add(store)
    store._writer.execute("PRAGMA max_page_count = 50")
    with pytest.raises(StoreFull):
        await add(store, bytes(1_000_000))
    assert [pending.record.id for pending in await store.unfinished()] == [kept.id]
    assert store._writer.execute("SELECT count(*) FROM uploads").fetchone()[0] == 1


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
    with closing(Store(tmp_path)) as store:
        ticket = await add(store)
    step = "ALTER TABLE analyses ADD COLUMN later TEXT"
    monkeypatch.setattr(layout, "MIGRATIONS", [*MIGRATIONS, f"{step}; nonsense"])
    with pytest.raises(StoreError):
        Store(tmp_path)
    monkeypatch.setattr(layout, "MIGRATIONS", [*MIGRATIONS, step])
    for _ in range(2):
        with closing(Store(tmp_path)) as store:
            assert (await store.get(ticket.id)).filename == "counts.txt"
