"""Quality floors that need no data: the shipped parser, filter and policy on a generated web."""

from models.model import Model
from models.page import segment
from models.topic import FilterOptions
from models.value import PolicyOptions, make_policy
from models.verdict import Judge
from tests.models.generated_town import Town
from tests.models.value.toy import Crawl

BUDGET = 250


class JudgedTown(Town):
    def __init__(self):
        super().__init__(seed=0)
        self.model = Model.train(topic="birds", filter_options=FilterOptions())
        judge = Judge(self.model)
        self.pages = {url: segment(html, url) for url, html in self.html.items()}
        self.verdicts = {url: judge(page) for url, page in self.pages.items()}

    def harvest(self, **options):
        """Return the share of a crawl's fetches that are about birds."""
        web = {url: (page, self.verdicts[url].score) for url, page in self.pages.items()}
        policy = make_policy(PolicyOptions(**options), self.model.filter)
        fetched = Crawl(web, policy, self.seeds).run(BUDGET).fetched
        return len(self.wanted.intersection(fetched)) / BUDGET


# One test, so that parallel workers do not each judge the web.
def test_the_filter_is_precise_and_td_gains_by_learning_and_by_looking_ahead():
    town = JudgedTown()
    kept = {url for url, verdict in town.verdicts.items() if verdict.relevant}
    assert len(kept & town.wanted) / len(kept) >= 0.75, "precision"
    assert len(kept & town.wanted) / len(town.wanted) >= 0.95, "recall"

    harvest = town.harvest()
    assert harvest >= 0.55
    assert harvest >= 1.3 * town.harvest(discount=0), "looking ahead gains too little"
    assert harvest >= 1.3 * town.harvest(online=False), "learning gains too little"
