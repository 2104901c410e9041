"""A generated web in HTML, on which a crawl for "birds" has to learn and to look ahead.

Every site has three sections, whose names say nothing and whose own pages are off the topic:

- `annex` is a dead end.
- `hall` has many stories, of which one in eight is about birds. It pays at once, but little.
- `tower` pays only three links on: a room leads to a cabinet, and that to stories about birds.
"""

import random

SENTENCES = {
    "birds": [
        "Grey herons nest in colonies high in the trees beside the lake.",
        "The female lays four pale eggs, and both parents feed the chicks.",
        "Swallows gather on the wires before they migrate south for the winter.",
        "The robin sings at dawn to defend its territory from other birds.",
        "We counted sixty waders on the mudflats, most of them curlews and dunlins.",
        "A barn owl hunts voles along the hedge, and its soft feathers make no sound.",
        "Finches crack seeds with their short, strong beaks.",
        "Young gulls keep their brown plumage until their third summer.",
        "Birdwatchers ringed two hundred warblers in the reeds this autumn.",
        "Starlings roost under the pier in flocks of many thousands.",
    ],
    "cars": [
        "The Ford Falcon was a family sedan with a six-cylinder engine.",
        "The mechanic replaced the clutch and bled the brakes.",
        "Rust had eaten through the front wing and the sills.",
        "The new gearbox shifts smoothly, and the car uses less petrol.",
        "Winter tyres shorten the braking distance on icy roads.",
        "The Reliant Robin has three wheels and a body of fibreglass.",
        "The dealer offers a warranty of five years on every used car.",
        "On the motorway the diesel is quiet, and the steering is light.",
    ],
    "money": [
        "A pension is the largest nest egg that most workers ever have.",
        "The hawks at the central bank want to raise interest rates again.",
        "Do not put all your eggs in one basket when you buy shares.",
        "The early bird gets the best rate on a fixed mortgage.",
        "Inflation has eaten into savings for the third year running.",
        "Investors flock to government bonds when the market falls.",
        "The auditor found two unpaid invoices in the ledger.",
        "Your tax return is due at the end of January.",
    ],
    "animals": [
        "Badgers dig their setts in the bank at the edge of the wood.",
        "The vixen feeds her cubs until they can hunt for themselves.",
        "Salmon migrate up the river each autumn to spawn.",
        "Otters have come back to the lake since the water became cleaner.",
        "Red deer shed their antlers in spring, and grow new ones by August.",
        "Toads lay their eggs in long strings among the pondweed.",
        "Hedgehogs sleep through the winter under heaps of leaves.",
        "We counted forty seals on the sandbank at low tide.",
    ],
}
_OTHER_SUBJECTS = [subject for subject in SENTENCES if subject != "birds"]
_SITES, _ROOMS, _STORIES = 3, 14, 6


class Town:
    """`html` has every page by its URL, and `wanted` the URLs of those about birds."""

    def __init__(self, seed):
        self.html, self.wanted = {}, set()
        self._random = random.Random(seed)
        self.seeds = [self._site(f"http://site{number}.test") for number in range(_SITES)]

    def _site(self, origin):
        annex = [self._page(f"{origin}/annex/{n}") for n in range(3 * _ROOMS)]
        hall = [self._page(f"{origin}/hall/{n}", is_wanted=n % 8 == 0) for n in range(4 * _ROOMS)]
        tower = [self._room(origin, n) for n in range(_ROOMS)]
        links = annex + hall + tower
        self._random.shuffle(links)
        return self._page(f"{origin}/", links)

    def _room(self, origin, room):
        urls = [f"{origin}/story/{room * _STORIES + n}" for n in range(_STORIES)]
        stories = [self._page(url, is_wanted=True) for url in urls]
        cabinet = self._page(f"{origin}/cabinet/{room}", stories)
        return self._page(f"{origin}/tower/{room}", [cabinet])

    def _page(self, url, links=(), is_wanted=False):
        subject = "birds" if is_wanted else self._random.choice(_OTHER_SUBJECTS)
        title, *sentences = self._random.sample(SENTENCES[subject], 6)
        items = "".join(f'<li><a href="{link}">Entry {n}</a>' for n, link in enumerate(links))
        self.html[url] = (
            f"<title>{title}</title><article><h1>{title}</h1><p>{' '.join(sentences)}</article>"
            f"<ul>{items}</ul>"
        )
        if is_wanted:
            self.wanted.add(url)
        return url
