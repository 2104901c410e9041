"""How `td` finds its way through sites that file their pages under tags."""

import pytest

from models.migrations.policy import untagged
from models.value.td.replay import Transition
from tests.models.value.toy import Crawl, Web, policy_for


def posts(site, numbers):
    return [(f"{site}/post/{n}", f"entry {n}", "posts") for n in numbers]


def blog(web, site):
    """Posts 0 to 17 are wanted, and only the three pages of their tag's listing say so."""
    web.add_listing(f"{site}/", [(f"{site}/tags/", "tags", "menu"), *posts(site, range(18, 24))])
    tags = ["tax", "buses", "owls", "soup", "chess"]
    web.add_listing(f"{site}/tags/", [(f"{site}/tags/{tag}/", tag, "tags") for tag in tags])
    for start, tag in enumerate(["tax", "buses", "soup", "chess"]):
        web.add_listing(f"{site}/tags/{tag}/", posts(site, range(24 + 6 * start, 30 + 6 * start)))
    pages = [f"{site}/tags/owls/", f"{site}/more/2/", f"{site}/more/3/", None]
    for n, page in enumerate(pages[:3]):
        listed = posts(site, range(6 * n, 6 * n + 6))
        web.add_listing(page, listed, next_page=pages[n + 1], score=0.9 if n == 0 else 0.3)
    for n in range(48):
        web.add(f"{site}/post/{n}", score=float(n < 18))


def test_td_takes_each_sites_listing_of_the_topic_to_its_end():
    web, sites = Web(), [f"http://blog{n}.test" for n in range(5)]
    web.add_listing("", [(f"{site}/", "a blog") for site in sites])
    for site in sites:
        blog(web, site)
    crawl = Crawl(web, policy_for("td")).run(140)  # the least is 116, and all of it 291
    assert sum(crawl.rewards.values()) >= 85


def test_a_listing_that_repeats_known_links_has_no_future():
    web = Web()
    web.add("", [("owls?sort=date", "owls"), ("owls?sort=name", "owls")])
    for order in ("date", "name"):
        web.add_listing(f"owls?sort={order}", posts("http://toy.test", range(9)), score=0.9)
    crawl = Crawl(web, policy_for("td"))
    for name in ("", "owls?sort=date", "owls?sort=name"):
        crawl.fetch(name)
    first, second = (Transition.from_bytes(untagged(t)).step[0] for t in crawl.transitions[1:])
    assert first["stands_for"][:-1].sum() == pytest.approx(9, rel=0.3)
    assert not second["stands_for"].any()


def test_a_promising_link_to_a_new_site_goes_before_dull_ones_at_home():
    web, dull = Web(), [(f"note/{n}", f"tax form {n}") for n in range(20)]
    web.add("", [*dull, ("http://new.test/guide/owls", "barn owls")], score=0.9)
    assert Crawl(web, policy_for("td")).run(2).fetched[1] == "http://new.test/guide/owls"


def test_dead_links_to_other_sites_do_not_count_against_their_words():
    web, dead = Web(), [(f"http://gone{n}.test/owls", "owls", "outside") for n in range(21)]
    web.add("", [*dead, ("owls", "owls", "inside"), ("tax", "tax", "inside")], score=0.9)
    crawl = Crawl(web, policy_for("td")).run(1)
    for url, _, _ in dead[:20]:
        crawl.fetch(url)
    assert crawl.value("owls") > 3 * crawl.value(dead[20][0])
    assert crawl.value("owls") > crawl.value("tax")


@pytest.mark.parametrize("pretrained", [True, False])
def test_value_is_bootstrapped_back_along_a_chain_of_listings(pretrained):
    """Doors and walls look alike, and reward lies three links behind a door."""
    web, count = Web(), 25
    kinds = {"door": ("hall", "room", "find"), "wall": ("yard", "shed", "junk")}
    web.add("", [(f"{kind}/{n}", kind, kind) for n in range(count) for kind in kinds])
    crawl = Crawl(web, policy_for("td", exploration=0, pretrained=pretrained)).run(1)
    for n in range(count - 1):
        for kind, (second, third, last) in kinds.items():
            ends = [(f"{last}/{n}-{m}", last) for m in range(6)]
            web.add_listing(f"{kind}/{n}", [(f"{second}/{n}", second)])
            web.add_listing(f"{second}/{n}", [(f"{third}/{n}", third)])
            web.add_listing(f"{third}/{n}", ends)
            for name, _ in ends:
                web.add(name, score=float(kind == "door"))
            for name in (f"{kind}/{n}", f"{second}/{n}", f"{third}/{n}", *dict(ends)):
                crawl.fetch(name)
    door, wall = (crawl.value(f"{kind}/{count - 1}") for kind in kinds)
    assert door > 2 * wall
