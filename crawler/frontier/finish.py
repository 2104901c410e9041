"""Decides when a crawl ends, and says why in the user's words."""

from crawler.frontier.blocks import was_error_page
from crawler.frontier.failures import DENIAL
from crawler.frontier.frontier import Frontier
from crawler.frontier.outages import NETWORK
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import Outcome

REASONS = {
    "budget": "the budget is used",
    "target": "the target is reached",
    "finished": "no links are left",
    "dry": "the harvest has dried up",
    "outage": "a site or the network stayed down, or kept blocking the crawl",
    "shutdown": "it was asked to",
    "failed": "of an error",
}
_FAILURES = {Outcome.ERROR, Outcome.REFUSED}
_FAILURES |= {Outcome.NOT_HTML, Outcome.OVER_LIMIT, Outcome.UNREADABLE}
NATURAL_ENDS = ("finished", "budget", "dry")
_SHOWN = 3
LOGIN_REFUSALS = ("HTTP 401", "HTTP 403", DENIAL.cause)
LOGIN_ADVICE = "If the site needs a login, see FOCUS_SITE_HEADERS and FOCUS_COOKIES_FILE."


def finish_reason(store: Store, options: Options, frontier: Frontier) -> str | None:
    """Return a key of `REASONS`, or None while this worker or another has something to do."""
    progress, outages = store.progress(), frontier.outages
    if NETWORK in outages.given_up:
        return "outage"
    if progress.leased:
        return None
    if 0 < options["FOCUS_TARGET"] <= progress.found:
        return "target"
    is_spent = 0 < options["FOCUS_BUDGET"] <= progress.spent
    if progress.has_waiting or frontier.has_more_to_try():
        return "budget" if is_spent else "dry" if is_dry(store, options) else None
    return "outage" if outages.given_up else "finished"


def outage_message(frontier: Frontier) -> str:
    """Return the error message for a crawl that has ended for an outage."""
    given_up = list(frontier.outages.given_up.items())
    shown = ", ".join(f"{name} ({cause})" for name, cause in given_up[:_SHOWN])
    return f"The crawl gave up waiting for {shown}. Its links are kept for the job's next run."


def is_dry(store: Store, options: Options) -> bool:
    """Return whether FOCUS_STOP_WHEN_DRY requests have passed since the last find."""
    if not (limit := options["FOCUS_STOP_WHEN_DRY"]):
        return False
    progress = store.progress()
    return bool(progress.spent - progress.spent_at_last_find >= limit)


def why_nothing_was_fetched(store: Store) -> str | None:
    """Return an error message, unless the job has a page or only awaits more budget."""
    causes: dict[str, str] = {}
    for fetch, _ in store.journal():
        if fetch.outcome == Outcome.REDIRECT:
            causes.pop(fetch.url, None)
            causes[fetch.detail] = ""
        elif fetch.outcome in _FAILURES or was_error_page(fetch):
            causes[fetch.url] = fetch.detail
        else:
            return None
    if not causes or (store.progress().has_waiting and not any(causes.values())):
        return None
    unexplained = "a seed redirects there, out of scope or in a loop"
    by_cause = {cause or unexplained: url for url, cause in reversed(causes.items())}
    shown = "; ".join(f"{url} ({cause})" for cause, url in list(by_cause.items())[:_SHOWN])
    advice = f" {LOGIN_ADVICE}" if by_cause.keys() & LOGIN_REFUSALS else ""
    return f"No seed could be fetched: {shown}.{advice}"
