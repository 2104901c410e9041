"""Settings of the whole process that suit working through pages."""

import gc

from threadpoolctl import threadpool_limits

_YOUNG_COLLECTIONS = 1_000  # between two full ones


def tune_for_pages() -> None:
    """Call this once the models are loaded."""
    # The arrays are small: threads would spend more CPU waiting than working.
    threadpool_limits(1)
    # What is loaded by now stays, and the few cycles that pages make die young. So young
    # collections are kept short, and full ones, which pause for all the caches, are kept rare.
    gc.freeze()
    gc.set_threshold(2_500, 1, 2 * _YOUNG_COLLECTIONS)


def collect_garbage_if_due() -> None:
    """At a quiet moment, before Python does so in the middle of other work."""
    if gc.get_count()[2] >= _YOUNG_COLLECTIONS:
        gc.collect()
