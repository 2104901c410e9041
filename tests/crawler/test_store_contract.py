"""What `Store` promises, asked of both stores."""

from contextlib import closing

import pytest

from crawler.storage.base import LeaseResult, Rejection, Terms, all_links
from crawler.storage.records import URGENT, Fetch, Flag, LinkRow, Part, Progress, Status
from crawler.storage.sqlite import SqliteStore
from tests.support.redis import RedisServer

BIG = 2**63 - 1  # as a float, it is equal to its neighbours
OPEN = Terms(host_concurrency=100)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture(params=["sqlite", "redis"])
def reopen(request, tmp_path):
    if request.param == "sqlite":
        return lambda: SqliteStore(tmp_path)
    url = request.getfixturevalue("server").url
    from crawler.extras.redis.store import RedisStore

    return lambda: RedisStore(url, tmp_path.name, create=True, worker_timeout=30)


@pytest.fixture
def store(reopen):
    with closing(reopen()) as store:
        assert store.heartbeat()
        yield store


def link(number, host="a.test", **fields):
    return LinkRow(BIG - number, f"http://{host}/{number}", **fields)


def done(row):
    return row._replace(status=Status.DONE.value)


def stored(store, row):
    return store.lookup([row.key])[row.key]


def fetch(store, row, found=False, parts=None):
    store.add([row])
    assert store.lease(row, OPEN) is None
    assert store.end(
        LeaseResult(done(row), fetch=Fetch(row.url, "page", found=found), parts=parts or {})
    )


def test_entries_are_saved_and_replaced(store):
    assert store.load("a") is None
    store.save({"a": b"\0\xff", "b": b""})
    store.save({"a": b"\xfe\0"})
    assert (store.load("a"), store.load("b")) == (b"\xfe\0", b"")


def test_only_the_first_save_if_new_counts(store):
    assert store.save_if_new({"model": b"1", "more": b"1"})
    assert not store.save_if_new({"model": b"2", "more": b"2"})
    assert (store.load("model"), store.load("more")) == (b"1", b"1")


def test_a_link_comes_back_with_every_field(store):
    full = LinkRow(BIG, "http://a.test/é", 3, "http://새.test/", -0.1, b"\0\xff", 5, BIG - 7, 17)
    rows = [full._replace(tries=2, hops=4, request='{"a": 1}', reward=0.0), link(1)]
    store.add(rows)
    assert store.lookup([BIG, BIG - 1, BIG - 2]) == {row.key: row for row in rows}
    assert store.lookup([]) == {}


def test_adding_replaces_a_link_unless_it_is_leased_or_done(store):
    rows = [link(status, status=status.value) for status in Status if status != Status.LEASED]
    store.add([*rows, link(1)])
    store.lease(link(1), OPEN)
    store.add([link(status, depth=9) for status in Status])
    kept = [status for status in Status if stored(store, link(status)).depth != 9]
    assert kept == [Status.LEASED, Status.DONE]
    assert len(store.best(100)) == len(Status) - 2
    assert store.revive(Status.REFUSED) == 0


def test_the_best_links_are_the_waiting_ones_by_priority(store):
    rows = [link(n, priority=value) for n, value in enumerate([0.5, URGENT, -1.0, 0.5 + 1e-12])]
    store.add([*rows, link(9, priority=2.0, status=Status.TRAPPED.value)])
    assert store.best(3) == [rows[1], rows[3], rows[0]]
    assert len(store.best(100)) == 4


def test_rescoring_moves_waiting_links_only(store):
    store.add([link(0, priority=0.5), link(1), done(link(2))])
    store.rescore({BIG - 1: 0.75, BIG - 2: 0.9, BIG - 3: 0.9})
    assert store.best(5) == [link(1, priority=0.75), link(0, priority=0.5)]
    assert store.lookup([BIG - 2, BIG - 3]) == {BIG - 2: done(link(2))}


