"""Says why a job has found little or nothing, and which setting would change that."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from crawler.frontier.blocks import LOGIN_URL
from crawler.frontier.finish import LOGIN_ADVICE, LOGIN_REFUSALS
from crawler.options import Options
from crawler.output.damage import skip_if_damaged
from crawler.storage.base import Store
from crawler.storage.records import Fetch, Outcome, Part
from crawler.utils.caller import name_of
from crawler.workflows.jobs import is_since_job
from models.page import Page
from models.page.language import language_of
from models.verdict import NO_OBJECT, OTHER_LANGUAGE, UNWANTED_TYPES

_LITTLE = 0.01  # the share of results under which a harvest is poor
_PAGES_READ = 50
_LEAST_SPELL, _SPELL_SHARE = 20, 0.1
_MISSED_FINDS = 5  # where so many are due, chance gives none less than once in a hundred times
_DOUBT = 10  # requests, so that a find on the seed promises little
_JUDGED = (Outcome.PAGE, Outcome.DUPLICATE, Outcome.OLD, Outcome.NOINDEX)


def diagnose(store: Store, options: Options) -> str:
    """Return what is wrong with a poor harvest, for the summary and the report, or else nothing."""
    progress = store.progress()
    if progress.found >= _LITTLE * progress.fetched:
        return ""
    fetches = list({fetch.url: fetch for fetch, _ in store.journal()}.values())  # the latest
    pages = [fetch for fetch in fetches if fetch.outcome in _JUDGED]
    if is_since_job(store):
        return "" if progress.found else "Nothing relevant is new since the earlier job."
    refusals = sum(map(_is_refusal, fetches))
    if progress.found >= _LITTLE * max(len(pages), refusals):
        return ""
    harvest = "Nothing was relevant."
    if progress.found:
        harvest = f"Only {progress.found:,} of {len(pages):,} pages were relevant."
    if refusals >= sum(not _is_refusal(page) for page in pages):
        return f"{harvest} Most responses were refusals, or error or login pages. {LOGIN_ADVICE}"
    rejected = [page for page in pages if not page.found]
    return f"{harvest} {_cause(store, rejected, options['FOCUS_THRESHOLD'])}"


def has_dried_up(store: Store) -> bool:
    """Return whether the requests since the last find are too many to be chance."""
    progress = store.progress()
    spell = progress.spent - progress.spent_at_last_find
    earlier_rate = progress.found / (progress.spent_at_last_find + _DOUBT)
    is_long = spell >= max(_LEAST_SPELL, _SPELL_SHARE * progress.spent)
    # Most requests of a `since` job are meant to bring nothing new.
    return is_long and spell * earlier_rate >= _MISSED_FINDS and not is_since_job(store)


def _is_refusal(fetch: Fetch) -> bool:
    if fetch.outcome == Outcome.REDIRECT:
        return bool(LOGIN_URL.search(fetch.detail))
    return fetch.detail in LOGIN_REFUSALS


def _cause(store: Store, rejected: Sequence[Fetch], threshold: float) -> str:
    reasons = Counter(page.detail for page in rejected)
    if 2 * reasons[OTHER_LANGUAGE] > len(rejected):
        return (
            f"Most pages were in a language that FOCUS_LANGUAGES leaves out: {_languages(store)}."
        )
    on_topic = [page for page in rejected if page.score >= threshold and not _is_refusal(page)]
    details = {page.detail for page in on_topic}
    if kinds := [kind for kind, reason in UNWANTED_TYPES.items() if reason in details]:
        return (
            f"The pages on the topic were of types that are not exported ({', '.join(kinds)}): "
            "name those in FOCUS_PAGE_TYPES, or set it to all."
        )
    if any(page.outcome != Outcome.PAGE for page in on_topic):
        return "The pages on the topic were old, copies or marked noindex."
    budget = "" if has_dried_up(store) else f", a larger {name_of('FOCUS_BUDGET')}"
    if 2 * reasons[NO_OBJECT] > len(rejected):
        return (
            "Most pages had no lines like the example lines. Try seeds nearer to such pages"
            f"{budget} or more example lines."
        )
    best = max((page.score for page in rejected if page.score < threshold), default=0.0)
    return (
        f"The best score under the threshold was {best:.2f}. Try seeds nearer to the topic, other "
        f"topic words, a few example pages{budget} or a lower FOCUS_THRESHOLD."
    )


def _languages(store: Store) -> str:
    """Return the commonest languages of the first pages that were rejected for theirs."""
    entries = (
        entry for entry in store.journal(parts=[Part.PAGE]) if entry[0].detail == OTHER_LANGUAGE
    )
    seen: Counter[str] = Counter()
    for fetch, parts in islice(entries, _PAGES_READ):
        with skip_if_damaged(fetch):
            seen[language_of(Page.from_bytes(parts[Part.PAGE])) or "unknown"] += 1
    return ", ".join(code for code, _ in seen.most_common(3))
