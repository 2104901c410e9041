"""Session ids that are learned from the copies that they give."""

import base64
import random
import re
import uuid

import pytest

from benchmarks.support.pages import page
from tests.support.simulation import Simulation

A, SIZE = "http://a.test", 40
TOKENS = {
    "hex": lambda bits: f"{bits:032x}",
    "uuid": lambda bits: uuid.UUID(int=bits),
    "number": lambda bits: bits % 10**9,
    "base64": lambda bits: base64.urlsafe_b64encode(bits.to_bytes(16)).decode().rstrip("="),
}


@pytest.mark.parametrize(
    ("form", "token"),
    [
        ("/(S({token}))/article/{n}", "hex"),
        ("/s/{token}/article/{n}", "uuid"),
        ("/article/{n}/{token}", "base64"),
        ("/article/{n};visit={token}", "hex"),
        ("/article/{n}?zx={token}", "number"),
        ("/article/{n}?k={token}&lang=en", "base64"),
        ("/article/{n}?{token}", "hex"),
        ("/{token}/article/{n}?t={token}", "hex"),
    ],
)
def test_each_page_is_fetched_about_once_whatever_its_session_id(tmp_path, form, token):
    def web(url):
        if match := re.search(r"/article/(\d+)", url):
            n, session = int(match[1]), TOKENS[token](random.Random(url).getrandbits(128))
            linked = [0, 1, 2, *range(3 * n + 1, min(3 * n + 4, SIZE))]
            return page("birds", n, [form.format(token=session, n=m) for m in linked])
        return None

    crawl = Simulation(tmp_path, web)
    crawl.run([f"{A}/article/0"], FOCUS_BUDGET=20)
    crawl.run([f"{A}/article/0"], FOCUS_BUDGET=SIZE + 10)
    assert len(crawl.pages) == SIZE


def test_ids_of_pages_are_not_taken_for_session_ids_when_some_give_copies(tmp_path):
    items = [f"{A}/item/{random.Random(n).getrandbits(64):016x}" for n in range(30)]
    pages = {url: page("birds", url, [f"{url}/photos", f"{url}/reviews"]) for url in items}
    pages |= {f"{url}/photos": page("birds", "no photos") for url in items[:25]}
    pages |= {f"{url}/reviews": page("birds", "no reviews") for url in items[:25]}
    pages |= {f"{url}/reviews": page("birds", f"reviews of {url}") for url in items[25:]}
    crawl = Simulation(tmp_path, (pages | {f"{A}/": page("birds", 0, items)}).get)
    crawl.run([f"{A}/"], FOCUS_TRAP_LIMIT=0)
    assert set(crawl.fetched) >= pages.keys()
