"""The focused crawler, from Python.

    import focused

    for item in focused.crawl(seeds="https://example.org/", topic="birds", budget=100):
        print(item["url"], item["score"])

Each function runs the command of its name in a child process. So it works any number of times, in
a notebook and in async code, and whatever modules the calling program has of its own.
"""

from focused.api import Rejudged, crawl, export, judge, rejudge, report, train
from focused.errors import FocusError
from focused.process import Items

__version__ = "0.1.0"
__all__ = [
    "FocusError",
    "Items",
    "Rejudged",
    "crawl",
    "export",
    "judge",
    "rejudge",
    "report",
    "train",
]
