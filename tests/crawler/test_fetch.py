"""Fetching the pages that the user gave by URL."""

import pytest
from scrapy.settings import Settings

from benchmarks.support.pages import page
from crawler.inputs.documents import read_documents
from crawler.inputs.fetch import fetched
from models.errors import FocusError


def test_a_fault_of_this_machine_is_not_blamed_on_the_host(serve):
    web = serve({"/birds/6": page("birds", 6)})
    middlewares = {"tests.support.faults.FullCache": 900}
    settings = Settings({"DOWNLOAD_DELAY": 0, "DOWNLOADER_MIDDLEWARES": middlewares})
    with pytest.raises(FocusError, match="No space left"):
        list(fetched(lambda: read_documents([f"{web.url}/birds/6"]), settings))
