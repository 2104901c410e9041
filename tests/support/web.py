"""The tests' name for `benchmarks.support.web`."""

from benchmarks.support.web import *  # noqa: F403
