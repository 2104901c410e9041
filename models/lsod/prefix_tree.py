"""The prefix tree acceptor and its pruning (Barbosa and Freire, section 2.2).

If a symbol of probability p follows a prefix that occurs n times only by chance, its count is
about N(np, np(1 - p)). A branch stays if the chance of its count or more is below alpha.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import chain

from models.lsod.vocabulary import Sentence, is_type

_MIN_COUNT = 2  # the normal approximation would call one sighting of a rare word significant


def p_value(count: int, trials: int, probability: float) -> float:
    """Return the probability of `count` or more successes, by the normal approximation."""
    mean = trials * probability
    deviation = math.sqrt(mean * (1 - probability))
    if not deviation:
        return float(count <= mean)
    return math.erfc((count - mean) / (deviation * math.sqrt(2))) / 2


def significant_prefixes(sentences: Sequence[Sentence], alpha: float) -> Iterator[Sentence]:
    """Return the prefixes that pass both pruning steps, shortest first.

    A node of the tree is the list of sentences under it, so pruned branches are never built.
    """
    counts = Counter(chain.from_iterable(sentences))
    total = counts.total()

    def significant(symbol: str, count: int, trials: int) -> bool:
        return count >= _MIN_COUNT and p_value(count, trials, counts[symbol] / total) < alpha

    nodes: deque[tuple[Sentence, Sequence[Sentence], int]] = deque([((), sentences, 0)])
    while nodes:
        prefix, covered, parent_count = nodes.popleft()
        children = defaultdict(list)
        for sentence in covered:
            if len(sentence) > len(prefix):
                children[sentence[len(prefix)]].append(sentence)
        left_over = len(covered)
        for symbol, child in children.items():
            if significant(symbol, len(child), len(covered)):
                nodes.append(((*prefix, symbol), child, len(covered)))
                left_over -= len(child)
        if prefix and left_over and significant(prefix[-1], left_over, parent_count):
            yield prefix


def derive_rules(sentences: Sequence[Sentence], alpha: float) -> list[Sentence]:
    """Return the significant prefixes, except those of one symbol or of types alone."""
    return [
        prefix
        for prefix in significant_prefixes(sentences, alpha)
        if len(prefix) > 1 and not all(map(is_type, prefix))
    ]


def matches(rule: Sentence, sentence: Sentence) -> bool:
    """Return whether the first two symbols agree, and the rule's others follow in order."""
    rest = iter(sentence[2:])
    return rule[:2] == sentence[:2] and all(symbol in rest for symbol in rule[2:])
