"""Takes a result out of the job, once its page has turned out to be a block's notice."""

from crawler.frontier.failures import DENIAL
from crawler.storage.base import Store
from crawler.storage.records import Outcome, Part

_RECENT = 500  # journal entries, among which nearly every such result is


def withdraw_notice(store: Store, url: str) -> bool:
    """Record the URL's result as a failed fetch. Return whether there was one."""
    for after in (max(store.progress().fetched - _RECENT, 0), 0):
        for fetch, _ in store.journal(after):
            if fetch.found and fetch.url == url:
                failed = fetch._replace(outcome=Outcome.ERROR.value, detail=DENIAL.cause)
                parts = dict.fromkeys([Part.ITEM, Part.VERSION, Part.RESPONSE])
                store.revise(failed._replace(found=False, score=0.0), parts)
                return True
    return False
