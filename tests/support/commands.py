"""The tests' name for `benchmarks.support.commands`."""

from benchmarks.support.commands import *  # noqa: F403
