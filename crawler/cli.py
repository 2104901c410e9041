"""The `focused` script: `scrapy` with this project's settings, from any folder."""

import os
import sys

from scrapy.cmdline import execute


def main() -> None:
    """Run the command on the command line. `crawl` needs no spider name."""
    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "crawler.settings")
    words = sys.argv[1:]
    if words[:1] == ["crawl"] and not _names_spider(words[1:]):
        words.insert(1, "focused")
    execute([sys.argv[0], *words])


def _names_spider(words: list[str]) -> bool:
    """Return whether any word is neither an option nor an option's value."""
    takes_value = False
    for word in words:
        if not takes_value and not word.startswith("-"):
            return True
        is_bare_option = "=" not in word and (word.startswith("--") or len(word) == 2)
        takes_value = not takes_value and is_bare_option and word not in ("--nolog", "--pdb")
    return False
