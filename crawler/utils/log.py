"""Prints messages for the user, and keeps secrets and control characters out of the log."""

import logging
import re
import sys

from scrapy.utils.log import get_scrapy_root_handler

from crawler.utils.secrets import without_logins

_UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PASSWORD_SETTING = re.compile(r"(?<='HTTPAUTH_PASS': ').*(?=')")


def printable(text: str) -> str:
    """Return crawled text without the characters that a terminal would act on."""
    return _UNPRINTABLE.sub(" ", text)


def is_talkative() -> bool:
    """Return whether the log level admits progress and the summary."""
    handler = get_scrapy_root_handler()
    return isinstance(handler, logging.StreamHandler) and handler.level <= logging.WARNING


def logs_to_file() -> bool:
    """Return whether LOG_FILE is in use."""
    return isinstance(get_scrapy_root_handler(), logging.FileHandler)


def say(text: str) -> None:
    """Write to the log file if there is one, or to standard error. LOG_LEVEL=ERROR silences it."""
    if not is_talkative():
        return
    if logs_to_file() and (handler := get_scrapy_root_handler()):
        handler.handle(logging.LogRecord("focused", logging.INFO, "", 0, printable(text), (), None))
    else:
        print(printable(text), file=sys.stderr, flush=True)


def keep_log_clean() -> None:
    """Filter the log: Scrapy logs passwords in its settings and in redirects as they are."""
    if handler := get_scrapy_root_handler():
        handler.addFilter(_clean)


def _clean(record: logging.LogRecord) -> bool:
    if record.name == "twisted" and "verifying certificate" in record.getMessage():
        return False  # a traceback for what the job records as the fetch's error
    message = without_logins(_PASSWORD_SETTING.sub("***", record.getMessage()))
    record.msg, record.args = printable(message), None
    return True
