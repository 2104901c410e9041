"""Reads what an element is for from its tag, ARIA role, classes and id."""

import re
from functools import cache, lru_cache, reduce
from itertools import compress
from operator import not_, or_

import numpy as np
from numpy.typing import NDArray

from models.page.parsing.elements import HEADINGS, TAGS, Attributes, Elements, integers

# Each pattern matches a whole word of a name, such as "site" or "nav" in "site-nav".
_WORDS = {
    "menu": r".*(?:nav|navbar|navigation|menu|menubar)|nav(?:header|footer|box|links?)",
    "footer": r".*footer|contentinfo|copyright|colophon",
    "sidebar": r".*sidebar|sphinxsidebarwrapper|complementary",
    "breadcrumb": r".*crumbs?|breadcrumblist",
    "consent": r"consent|gdpr|onetrust|cookie(?:s|bot|banner|notice|bar|consent|law)?|cky|cmplz",
    "share": r"share|sharing|sharedaddy|social",
    "related": r"related|relatedposts|recommend.*|upsells?",
    "comments": r"comments|commentlist|disqus|respond",
    "signup": r"newsletters?|subscri(?:be|ption)|signup|paywall|regwall|optin|mailchimp",
    "advert": r"ads|advert.*|adsbygoogle",
    "popup": r"popup|modal|dialog",
    "skip": r"skip",
    "header": r"header|banner|masthead|topbar",
    "main": r"main",
    "hidden": r"hidden|hide|invisible",
    "widget": r"widgets?|aside|rail|side|secondary|cloud|tagcloud",
    "overlay": r"overlay|drawer|tooltip|dropdown|popover|toolbar|search|offcanvas",
    "promotion": r"cta|promo|ad|sponsor.*|login|contact|popular|trending|latest|recent|more",
    "content": r"content|contents|body|text|description",
    "article": r"entry|article|post|story|prose|rich|richtext|markdown|wysiwyg|rte|single|hentry",
    "author": r"authors?|byline|bio|username|creator|writer|poster",
    "date": r"date|time|published|posted|timestamp|pubdate|postdate|dateline|created",
    "updated": r"updated?|modified|edited|reviewed|reviewer|lastmod",
    "meta": r"meta|metadata|info|stats|actions?|controls|reactions?|votes?|user|profile|avatar",
    "tags": r"tags?|categor(?:y|ies)|cats?|taxonomy|terms?|taglist|keywords",
    "toc": r"toc|toctree|tableofcontents",
    "pagination": r"pagination|pager|paging|paginator|pagenav|next|prev|previous|older|newer",
    "card": r"cards?|teaser|tile|excerpt|summary|preview|thumb|thumbnail",
    "list": r"grid|listings?|results?|archives?|collections?|feed|posts|products|paged|loop",
    "filter": r"filters?|facets?|sort|sorting|refinements?",
    "product": r"product|sku|pdp|specs?|specifications?",
    "price": r"prices?|pricing|cart|buy|shipping|variants?|swatch",
    "forum": r"forums?|threads?|topic|message|discussion|bbp|bb|postbit|postbody|cooked",
    "comment": r"comment|reply|replies",
    "answer": r"answers?",
    "signature": r"signature|disclaimer|disclosure|legal|notice",
    "quote": r"quote|blockquote|testimonials?",
    "review": r"reviews?|ratings?|stars?",
    "title": r"title|headline|heading",
    "caption": r"caption|credit|figure|image|gallery|video",
    "faq": r"faqs?|accordion|question|tabs?|tabpanel",
    "hero": r"hero|intro|lead|subtitle",
    "carousel": r"carousel|slider|swiper|slide|slick",
    "button": r"btn|button",
    "logo": r"logo|brand|branding",
    "footnote": r"(?:foot|end)notes?",
    "note": r"(?:side)?notes?|admonition|callout|references?|citations?|bibliography",
}
# The classes of text that is for screen readers only, and of what is declared to be the content.
SPOKEN = re.compile(r"sr-?[oO]nly|isually-?[hH]idden|creen-?[rR]eader|offscreen|assistive-text")
_DECLARED = re.compile(r"(?:entry|post|article|story)[-_]*(?:content|body|text)", re.IGNORECASE)
HINTS = (*_WORDS, "spoken", "declared", "unseen")
_BITS = {hint: 1 << number for number, hint in enumerate(HINTS)}
_HINT = re.compile("|".join(f"(?P<{hint}>{words})" for hint, words in _WORDS.items()))
# "tag-social" files a post under that word, and "overflow-hidden" or "md:flex" only sets a style.
_NO_NAME = re.compile(
    r"(?:tag|category)-(?!list|link|cloud)|(?:overflow|bg|border|font|rounded|shadow|justify)-"
    r"|text-(?!block|content|body)|[^:]*+:"
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NEGATING = frozenset(["no", "not", "has", "with", "without"])  # "has-sidebar" is no sidebar
_NEGATION = re.compile(rf"\b(?:{'|'.join(_NEGATING)})[-_].*")
_TAG_HINTS = {"nav": "menu", "menu": "menu", "aside": "sidebar", "dialog": "popup", "time": "date"}
_TAG_HINTS |= {hint: hint for hint in ("footer", "header", "main", "button")}
_TAG_BITS = np.array([_BITS.get(_TAG_HINTS.get(tag, ""), 0) for tag in TAGS])
_TITLES = frozenset(f"{HEADINGS} dt".split())
_PLAIN_ID = re.compile(r"[\w-]*")
_HIDING_STYLE = re.compile(r"display:\s*none|visibility:\s*hidden")
_NAMING = frozenset(
    {"id", "role", "itemprop", "rel", "hidden", "aria-hidden", "style"}
    | {"data-testid", "data-component"}
)
_MAX_NAMES = 300


@cache
def bits(hints: str) -> int:
    """Return the bit mask of some space-separated names from `HINTS`."""
    return sum(_BITS[hint] for hint in hints.split())


def unpack(masks: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Return a row for each bit mask, with a column for each of `HINTS`."""
    octets = masks.astype("<i8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=len(HINTS), bitorder="little").view(np.bool_)


def hints_of(elements: Elements, chosen: NDArray[np.intp]) -> NDArray[np.int64]:
    """Return a bit mask of `HINTS` for each element. Only the chosen have their names read."""
    custom = [_in_name(tag[:_MAX_NAMES]) if "-" in tag else 0 for tag in elements.distinct_tags]
    hints: NDArray[np.int64] = _TAG_BITS[elements.codes] | integers(custom)[elements.tag_numbers]
    numbers = elements.class_numbers[chosen]
    used = np.bincount(numbers).nonzero()[0]
    by_class = np.zeros(len(elements.distinct_classes), np.int64)
    by_class[used] = [_in_names(elements.distinct_classes[n][:_MAX_NAMES]) for n in used.tolist()]
    hints[chosen] |= by_class[numbers] | _BITS["spoken"] * elements.has_class(SPOKEN)[chosen]
    owns = list(map(elements.attributes.__getitem__, chosen.tolist()))
    is_named = list(map(not_, map(_NAMING.isdisjoint, owns)))
    named = list(compress(chosen.tolist(), is_named))
    tags = map(elements.tags.__getitem__, named)
    hints[named] |= integers(map(_in_attributes, tags, compress(owns, is_named)))
    # A note is part of the text, though it is set aside or below.
    if (is_note := hints & bits("footnote note") > 0).any():
        hints[is_note] &= ~bits("sidebar")
        hints[hints & bits("footnote") > 0] &= ~bits("footer")
    return hints


def is_hidden(attributes: Attributes) -> bool:
    """Return whether an element's own attributes keep a browser from showing it."""
    if "style" in attributes and _HIDING_STYLE.search(attributes["style"]):
        return True
    return "hidden" in attributes


def _in_attributes(tag: str, attributes: Attributes) -> int:
    found = 0
    for name in _NAMING.intersection(attributes):
        if name != "id" or not _is_slug(tag, attributes):
            found |= _in_attribute(name, attributes[name][:_MAX_NAMES])
    return found


def _is_slug(tag: str, attributes: Attributes) -> bool:
    """Return whether an id is made from a title, as "related-work" is, and says nothing else."""
    if tag == "div":
        return attributes.get("class") in ("section", "sect1", "sect2", "sect3", "refsect1")
    if tag == "section":
        return len(attributes) == 1 or not _PLAIN_ID.fullmatch(attributes["id"])
    return tag in _TITLES


@lru_cache(maxsize=16_384)
def _in_attribute(name: str, value: str) -> int:
    if name == "rel":
        return _BITS["author"] * (value == "author")
    if name == "style":
        return _BITS["unseen"] * bool(_HIDING_STYLE.search(value))
    if name == "hidden":
        return _BITS["unseen"]
    if name == "aria-hidden":
        return _BITS["hidden"] * (value == "true")
    if (name, value) == ("role", "main"):
        return bits("main declared")
    return _in_names(value)


@lru_cache(maxsize=16_384)
def _in_names(names: str) -> int:
    """Return the hints in a list of classes. Lists seldom recur between sites, but classes do."""
    return reduce(or_, map(_in_name, names.split()), 0)


@lru_cache(maxsize=16_384)
def _in_name(name: str) -> int:
    if _NO_NAME.match(name):
        return 0
    words = _WORD.findall(name)
    if not _NEGATING.isdisjoint(words):
        words = _WORD.findall(_NEGATION.sub("", name))
    found = reduce(or_, map(_in_word, words), 0)
    return found | _BITS["declared"] if _DECLARED.fullmatch(name) else found


@lru_cache(maxsize=16_384)
def _in_word(word: str) -> int:
    match = _HINT.fullmatch(word.lower())
    return _BITS[match.lastgroup or ""] if match else 0
