"""Settings of the whole process that suit working through pages."""

import gc

from threadpoolctl import threadpool_limits


def tune_for_pages() -> None:
    """Call this once the models are loaded."""
    # The arrays are small: threads would spend more CPU waiting than working.
    threadpool_limits(1)
    # Pages make many short-lived tuples and few cycles, and what is loaded by now stays.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
