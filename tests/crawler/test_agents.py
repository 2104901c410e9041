"""Which robots.txt rules bind this crawler."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from protego import Protego
from scrapy.settings import Settings

from crawler.utils.agents import product_token, rules_for

BROWSER = "Mozilla/5.0 (X11; Linux) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120 Safari/537.36"


def parsed(text):
    return Protego.parse(rules_for(text.replace("|", "\n").replace("UA", "User-agent"), "my-bot"))


@pytest.mark.parametrize(
    ("settings", "token"),
    [
        ({"USER_AGENT": "focused-crawler/0.1 (+me@example.org)"}, "focused-crawler"),
        ({"USER_AGENT": "Mozilla/5.0 (compatible; MyBot/1.0; +http://a.test)"}, "mybot"),
        ({"USER_AGENT": f"{BROWSER} MyBot/2"}, "mybot"),
        ({"USER_AGENT": BROWSER}, "mozilla"),
        ({"USER_AGENT": BROWSER, "ROBOTSTXT_USER_AGENT": "Other"}, "other"),
        ({"USER_AGENT": None}, ""),
    ],
)
def test_the_product_token(settings, token):
    assert product_token(Settings(settings)) == token


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("UA: My-Bot/1.0|Disallow: /a", False),
        ("UA: my-bot (+http://a.test) # ours|Disallow: /a", False),
        ("UA: other, my-bot|Disallow: /a", False),
        ("UA: my|Allow: /|UA: *|Disallow: /", False),
        ("UA: my-bot-images|Disallow: /", True),
        ("UA: my-bot|Content-Signal: ai-train=no|UA: other|Disallow: /a", False),
        ("UA: my-bot|Crawl-delay: 1||Sitemap: /s.xml|UA: other|Disallow: /a", False),
        ("UA: my-bot|Disallow:|UA: *|Disallow: /", True),
        ("UA: *|Disallow: /|UA: my-bot", True),
        ("UA: my-bot|Disallow: /b|UA: other|Allow: /|UA: my-bot/2|Disallow: /a", False),
        ("user agent *\rDissallow /a", False),
        ("Disallow: /a", True),
    ],
)
def test_groups_are_chosen_by_rfc_9309(text, is_allowed):
    assert parsed(text).can_fetch("http://a.test/a", "my-bot") == is_allowed


def test_a_crawl_delay_is_for_the_agents_just_above_it():
    assert parsed("UA: *|Crawl-delay: 1|UA: other|Crawl-delay: 30").crawl_delay("my-bot") == 1
    assert parsed("UA: other|Crawl-delay: 30|UA: *|Disallow: /a").crawl_delay("my-bot") is None


RULES = st.lists(st.sampled_from(["Allow: /a", "Disallow: /", "Disallow: /a$"]), min_size=1)


@given(st.lists(st.tuples(st.sampled_from(["*", "my-bot", "other"]), RULES)))
def test_a_plain_file_means_what_it_means_to_protego(groups):
    text = "\n".join(f"User-agent: {agent}\n" + "\n".join(rules) for agent, rules in groups)
    for url in ("http://a.test/a", "http://a.test/ab", "http://a.test/b"):
        assert parsed(text).can_fetch(url, "my-bot") == Protego.parse(text).can_fetch(url, "my-bot")
