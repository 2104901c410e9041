"""Settings of the whole process that suit working through pages."""

import gc

from threadpoolctl import threadpool_limits


def tune_for_pages() -> None:
    """Call this once the models are loaded."""
    # The arrays are small: threads would spend more CPU waiting than working.
    threadpool_limits(1)
    # What is loaded by now stays, and the few cycles that pages make die young. So young
    # collections are kept short, and full ones, which pause for all the caches, are kept rare.
    gc.freeze()
    gc.set_threshold(5_000, 5, 200)
