import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.page import Page, segment

CONTEXT = {"@context": "https://schema.org"}


def structured(html):
    return list(Page.from_bytes(segment(html, "http://a.test/").to_bytes()).structured)


def test_microdata_reads_as_json_ld():
    html = """<div itemscope itemtype="http://schema.org/Product"><h1 itemprop="name">Nest box</h1>
    <img itemprop="image" src="/a.jpg"><img itemprop="image" src="/b.jpg">
    <p itemprop="offers" itemscope itemtype="https://schema.org/Offer">
    <span itemprop="price" content="12.50">£12.50</span>
    <link itemprop="availability" href="https://schema.org/InStock"></p></div>
    <nav itemscope itemtype="https://schema.org/SiteNavigationElement"><b itemprop="name">Home"""
    offer = {"@type": "Offer", "price": "12.50", "availability": "https://schema.org/InStock"}
    images = ["http://a.test/a.jpg", "http://a.test/b.jpg"]
    product = {"@type": "Product", "name": "Nest box", "image": images, "offers": offer}
    assert structured(html) == [CONTEXT | product]


def test_open_graph_gives_a_product_only_with_a_price():
    title = '<meta property="og:title" content="Nest box">'
    price = '<meta property="product:price:amount" content="12.50">'
    offer = {"@type": "Offer", "price": "12.50"}
    product = {"@type": "Product", "name": "Nest box", "offers": offer}
    assert (structured(title), structured(title + price)) == ([], [CONTEXT | product])


@pytest.mark.parametrize(
    "form", ["//<![CDATA[\n%s\n//]]>", "/*<![CDATA[*/ [%s] /*]]>*/", "<!-- %s -->", "%s;"]
)
def test_json_ld_is_read_within_its_wrapping(form):
    script = form % json.dumps({"name": "Wren"})
    assert structured(f'<script type="application/ld+json">{script}</script>') == [{"name": "Wren"}]


PARTS = ["<div itemscope>", '<div itemprop="a b" itemscope>', '<b itemprop="a @type">', "</div>"]


@given(st.lists(st.sampled_from([*PARTS, "x", "<a itemprop=u href=/>", "<svg>"]), max_size=60))
def test_any_nesting_of_items_stays_in_proportion_to_the_page(parts):
    html = "".join(parts)
    assert len(json.dumps(structured(html))) <= 30 * len(html) + 2


@pytest.mark.parametrize("script", ['{"name": ["a,]",],}', "{&quot;name&quot;: [&quot;a,]&quot;]}"])
def test_json_ld_is_read_despite_a_template_s_slips(script):
    assert structured(f'<script type="application/ld+json">{script}</script>') == [
        {"name": ["a,]"]}
    ]
