"""Finds the day on which a page was published."""

from collections.abc import Iterator

from models.page.dates import iso_date
from models.page.parsing.layout import Layout
from models.page.parsing.metadata import strings

_DATE_NAMES = """
    article:published_time og:published_time datepublished citation_publication_date citation_date
    dcterms.issued dc.date.issued pubdate publishdate publish_date publication_date dc.date date
"""


def published_of(layout: Layout) -> str | None:
    """Return the ISO date of publication, if the page states one."""
    return next(filter(None, map(iso_date, _stated(layout))), None)


def _stated(layout: Layout) -> Iterator[str]:
    metadata, elements = layout.metadata, layout.elements
    for thing in metadata.things:
        yield from strings(thing.get("datePublished"))
    yield from map(metadata.get, _DATE_NAMES.split())
    in_article = elements.nearest(elements.has_tag("article"))
    for index in elements.find("time")[:10]:
        attributes = elements.attributes[index]
        if (
            in_article[index]
            or attributes.get("itemprop") == "datePublished"
            or "pubdate" in attributes
        ):
            yield attributes.get("datetime", "")
            yield from (elements.text_of(index, count) for count in range(2, 9))
