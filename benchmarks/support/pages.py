"""Made-up pages on three topics. The same name always gives the same text, unlike any other's."""

import random
from html import escape

WORDS = {
    "birds": "birds bird nest feathers wings beak eggs flock migration song sparrow robin heron "
    "plumage chicks perch warbler finch falcon roost",
    "cars": "cars car engine gearbox brakes tyres petrol clutch exhaust sedan wheel motor garage "
    "mileage bumper chassis piston diesel steering dealer",
    "money": "money bank loan interest shares bond tax budget credit savings pension profit audit "
    "invoice salary market inflation mortgage dividend ledger",
}
_GLUE = ["and", "with", "that", "the"]
_FILLER = "a of in near often every some during early late small large many"


def text(topic, name, length=70):
    generator = random.Random(f"{topic} {name}")
    vocabulary = WORDS[topic].split() * 2 + _FILLER.split()
    words = generator.choices(vocabulary, k=length)
    return (
        " ".join(f"{w} {_GLUE[n // 4 % 4]}" if n % 4 == 1 else w for n, w in enumerate(words)) + "."
    )


def page(topic, name, links=(), head="", body=""):
    """A link is an address, or an address with its anchor text."""
    pairs = [(link, "more") if isinstance(link, str) else link for link in links]
    items = "".join(f'<li><a href="{escape(href)}">{anchor}</a></li>' for href, anchor in pairs)
    title = f"{topic.title()}: {escape(str(name))}"
    return (
        f"<html><head><title>{title}</title>{head}</head><body><h1>{title}</h1>"
        f"<p>{text(topic, name)}</p>{body}<ul>{items}</ul></body></html>"
    )


def site(size, base="", topics=("birds", "cars"), fan=3):
    """A tree of `size` pages under `base`/, whose topics take turns and show in their anchors."""

    def path(number):
        return f"{base}/{topics[number % len(topics)]}/{number}" if number else f"{base}/"

    return {
        path(number): page(
            topics[number % len(topics)],
            path(number),
            [
                (path(child), f"{topics[child % len(topics)]} {child}")
                for child in range(fan * number + 1, min(fan * number + fan + 1, size))
            ],
        )
        for number in range(size)
    }


def save(folder, topic, count):
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / f"{number}.html").write_text(page(topic, f"example {number}"))
    return folder
