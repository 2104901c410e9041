import numpy as np
import pytest

from models.storage import pack
from models.value.td import statistics
from models.value.td.groups import COLUMNS
from models.value.td.record import RECORD, TOTALS
from models.value.td.urls import FORM, describe
from tests.models.value.toy import Crawl, Web, policy_for, url_of


def listed(folder, count, anchor="entry"):
    return [(f"{folder}/{n}.html", f"{anchor} {n}", folder) for n in range(count)]


def two_folders(count=40):
    """Nothing but experience tells the folder that pays from the one that does not."""
    web = Web()
    web.add("", listed("red", count) + listed("blue", count))
    for n in range(count):
        web.add(f"red/{n}.html")
        web.add(f"blue/{n}.html", score=1.0)
    return web


def shelves(count=12):
    """Two kinds of irrelevant page. Only one leads on, by two steps, to relevant ones."""
    web = Web()
    kinds = [(kind, n) for n in range(count) for kind in ("desk", "shelf")]
    web.add("", [(f"{kind}/{n}.html", kind, kind) for kind, n in kinds])
    for n in range(count):
        web.add(f"desk/{n}.html")
        web.add(f"shelf/{n}.html", [(f"box/{n}.html", "box")])
        web.add(f"box/{n}.html", listed(f"cards{n}", 6, "owls"))
        for card, _, _ in listed(f"cards{n}", 6):
            web.add(card, score=1.0)
    return web


def test_td_follows_the_topics_words_from_its_first_fetch():
    web = Web()
    web.add("", [("a.html", "tax forms"), ("b.html", "barn owls"), ("c.html", "bus times")])
    assert Crawl(web, policy_for("td")).run(2).fetched == ["", "b.html"]


@pytest.mark.parametrize("pretrained", [True, False])
def test_td_learns_which_folder_pays(pretrained):
    crawl = Crawl(two_folders(), policy_for("td", pretrained=pretrained)).run(41)
    assert sum(crawl.rewards.values()) >= 34


def test_td_learns_from_dead_links():
    web = Web()
    web.add("", listed("gone", 20))
    crawl = Crawl(web, policy_for("td")).run(1)
    before = crawl.value("gone/19.html")
    for n in range(10):
        crawl.fetch(f"gone/{n}.html")
    assert 0 <= crawl.value("gone/19.html") < before / 3


def test_in_links_are_counted_and_those_from_relevant_pages_add_value():
    web, articles = Web(), [f"article{n}" for n in range(12)]
    web.add("", articles)
    for n, article in enumerate(articles):
        own = [f"aside{n}-{m}" for m in range(10)]
        web.add(article, [*own, "cited"] if n < 3 else own, score=float(n < 3))
    crawl = Crawl(web, policy_for("td"))
    for name in ("", *articles):
        crawl.fetch(name)
    assert crawl.waiting[url_of("cited")]["totals"][0, TOTALS.index("in-links")] == 3
    assert min(crawl.value("cited"), crawl.value("aside0-9")) > crawl.value("aside7-9")


@pytest.mark.parametrize("pretrained", [True, False])
def test_td_learns_to_tunnel_through_irrelevant_pages_by_its_discount(pretrained):
    def lead_of_shelf_over_desk(discount):
        policy = policy_for("td", discount=discount, exploration=0, pretrained=pretrained)
        crawl = Crawl(shelves(), policy).run(1)
        for n in range(11):
            cards = [card for card, _, _ in listed(f"cards{n}", 6)]
            for name in (f"desk/{n}.html", f"shelf/{n}.html", f"box/{n}.html", *cards):
                crawl.fetch(name)
        return crawl.value("shelf/11.html") / crawl.value("desk/11.html")

    assert lead_of_shelf_over_desk(0.5) > 1.4 * lead_of_shelf_over_desk(0.0)


def test_td_takes_the_next_page_of_a_list_before_the_sub_pages_of_one_it_has():
    web, homes = Web(), [f"people/p{n}/" for n in range(30)]
    web.add("", [(home, f"Person {n}", "list") for n, home in enumerate(homes)])
    for home in homes:
        parts = [(f"{home}{part}.html", part) for part in ("talks", "papers", "photos")]
        web.add(home, parts, score=0.9)
        for part, _ in parts:
            web.add(part, score=0.5)
    fetched = Crawl(web, policy_for("td")).run(31).fetched
    assert len(set(fetched) & set(homes)) >= 27


def test_exploration_bonus_goes_to_the_kind_of_link_not_yet_tried():
    def bonuses():
        values = []
        for exploration in (0, 0.1):
            crawl = Crawl(two_folders(), policy_for("td", exploration=exploration)).run(1)
            for n in range(10):
                crawl.fetch(f"red/{n}.html")
            values.append([crawl.value("red/30.html"), crawl.value("blue/30.html")])
        return np.subtract(values[1], values[0])

    tried, untried = bonuses()
    assert untried > 2 * tried > 0


def test_preferences_name_what_td_likes_and_avoids():
    policy = policy_for("td")
    Crawl(two_folders(10), policy).run(21)
    weights = dict(policy.preferences(5))
    assert weights["folder toy.test/blue"] > 0 > weights["folder toy.test/red"]


def test_weights_trained_on_an_earlier_job_steer_a_new_crawl():
    student, heir = policy_for("td"), policy_for("td")
    student.train_offline(Crawl(two_folders(), policy_for("td")).run(81).visits)
    heir.load_weights(student.weights())
    crawl = Crawl(two_folders(), heir).run(1)
    assert crawl.value("blue/7.html") > 2 * crawl.value("red/7.html")


def test_frozen_weights_stay_as_shipped():
    policy = policy_for("td", online=False)
    Crawl(two_folders(5), policy).run(11)
    assert pack(policy.weights()) == pack(policy_for("td").weights())


def test_statistics_of_a_long_crawl_stay_small():
    random, table = np.random.default_rng(0), statistics.GroupStatistics(0)
    for _ in range(9_000):
        table.add(
            random.integers(1, 1 << 16, len(COLUMNS)).astype("<u2"),
            [],
            [1] * len(statistics.OUTCOMES),
        )
    assert len(pack(table.to_state())) < 3_000_000
    assert np.isfinite(table.features(np.zeros(1, RECORD)).statistics).all()


def test_meaning_lifts_anchors_that_share_no_word_with_the_topic():
    web = Web()
    web.add("", [("a.html", "carpet"), ("b.html", "falcon"), ("c.html", "kettle")])
    crawl = Crawl(web, policy_for("td")).run(1)
    assert crawl.value("b.html") > 1.05 * max(crawl.value("a.html"), crawl.value("c.html"))


@pytest.mark.parametrize(
    ("path", "name", "is_front"),
    [
        ("/", "", True),
        ("/staff/ada/index.html", "ada", True),
        ("/staff/ada/ada.html", "ada", True),
        ("/io/FileNotFoundError.html", "File Not Found Error", False),
        ("/notes/3.11", "3 11", False),
        ("/wiki/Caf%C3%A9", "Café", False),
        ("/index.php?page=a/b", "index page a b", False),
    ],
)
def test_urls_are_read_as_names(path, name, is_front):
    read = describe(f"http://toy.test{path}")
    assert (read.name_text, read.form[FORM.index("front page")]) == (name, is_front)
