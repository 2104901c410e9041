import gc
import weakref

from scrapy.robotstxt import ProtegoRobotParser

from crawler.middlewares.robots_cache import MAX_BYTES, RobotsCache, Rules


def rules(size):
    return Rules(ProtegoRobotParser(b"User-agent: *\nDisallow: /a", None), size, 0.0, True)


def test_the_rules_used_longest_ago_make_room_and_an_oversized_file_stays():
    cache = RobotsCache()
    for origin in "abab":
        cache.put(origin, rules(MAX_BYTES // 2))
    assert cache.get("a")
    cache.put("c", rules(1))
    assert [origin for origin in "abc" if cache.get(origin)] == ["a", "c"]
    cache.put("d", rules(2 * MAX_BYTES))
    assert [origin for origin in "abcd" if cache.get(origin)] == ["d"]


def test_dropped_rules_work_while_they_are_held_and_then_need_no_garbage_collection():
    cache, held = RobotsCache(), rules(MAX_BYTES)
    protego = weakref.ref(held.parser.rp)
    gc.disable()
    try:
        cache.put("a", held)
        cache.put("b", rules(MAX_BYTES))
        assert not held.parser.allowed("http://a.test/a", "bot")
        del held
        assert protego() is None
    finally:
        gc.enable()