def test_parked_links_are_revived_by_status_and_group(store):
    rows = [link(n, trap_group=BIG - n % 2, tries=2, priority=n) for n in range(4)]
    store.add([*rows, done(link(4))])
    store.park([BIG, BIG - 1, BIG - 2, BIG - 4, BIG - 5], Status.TRAPPED)
    store.park([BIG, BIG - 3], Status.REFUSED)
    assert not store.progress().has_waiting
    assert store.revive(Status.TRAPPED, BIG) == 2
    assert store.best(5) == [rows[2]._replace(tries=0), rows[0]._replace(tries=0)]
    assert [store.revive(Status.TRAPPED), store.revive(Status.TRAPPED)] == [1, 0]
    assert [stored(store, link(n)).status for n in (3, 4)] == [Status.REFUSED, Status.DONE]


def test_ten_thousand_links_go_through_every_batched_call(store):
    rows = [link(n, priority=n) for n in range(10_000)]
    keys = [row.key for row in rows]
    store.add(rows)
    assert sorted(all_links(store)) == sorted(rows) == sorted(store.lookup(keys).values())
    store.rescore({row.key: -row.priority for row in rows})
    store.park(keys, Status.OUT_OF_SCOPE)
    assert store.revive(Status.OUT_OF_SCOPE) == len(rows)
    assert [row.key for row in store.best(9_500)] == keys[:9_500]


def test_a_link_is_leased_once(store):
    store.add([link(0)])
    assert [store.lease(link(n), OPEN) for n in (0, 0, 1)] == [None, Rejection.GONE, Rejection.GONE]
    assert stored(store, link(0)).status == Status.LEASED
    assert store.progress() == Progress(1, 0, 0, 0, leased=1, has_waiting=False)


def test_a_request_that_was_not_sent_goes_back_to_the_budget(store):
    terms = OPEN._replace(budget=1)
    store.add([link(0), link(1)])
    assert [store.lease(link(n), terms) for n in (0, 1)] == [None, Rejection.SPENT]
    assert store.end(LeaseResult(link(0), sent=False))
    assert store.site_requests(["a.test"]) == [0]
    assert store.lease(link(1), terms) is None
    assert store.end(LeaseResult(link(1)))
    assert store.lease(link(0), terms) is Rejection.SPENT


def test_finds_and_leases_together_stay_within_the_target(store):
    terms = OPEN._replace(target=2)
    fetch(store, link(0), found=True)
    store.add([link(1), link(2)])
    assert [store.lease(link(n), terms) for n in (1, 2)] == [None, Rejection.SPENT]
    store.end(LeaseResult(done(link(1))))
    assert store.lease(link(2), terms) is None


def test_a_site_cap_covers_all_hosts_of_the_site(store):
    rows = [link(0, "a.example.org"), link(1, "b.example.org"), link(2, "b.test")]
    store.add(rows)
    rejections = [store.lease(row, OPEN._replace(site_cap=1)) for row in rows]
    assert rejections == [None, Rejection.SITE_FULL, None]
    assert store.site_requests(["example.org", "c.test", "b.test"]) == [1, 0, 1]
    assert store.site_requests([]) == []


def test_a_host_takes_so_many_leases_and_then_its_longest_pause(store):
    terms = Terms(host_concurrency=2)
    store.add([link(0), link(1), link(2), link(3, "b.test")])
    assert [store.lease(link(n), terms) for n in range(3)] == [None, None, Rejection.HOST_BUSY]
    assert (store.host_waits(), store.holds()) == ({}, [])
    store.end(LeaseResult(done(link(0)), pause=600))
    store.end(LeaseResult(done(link(1)), pause=1))
    assert store.lease(link(2), terms) is Rejection.HOST_BUSY
    assert 500 < store.host_waits()["a.test"] <= 600
    assert store.lease(link(3, "b.test"), terms) is None


