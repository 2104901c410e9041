"""Turns the stems that the models learn back into words."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from models.page.tokens import stem, words


def spellings_of(stems: Iterable[str], texts: Iterable[str]) -> dict[str, str]:
    """Return, for each of the stems that occurs in the texts, its most common word there."""
    wanted = set(stems)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for text in texts if wanted else ():
        for word in words(text):
            if (root := stem(word)) in wanted:
                counts[root][word] += 1
    return {root: seen.most_common(1)[0][0] for root, seen in counts.items()}


def spelled_rule(pattern: str, line: str) -> str:
    """Return a rule with the words of a line that it matches, in place of their stems."""
    symbols = pattern.split(" ")
    spellings = spellings_of(filter(str.islower, symbols), [line])
    return " ".join(spellings.get(symbol, symbol) for symbol in symbols)
