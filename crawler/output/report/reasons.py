"""Says in words why a page got its verdict."""

from typing import NamedTuple

from crawler.storage.records import Fetch, Outcome
from crawler.utils.log import printable
from models.page import Page
from models.verdict import NO_OBJECT, UNWANTED_TYPES, Judge

_WORDS = 4


class Why(NamedTuple):
    reason: str
    side: str = ""
    """Where the score stands to the threshold, if the score decided."""
    words_for: tuple[str, ...] = ()
    words_against: tuple[str, ...] = ()
    remark: str = ""


def why_of(fetch: Fetch, judge: Judge, page: Page | None = None, is_taught: bool = False) -> Why:
    """Return the reason for a fetch's outcome. Without `page`, only what the journal says."""
    if fetch.outcome == Outcome.DUPLICATE:
        return Why(f"a copy of {fetch.detail}")
    if fetch.detail in UNWANTED_TYPES.values() and not fetch.found:
        is_close = fetch.score >= judge.threshold
        remark = "It is on the topic, but FOCUS_PAGE_TYPES leaves such pages out." * is_close
        return Why(fetch.detail, remark=remark)
    if fetch.outcome != Outcome.PAGE or (fetch.detail and not fetch.found):
        return Why(printable(fetch.detail))
    if not judge.filters_topic and judge.model.detector and not judge.languages:
        return Why("" if fetch.found else NO_OBJECT)
    side = f"{'over' if fetch.found else 'under'} the threshold of {judge.threshold:.2f}"
    if page is None:
        return Why("", side)
    verdict = judge(page)
    if verdict.reason and not fetch.found:  # jobs of format 1 hold no reasons
        return Why(verdict.reason)
    if verdict.topic_score is None:
        return Why("", side)
    reason, remark, topic_filter = "", "", judge.model.filter
    if is_taught:
        reason, side = "labelled by the language model", ""
    elif verdict.relevant != fetch.found:
        remark = f"The latest model would {'accept' if verdict.relevant else 'reject'} it."
    else:
        reason = printable(topic_filter.reason(page, judge.threshold))
    words = topic_filter.explain(page)
    words_for = tuple(word for word, weight in words if weight > 0)
    words_against = tuple(word for word, weight in words if weight < 0)
    return Why(reason, side, words_for[:_WORDS], words_against[:_WORDS], remark)
