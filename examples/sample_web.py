"""A small town's web, all made up: a few recipes among much else.

`python -m examples.sample_web` serves it at http://127.0.0.1:8765/ until you press Ctrl-C.
"""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8765

_FOODS = ["leek", "pumpkin", "lentil", "tomato", "mushroom", "barley", "carrot", "spinach"]
_FOODS += ["onion", "pepper"]
_DISHES = ["soup", "pie", "stew", "risotto"]
_PANTRY = ["2 cups plain flour", "1 tsp salt", "3 tbsp olive oil", "2 cloves garlic"]
_PANTRY += ["1 cup whole milk", "50 g butter", "1 tsp black pepper", "4 cups vegetable stock"]
_PANTRY += ["2 large eggs", "1 tbsp lemon juice", "100 g grated cheese", "1 tsp dried thyme"]
_PANTRY += ["2 tbsp chopped parsley", "1 pinch nutmeg", "3 bay leaves"]
_COOKING = (
    "Heat the oil and fry the {} gently. Stir the {} and simmer until tender. Season the {} to "
    "taste. Bake the {} in a hot oven. Chop the {} finely before cooking. Serve the {} warm for "
    "dinner. This recipe freezes well, {} and all. Whisk the sauce and pour it over the {}. "
    "Roast the {} until golden. Boil the {} briefly and drain"
)
# A section's sentences, the subjects to put in them, and its kinds of page.
_OTHER_SECTIONS = {
    "council": (
        "Councillors voted on the {}. Residents objected to the cost of the {}. A survey of the {} "
        "is due in spring. The budget for the {} was approved. The mayor reopened the {}. Bids for "
        "the {} close on Friday. An inspector reported on the {}. Work on the {} is delayed",
        "bridge, library, bypass, harbour, school, car park, town hall, footpath, station, clinic",
        ["meeting", "notice", "plans", "report", "vote"],
    ),
    "sport": (
        "The {} team won away. A late foul cost the {} side the match. The {} coach praised the "
        "defence. Training for {} moves indoors. The {} league table is close. Tickets for the {} "
        "final sold out. Two {} players are injured. The {} season opens next week",
        "football, rowing, cricket, hockey, netball, tennis, rugby, cycling, chess, swimming",
        ["results", "fixtures", "club", "juniors", "preview"],
    ),
    "garden": (
        "Sow the {} under glass. Slugs like a young {} plant. Water the {} bed in dry weather. "
        "Lift the {} crop before the frost. Give the {} rich soil. Thin the {} seedlings early. "
        "Mulch around the {} with compost. Save {} seed for next year",
        ", ".join(_FOODS),
        ["growing", "pests", "varieties"],
    ),
}
_MENU = [("/", "Home"), ("/council/", "Council"), ("/sport/", "Sport"), ("/living/", "Living")]


def _links(links: list[tuple[str, str]]) -> str:
    return "".join(f'<li><a href="{href}">{text}</a></li>' for href, text in links)


def _page(title: str, body: str = "", links: list[tuple[str, str]] | None = None) -> str:
    return (
        f'<!doctype html><html lang="en"><title>{title}</title><nav><ul>{_links(_MENU)}</ul></nav>'
        f"<main><h1>{title}</h1>{body}<ul>{_links(links or [])}</ul></main>"
        "<footer>Exampleton is made up, and so is all of this.</footer></html>"
    )


def _prose(sentences: str, subjects: list[str], chance: random.Random) -> str:
    chosen = chance.sample(sentences.split(". "), 6)
    return f"<p>{'. '.join(sentence.format(chance.choice(subjects)) for sentence in chosen)}.</p>"


def _section(
    name: str, title: str, articles: dict[str, str], chance: random.Random
) -> dict[str, str]:
    """Each article links to two others, and the section's index to all."""
    links = [(f"/{name}/{heading.lower().replace(' ', '-')}", heading) for heading in articles]
    pages = {path: _page(text, articles[text], chance.sample(links, 2)) for path, text in links}
    return pages | {f"/{name}/": _page(title, links=links)}


def pages() -> dict[str, str]:
    chance = random.Random(0)
    recipes = {}
    for food in _FOODS:
        for dish in chance.sample(_DISHES, 3):
            lines = [f"{chance.randint(2, 6)}00 g {food}", *chance.sample(_PANTRY, 6)]
            ingredients = "".join(f"<li>{line}</li>" for line in lines)
            method = _prose(_COOKING, [food, dish, chance.choice(_FOODS)], chance)
            recipes[f"{food.title()} {dish} recipe"] = (
                f"<h2>Ingredients</h2><ul>{ingredients}</ul><h2>Method</h2>{method}"
            )
    web = _section("kitchen", "From our kitchen", recipes, chance)
    for name, (sentences, listed, kinds) in _OTHER_SECTIONS.items():
        subjects = listed.split(", ")
        articles = {
            f"{subject.capitalize()} {kind}": _prose(sentences, [subject, *subjects[:3]], chance)
            for subject in subjects
            for kind in kinds
        }
        web |= _section(name, name.title(), articles, chance)
    living = [("/garden/", "In the garden"), ("/kitchen/", "Cooking at home")]
    return web | {"/": _page("Exampleton"), "/living/": _page("Living", links=living)}


def a_week_later() -> tuple[dict[str, str], dict[str, str]]:
    """Return the pages after some edits in the kitchen, and the redirects."""
    web, moved = pages(), {"/kitchen/onion-pie-recipe": "/kitchen/pies/onion-recipe"}
    for old, new in moved.items():
        web[new] = web.pop(old)
    del web["/kitchen/barley-stew-recipe"]
    edited, added = "/kitchen/lentil-soup-recipe", "/kitchen/pea-soup-recipe"
    web[edited] = web[edited].replace("<h2>Method</h2>", "<h2>Method</h2><p>Soak overnight.</p>")
    method = _prose(_COOKING, ["pea", "soup"], random.Random(1))
    web[added] = _page("Pea soup recipe", f"<h2>Method</h2>{method}")
    link = _links([(added, "Pea soup recipe")])
    web["/kitchen/"] = web["/kitchen/"].replace("</ul></main>", f"{link}</ul></main>")
    return web, moved


@contextmanager
def serving(port: int = 0, *, next_week: bool = False) -> Iterator[str]:
    """Yields the address of the front page."""
    web, moved = a_week_later() if next_week else (pages(), {})

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200 if self.path in web else 301 if self.path in moved else 404)
            if self.path in moved:
                self.send_header("Location", moved[self.path])
            self.send_header("Content-Type", "text/html; charset=utf-8")
            self.end_headers()
            self.wfile.write(web.get(self.path, "").encode())

        def log_message(self, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


if __name__ == "__main__":
    with serving(PORT, next_week="--next-week" in sys.argv) as address, suppress(KeyboardInterrupt):
        print(f"Serving a made-up web at {address}", flush=True)
        threading.Event().wait()
