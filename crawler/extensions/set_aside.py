"""Says how many links a job has set aside, why, and how to try them again."""

from collections import Counter
from collections.abc import Iterator

from crawler.extensions.progress import counted
from crawler.options import Options
from crawler.storage.base import Store
from crawler.storage.records import Status
from crawler.utils.caller import given, name_of

_LABELS = {Status.UNREACHABLE: "that kept failing", Status.BLOCKED: "that a site refused"}
_SHOWN = 3


def set_aside_lines(store: Store, options: Options, causes: Counter[str]) -> Iterator[str]:
    """Yield the summary's lines on those links. `causes` are the failures of this run."""
    counts = {label: store.count(status) for status, label in _LABELS.items()}
    if parts := [f"{counted(n, 'link')} {label}" for label, n in counts.items() if n]:
        why = ", ".join(cause for cause, _ in causes.most_common(_SHOWN))
        if not (options["FOCUS_JOB"] or options.settings["JOBDIR"]):
            step = f"With {given('JOBDIR', 'jobs/NAME')}, a later run would try them again."
        elif 0 < options["FOCUS_BUDGET"] <= store.progress().spent:
            step = (
                f"To try them again, run the same command with a larger {name_of('FOCUS_BUDGET')}."
            )
        else:
            step = "To try them again, run the same command."
        yield f"Set aside: {' and '.join(parts)}{why and f' ({why})'}. {step}"
    if crashed := store.count(Status.CRASHED):
        urls = ", ".join(row.url for row in store.parked(Status.CRASHED, _SHOWN))
        yield (
            f"Set aside: {counted(crashed, 'link')} in flight at {options['FOCUS_CRASH_LIMIT']} "
            f"crashes or kills ({urls}). To try again, add {given('FOCUS_CRASH_LIMIT', 0)}."
        )
