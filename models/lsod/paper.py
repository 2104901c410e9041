"""LSOD and RAP as Barbosa and Freire describe them (sections 2 to 4)."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Self

from msgspec import Struct

from models.lsod.bigrams import rules_at_best_threshold
from models.lsod.examples import TrainingSet
from models.lsod.layout import parents, without_bullet
from models.lsod.options import DetectorOptions
from models.lsod.prefix_tree import matches
from models.lsod.results import Detection, ObjectLine, RuleInfo
from models.lsod.steps import Steps, batches, finish
from models.lsod.vocabulary import (
    MAX_SENTENCE,
    Sentence,
    Token,
    chunk_tokens,
    frequent_words,
    tokenize,
    translate,
)
from models.page import Page

_START_CHUNKS = 8  # nearly always enough for two tokens
_MATCHES_A_STEP = 1000


class PaperRules(Struct, dict=True):
    """The paper's rules: a page holds the object if any of its lines matches any rule."""

    vocabulary: list[str]
    rules: list[RuleInfo]

    def __post_init__(self) -> None:
        self._vocabulary = frozenset(self.vocabulary)
        self._by_start: dict[Sentence, list[Sentence]] = defaultdict(list)
        patterns = (tuple(rule.pattern.split(" ")) for rule in self.rules)
        for pattern in sorted(patterns, key=len, reverse=True):
            self._by_start[pattern[:2]].append(pattern)

    @classmethod
    def fit(
        cls, lines: list[str], pages: Sequence[Page], options: DetectorOptions
    ) -> tuple[Self, TrainingSet]:
        """Derive rules from the lines. The paper's method does not use `pages`."""
        return finish(cls._derive(lines, options)), TrainingSet(lines, [])

    def relearn(
        self, given: TrainingSet, added: TrainingSet, options: DetectorOptions
    ) -> Steps[Self]:
        return self._derive(given.objects + added.objects, options)

    @classmethod
    def _derive(cls, lines: Sequence[str], options: DetectorOptions) -> Steps[Self]:
        tokenized: list[list[Token]] = []
        for batch in batches(lines):
            tokenized += map(tokenize, batch)
            yield
        vocabulary = frequent_words(tokenized, options.vocabulary_size)
        yield
        sentences = [translate(tokens, vocabulary) for tokens in tokenized]
        patterns = yield from rules_at_best_threshold(sentences, options.alpha)
        by_start = defaultdict(list)
        for line, sentence in zip(lines, sentences, strict=True):
            by_start[sentence[:2]].append((line, sentence))
        rules = []
        work = 0
        for pattern in patterns:
            candidates = by_start[pattern[:2]]
            covered = [line for line, sentence in candidates if matches(pattern, sentence)]
            if covered:  # else bigram removal took the second word of all its sentences
                rules.append(RuleInfo(" ".join(pattern), len(covered), covered[0], False))
            work += len(candidates)
            if work > _MATCHES_A_STEP:
                work = 0
                yield
        return cls(sorted(vocabulary), sorted(rules, key=lambda rule: -rule.support))

    def uncovered(self, lines: Sequence[str]) -> list[str]:
        return [line for line in lines if not self.explain(line)]

    def explain(self, text: str) -> str | None:
        """Return the longest rule that matches a line."""
        start: list[Token] = []
        for chunk in text[:MAX_SENTENCE].split(None, _START_CHUNKS)[:_START_CHUNKS]:
            start += chunk_tokens(chunk)
            if len(start) > 1:
                if translate(start[:2], self._vocabulary) not in self._by_start:
                    return None
                break
        sentence = translate(tokenize(text), self._vocabulary)
        candidates = self._by_start.get(sentence[:2], ())
        return next((" ".join(rule) for rule in candidates if matches(rule, sentence)), None)

    def locate(self, page: Page) -> tuple[float, list[ObjectLine]]:
        """Return the page's score and its matching lines. Lines of one parent form a group."""
        matched = [
            (index, rule)
            for index, line in enumerate(page.lines)
            if (rule := self.explain(line.text))
        ]
        parent_of = parents(page.lines) if matched else []
        groups: dict[str, int] = {}
        found = []
        for index, rule in matched:
            line = page.lines[index]
            group = groups.setdefault(parent_of[index], len(groups))
            found.append(ObjectLine(line.text, line.xpath, rule, group, line.links))
        return len(found) / (len(found) + 1), found

    def harvest(self, page: Page, detection: Detection) -> TrainingSet:
        """Return every line that shares its parent with a matching line."""
        matched = {(line.text, line.xpath) for line in detection.lines}
        placed = list(zip(page.lines, parents(page.lines), strict=True))
        wanted = {
            parent for line, parent in placed if (without_bullet(line.text), line.xpath) in matched
        }
        return TrainingSet([line.text for line, parent in placed if parent in wanted], [])
