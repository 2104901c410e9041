"""Why a crawl ended, in the user's words."""

from crawler.storage.base import Store
from crawler.storage.records import Outcome

REASONS = {
    "budget": "the budget is used",
    "target": "the target is reached",
    "finished": "no links are left",
    "dry": "the harvest has dried up",
    "shutdown": "it was asked to",
    "failed": "of an error",
}
_FAILURES = (Outcome.ERROR, Outcome.REFUSED, Outcome.NOT_HTML, Outcome.OVER_LIMIT)
_SHOWN = 3


def why_nothing_was_fetched(store: Store) -> str | None:
    """None if the job has at least one page, or is only waiting for more budget."""
    causes: dict[str, str] = {}
    for fetch, _ in store.journal():
        if fetch.outcome == Outcome.REDIRECT:
            causes.pop(fetch.url, None)
            causes[fetch.detail] = ""
        elif fetch.outcome in _FAILURES:
            causes[fetch.url] = fetch.detail
        else:
            return None
    if not causes or (store.progress().has_waiting and not any(causes.values())):
        return None
    unexplained = "a seed redirects there, out of scope or in a loop"
    by_cause = {cause or unexplained: url for url, cause in reversed(causes.items())}
    shown = "; ".join(f"{url} ({cause})" for cause, url in list(by_cause.items())[:_SHOWN])
    return f"No seed could be fetched: {shown}."