def test_an_ending_commits_link_entry_parts_and_new_links_once(store):
    entry = Fetch("http://a.test/0", "page", "é", "A 1 title", 0.75, True, 1, "r", 0.5, "now")
    parts = {Part.PAGE: b"\0page", Part.TRANSITION: b"", Part.ITEM: b"item"}
    ending = LeaseResult(done(link(0)), True, 0, entry, parts, [link(1), link(0)])
    store.add([link(0)])
    assert not store.end(ending)
    store.lease(link(0), OPEN)
    assert [store.end(ending), store.end(ending)] == [True, False]
    assert list(store.journal(parts=[Part.PAGE, Part.TRANSITION, Part.RESPONSE])) == [
        (entry._replace(number=1, spent=1), {Part.PAGE: b"\0page", Part.TRANSITION: b""})
    ]
    assert sorted(all_links(store)) == [link(1), done(link(0))]
    assert store.progress() == Progress(1, 1, 1, 1, leased=0, has_waiting=True)


def test_the_journal_is_read_in_order_from_any_place(store):
    assert list(store.journal(parts=Part)) == []
    for n in range(1, 121):
        fetch(store, link(n), found=n == 70, parts={Part.ITEM: b"%d" % n})
    assert [(entry.number, parts) for entry, parts in store.journal(20, [Part.ITEM])] == [
        (n, {Part.ITEM: b"%d" % n}) for n in range(21, 121)
    ]
    assert list(store.journal(120)) == []
    assert store.progress() == Progress(120, 120, 1, 70, leased=0, has_waiting=False)


def test_revising_changes_an_entry_its_parts_and_the_finds(store):
    fetch(store, link(0), found=True, parts={Part.PAGE: b"page", Part.ITEM: b"item"})
    fetch(store, link(1))
    first, second = (entry._replace(found=not entry.found) for entry, _ in store.journal())
    for _ in range(2):
        store.revise(first, {Part.ITEM: None})
    assert store.progress().found == 0
    store.revise(second, {Part.ITEM: b"new"})
    assert store.progress().found == 1
    assert list(store.journal(parts=Part)) == [
        (first, {Part.PAGE: b"page"}),
        (second, {Part.ITEM: b"new"}),
    ]


def test_a_mark_keeps_its_first_sketch(store):
    assert store.register(b"\0a", [BIG, 1, 1]) == [None, None, None]
    assert store.register(b"b", [BIG - 1, BIG]) == [None, b"\0a"]
    assert store.register(b"c", [1, BIG - 1]) == [b"\0a", b"b"]
    filed = {sketch: sorted(marks) for sketch, marks in store.registered()}
    assert filed == {b"\0a": [1, BIG], b"b": [BIG - 1]}


def test_a_lease_left_behind_waits_again_charged_and_after_its_delay(reopen):
    with closing(reopen()) as store:
        store.heartbeat()
        store.add([link(0, priority=0.5)])
        store.lease(link(0), Terms(host_delay=600))
    with closing(reopen()) as store:
        assert store.heartbeat()
        assert store.best(1) == [link(0, priority=0.5)]
        assert store.progress() == Progress(1, 0, 0, 0, leased=0, has_waiting=True)
        assert store.host_waits()["a.test"] > 500


def test_a_done_link_is_replaced_only_by_one_to_revisit(store):
    fetch(store, link(0))
    store.add([link(0)])
    assert not store.best(1)
    store.add([again := link(0, flags=Flag.REVISIT.value)])
    assert store.best(1) == [again]


def test_parked_links_are_counted_and_listed(store):
    store.add([link(n, status=Status.CRASHED.value) for n in range(5)] + [link(5)])
    assert [store.count(Status.CRASHED), store.count(Status.BLOCKED)] == [5, 0]
    assert [row.status for row in store.parked(Status.CRASHED, 2)] == 2 * [Status.CRASHED]


def test_a_lease_that_is_left_at_a_clean_close_counts_no_crash(reopen):
    with closing(reopen()) as store:
        store.heartbeat()
        store.add([link(0)])
        assert store.lease(link(0), OPEN) is None
    with closing(reopen()) as store:
        store.heartbeat()
        assert store.best(1) == [link(0)]
