"""Says why a crawl found nothing, and which setting would change that."""

from crawler.extensions.progress import RunStatistics
from crawler.frontier.finish import LOGIN_ADVICE
from crawler.options import Options
from models.verdict import OTHER_LANGUAGE, UNWANTED_TYPES

NOTHING_MATCHES = "No page has been relevant so far. Check the seeds and the wording."


def why_nothing_was_found(run: RunStatistics, options: Options) -> str:
    """Return the advice for a run that has fetched pages, but no result."""
    if options["FOCUS_SINCE"]:
        return "Nothing relevant is new since the earlier job."
    pages = run.reasons.total()
    if 2 * run.reasons[OTHER_LANGUAGE] > pages:
        seen = ", ".join(code for code, _ in run.other_languages.most_common(3))
        return f"Most pages were in a language that FOCUS_LANGUAGES leaves out: {seen}."
    if 2 * (run.reasons[UNWANTED_TYPES["error"]] + run.logins) >= max(pages + run.logins, 1):
        return f"Most responses were refusals, or error or login pages. {LOGIN_ADVICE}"
    threshold = options["FOCUS_THRESHOLD"]
    if run.best_scores.get("", 0.0) >= threshold:
        return "No relevant page counted as a result: each was old, a copy or marked noindex."
    kinds = [
        k for k, reason in UNWANTED_TYPES.items() if run.best_scores.get(reason, 0) >= threshold
    ]
    if kinds := [kind for kind in kinds if kind != "error"]:
        return (
            f"The pages on the topic were of types that are not exported ({', '.join(kinds)}): "
            "name those in FOCUS_PAGE_TYPES, or set it to all."
        )
    best = max((s for s in run.best_scores.values() if s < threshold), default=0.0)
    return (
        f"Nothing was relevant; the best score was {best:.2f}. Try seeds "
        "nearer to the topic, other topic words, a few example pages, a larger FOCUS_BUDGET or a "
        "lower FOCUS_THRESHOLD."
    )
