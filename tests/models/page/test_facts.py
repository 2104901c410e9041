import pytest

from models.page.facts import facts_of

SHOP = {"@type": "Organization", "@id": "#shop", "name": "Reed & Sons", "telephone": "1"}
BOX = {
    "@type": "Product",
    "name": "Nest box &amp; lid",
    "brand": {"@id": "#shop"},
    "isRelatedTo": {"@type": "Product", "name": "Feeder", "sku": "F1"},
    "offers": [{"@type": "Offer", "priceSpecification": {"price": 12.5}}],
    "color": ["red", "grey"],
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("name", "Nest box & lid"),
        ("price", 12.5),
        ("PRICE", 12.5),
        ("brand", "Reed & Sons"),
        ("brand.telephone", "1"),
        ("color", ["red", "grey"]),
        ("sku", None),
    ],
)
def test_a_property_is_that_of_the_main_entity_or_of_what_it_holds(name, value):
    graph = {"@graph": [{"@type": "WebSite", "name": "Reed's"}, SHOP, BOX]}
    assert facts_of([graph], [name]) == {name: value}


def test_another_syntax_fills_in_the_same_product_and_another_product_does_not():
    products = [
        {"@type": "Product", "name": "Nest box"},
        {"@type": "Product", "name": "Feeder", "sku": "F1", "offers": {"price": "3"}},
        {"@type": "Product", "name": "Nest box | Reed's", "offers": {"price": "9"}},
    ]
    assert facts_of(products, ["price", "sku"]) == {"price": "9", "sku": None}


@pytest.mark.parametrize("structured", [[], [None, 3, "x", [{}]], [{"@type": 1, "name": {}}]])
def test_odd_data_gives_nulls(structured):
    assert facts_of(structured, ["price", "a.b"]) == {"price": None, "a.b": None}
