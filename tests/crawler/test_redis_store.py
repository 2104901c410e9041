"""What only the shared store does: several workers, lost replies, and a server that goes away."""

import signal
import threading
import time
from contextlib import ExitStack, closing

import pytest

from crawler.storage.base import LeaseResult, Rejection, Terms
from crawler.storage.records import Fetch, LinkRow, Progress, Status
from models.errors import FocusError
from tests.support.redis import RedisServer, free_port, wait_until

redis = pytest.importorskip("redis")

from crawler.extras.redis.store import RedisStore  # noqa: E402

ROW = LinkRow(1, "http://a.test/")
ENDING = LeaseResult(
    ROW._replace(status=Status.DONE.value), fetch=Fetch(ROW.url, "page", found=True)
)


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path) as server:
        yield server


@pytest.fixture
def join(server):
    with ExitStack() as stack:

        def join(name="job", create=True, timeout=600, url=server.url):
            store = RedisStore(url, name, create=create, worker_timeout=timeout)
            return stack.enter_context(closing(store))

        yield join


def holding_a_lease(store):
    assert store.heartbeat()
    store.add([ROW])
    assert store.lease(ROW, Terms()) is None
    return store


def test_a_silent_worker_loses_its_lease_and_the_lead(join, server):
    silent, other = holding_a_lease(join()), join()
    assert not other.end(ENDING)
    assert other.lease(ROW, Terms()) is Rejection.GONE
    assert not other.heartbeat()
    server.client.hincrbyfloat("focus:{job}", "clock", 601)
    assert other.heartbeat()
    assert other.lookup([ROW.key])[ROW.key].crashes == 1
    assert other.lease(ROW, Terms()) is None
    assert [silent.heartbeat(), silent.end(ENDING), other.end(ENDING)] == [False, False, True]
    assert other.progress() == Progress(2, 1, 1, 2, leased=0, has_waiting=False)


def test_jobs_in_one_server_keep_apart(join):
    holding_a_lease(join("one"))
    assert join("two").progress() == Progress(0, 0, 0, 0, leased=0, has_waiting=False)


def test_a_reader_changes_nothing(join, server):
    holding_a_lease(join())
    writes = server.client.info()["rdb_changes_since_last_save"]
    reader = join(create=False)
    assert (reader.heartbeat(), reader.progress().leased) == (False, 1)
    reader.close()
    with pytest.raises(FocusError, match="There is no job other in Redis at 127"):
        join("other", create=False)
    assert server.client.info()["rdb_changes_since_last_save"] == writes


def test_a_call_whose_reply_is_lost_counts_once(join, monkeypatch):
    store, evalsha, lost = join(), redis.Redis.evalsha, []

    def lose_each_first_reply(client, *arguments):
        reply = evalsha(client, *arguments)
        if arguments not in lost:
            lost.append(arguments)
            raise redis.ConnectionError
        return reply

    monkeypatch.setattr(redis.Redis, "evalsha", lose_each_first_reply)
    assert store.save_if_new({"model": b""})
    assert holding_a_lease(store).register(b"sketch", [7, 8]) == [None, None]
    assert store.end(ENDING)
    assert store.progress() == Progress(1, 1, 1, 1, leased=0, has_waiting=False)
    assert len(lost) == 7


def test_leases_outlast_a_restart_that_is_longer_than_the_timeout(join, server, caplog):
    holder, other = holding_a_lease(join()), join()
    server.client.hincrbyfloat("focus:{job}", "beat_at", -3600)  # the outage lasts an hour
    server.kill()
    restart = threading.Thread(target=lambda: (wait_until(lambda: caplog.text), server.start()))
    restart.start()
    assert not other.heartbeat()
    restart.join()
    assert holder.end(ENDING)
    assert caplog.text.count("Waiting for it") == caplog.text.count("is back") <= 2


def test_a_signal_ends_the_wait_and_reaches_its_handler(join, server, monkeypatch):
    store, received = join(), []
    server.kill()
    monkeypatch.setattr(time, "sleep", lambda _: signal.raise_signal(signal.SIGTERM))
    before = signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    try:
        with pytest.raises(FocusError, match="Stopped while waiting"):
            store.progress()
    finally:
        signal.signal(signal.SIGTERM, before)
    assert received == [signal.SIGTERM]
    with pytest.raises(FocusError, match="cannot be reached"):
        store.progress()


def test_a_worker_stops_when_its_job_is_gone_even_if_the_name_is_used_again(join, server):
    store = join()
    server.client.flushall()
    join()
    with pytest.raises(FocusError, match="The job job is gone"):
        store.heartbeat()


def test_a_full_server_refuses_a_lease_whole_and_in_plain_words(join, server):
    store = join()
    store.add([ROW])
    server.client.config_set("maxmemory", 1)
    with pytest.raises(FocusError, match=r"cannot be used \(.*maxmemory"):
        store.lease(ROW, Terms())
    assert store.progress() == Progress(0, 0, 0, 0, leased=0, has_waiting=True)


def test_an_older_job_is_raised_to_this_format_by_the_first_write(join, server):
    join()
    server.client.hset("focus:{job}", "format", 1)
    store = join()
    store.progress()
    assert server.client.hget("focus:{job}", "format") == b"1"
    store.save({"settings": b""})
    assert server.client.hget("focus:{job}", "format") == b"3"


def test_a_shared_job_of_a_later_format_is_refused(join, server):
    join()
    server.client.hset("focus:{job}", "format", 99)
    with pytest.raises(FocusError, match=r"format 99.*upgrade"):
        join()


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("redis://:hunter2@127.0.0.1:{port}", "wants another password"),
        ("redis://127.0.0.1:{port}", "wants another password"),
        ("redis://:hunter2@127.0.0.1:{closed}", "cannot be reached"),
        ("http://:hunter2@127.0.0.1:{port}", "must look like"),
        ("redis://:hunter2/x@127.0.0.1:{port}", "must look like"),
        ("redis://127.0.0.1:{port}?pasword=hunter2", "must look like"),
    ],
)
def test_a_wrong_address_is_named_at_once_without_the_password(join, server, url, words):
    with pytest.raises(FocusError, match=words) as error:
        join(url=url.format(port=server.port, closed=free_port()))
    assert "hunter2" not in str(error.value)


def test_the_password_may_come_from_the_environment(join, server, monkeypatch):
    monkeypatch.setenv("REDISCLI_AUTH", server.password)
    assert join(url=f"redis://127.0.0.1:{server.port}").heartbeat()
