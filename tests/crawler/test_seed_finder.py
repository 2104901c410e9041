"""Which search services a job trusts with requests for pages."""

import json
from contextlib import closing

import pytest

from crawler.extras.search.seeds import SeedFinder
from crawler.options import Options
from crawler.storage.sqlite import SqliteStore
from crawler.workflows.seeds import Searches


@pytest.mark.parametrize(("hit", "hosts"), [("a.test", set()), ("127.0.0.1", {"127.0.0.1"})])
def test_a_service_opens_its_private_host_only_if_its_hits_are_there(serve, hit, hosts):
    web = serve(fallback=lambda target: json.dumps({"results": [{"url": f"http://{hit}/"}]}))
    with closing(SqliteStore()) as store:
        searches = Searches.load(store)
        SeedFinder(Options.of(FOCUS_SEARCH=web.url), searches).search(["owls"])
        searches.save(store)
        assert Searches.load(store).hosts == hosts
