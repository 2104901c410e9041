"""An endless made-up web behind a loopback proxy, in a process of its own so that it costs the
crawler nothing: python -m benchmarks.generated_web HOSTS LATENCY

Page N is on host N mod HOSTS. It links to 20 pages that no other page does, and to 2 earlier ones.
Every host has a robots.txt of 20 rules, none of which applies.
"""

import asyncio
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

NEW_LINKS = 20
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORDS = ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(5_000)]
_GLUE = ["the", "and", "with", "that"] * 400
_TOPICS = {
    "birds": ["birds", "nest", "feathers", "wings", "beak", "flock", "heron"],
    "cars": ["cars", "engine", "brakes", "tyres", "petrol", "clutch", "wheel"],
}
_VOCABULARIES = {topic: _WORDS + _GLUE + words * 100 for topic, words in _TOPICS.items()}
_ROBOTS = "User-agent: *\n" + "".join(f"Disallow: /{word}-admin/\n" for word in _WORDS[:20])
_FOODS = ["flour", "salt", "rice", "milk", "sugar", "butter", "oats", *_WORDS[:300]]


def topic_of(number: int) -> str:
    return "birds" if number * 2_654_435_761 % 2**32 < 2**30 else "cars"


def url_of(number: int, hosts: int) -> str:
    return f"http://host{number % hosts}.test/{_WORDS[number % 97]}/{number}"


def page(number: int, hosts: int) -> str:
    """One page in four is about birds, and lists ingredients."""
    chance, topic = random.Random(number), topic_of(number)
    paragraphs = (" ".join(chance.choices(_VOCABULARIES[topic], k=60)) for _ in range(2))
    # The numbers wrap round far beyond any crawl, which keeps the URLs short.
    first = hosts + number * NEW_LINKS
    targets = [(first + step) % 10**12 for step in range(NEW_LINKS)]
    targets += [chance.randrange(first) for _ in range(2)]
    links = "".join(
        f'<li><a href="{url_of(n, hosts)}">{chance.choice(_TOPICS[topic_of(n)])} '
        f"{chance.choice(_WORDS)}</a></li>"
        for n in targets
    )
    lines = (
        f"<li>{chance.randint(1, 9)} {chance.choice(['cups', 'tsp', 'tbsp'])} {food}</li>"
        for food in chance.sample(_FOODS, 6 if topic == "birds" else 0)
    )
    return (
        f"<html><title>{topic} {number}</title><h1>{topic} {number}</h1>"
        f"<p>{'</p><p>'.join(paragraphs)}</p><ul>{''.join(lines)}</ul><ol>{links}</ol></html>"
    )


@contextmanager
def serving(hosts: int, latency: float = 0.0) -> Iterator[str]:
    """Yields the proxy's URL."""
    command = [sys.executable, "-m", "benchmarks.generated_web", str(hosts), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


async def _serve(hosts: int, latency: float) -> None:
    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(latency)
                asked = re.match(rb"GET \S+/(\d+) ", head)
                body = (page(int(asked[1]), hosts) if asked else _ROBOTS).encode()
                writer.write(
                    b"HTTP/1.1 200 OK\r\nContent-Type: text/%b\r\nContent-Length: %d\r\n\r\n%b"
                    % (b"html" if asked else b"plain", len(body), body)
                )
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(talk, "127.0.0.1", 0)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1]), float(sys.argv[2])))
