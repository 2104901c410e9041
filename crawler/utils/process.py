"""Settings of the whole process that suit working through pages."""

import gc
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

_YOUNG_COLLECTIONS = 1_000  # between two full ones


def limit_threads() -> None:
    """Keep BLAS to one thread. The arrays are small: more threads would only spin."""
    threadpool_limits(1)
    # For libraries that are yet to load, here or in a child process. SciPy brings its own.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def tune_for_pages() -> None:
    """Make garbage collections rarer. Call this once the models are loaded."""
    # What is loaded by now stays, and the few cycles that pages make die young. So young
    # collections are kept short, and full ones, which pause for all the caches, are kept rare.
    gc.freeze()
    gc.set_threshold(2_500, 1, 2 * _YOUNG_COLLECTIONS)


def collect_garbage_if_due() -> None:
    """Run a full collection now, before Python does so in the middle of other work."""
    if gc.get_count()[2] >= _YOUNG_COLLECTIONS:
        gc.collect()


@contextmanager
def interruptible() -> Iterator[None]:
    """Let Ctrl-C raise. Scrapy handles it in the event loop, which stands still during training."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGINT, earlier)
        yield
