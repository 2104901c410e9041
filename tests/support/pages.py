"""The tests' name for `benchmarks.support.pages`."""

from benchmarks.support.pages import *  # noqa: F403
