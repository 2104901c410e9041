"""Fits the two stages that score a page from the topic's words, for each setting."""

from functools import partial

import numpy as np

from benchmarks.filter.cases import Cases
from benchmarks.filter.signals import measure
from benchmarks.filter.topics import FOLDS, SOURCES
from benchmarks.webs import cached, in_parallel
from models.topic.combiner import Stage, Stages
from models.topic.scorer import SETTINGS

_LEAST = -3.1  # lower cases would take hours of the multilingual model, and hardly move a weight


class TopicCases:
    """The cases of both stages."""

    def __init__(self, stages: Stages) -> None:
        self.quick = _cases(in_parallel(partial(_tables, stages, None), SOURCES))
        doubtful = {}
        for setting, cases in self.quick.items():
            fits = [cases.where(~cases.is_of(fold)).fit() for fold in [(), *FOLDS]]
            log_odds = cases.log_odds(fits[0])
            rows = _is_doubtful(log_odds, setting)
            for fold, fit in zip(FOLDS, fits[1:], strict=True):
                rows |= _is_doubtful(cases.log_odds(fit), setting) & cases.is_of(fold)
            doubtful[setting] = set(map(tuple, cases.keys[rows].tolist()))
        self.whole = _cases(in_parallel(partial(_tables, stages, doubtful), SOURCES))
        # Word vectors are not aligned between languages, so their weights would fit only noise.
        across = self.whole["across languages"].without("meaning")
        self.whole["across languages"] = across.with_absent_topics_as_others()

    def fit(self, without: tuple[str, ...] = ()) -> dict[str, Stage]:
        """Return the stages, fitted on all other webs than these."""
        stages = {}
        for setting in SETTINGS:
            for name, cases in {f"{setting}, quick": self.quick, setting: self.whole}.items():
                stages[name] = cases[setting].where(~cases[setting].is_of(without)).fit()
        return stages

    def log_odds(self, stages: Stages, setting: str) -> np.ndarray:
        """Return the log-odds of a setting's `quick` cases, as the filter gives them."""
        quick, whole = self.quick[setting], self.whole[setting]
        log_odds = quick.log_odds(stages[f"{setting}, quick"])
        rows = quick.rows_of(whole.keys)
        refined = whole.log_odds(stages[setting])
        log_odds[rows] = np.where(_is_doubtful(log_odds[rows], setting), refined, log_odds[rows])
        return log_odds


def _is_doubtful(log_odds: np.ndarray, setting: str) -> np.ndarray:
    least, most = SETTINGS[setting]
    return (log_odds > max(least, _LEAST)) & (log_odds < most)


def _tables(stages: Stages, doubtful: dict[str, set] | None, web: str) -> dict:
    def is_doubtful(setting: str, case: tuple) -> bool:
        return (SOURCES.index(web), *case) in doubtful[setting]

    name = f"filter/{'whole' if doubtful else 'quick'}-{web}"
    return cached(name, lambda: measure(web, stages, doubtful and is_doubtful))


def _cases(tables: list[dict]) -> dict[str, Cases]:
    by_web = dict(zip(SOURCES, tables, strict=True))
    return {
        setting: Cases.of(
            {web: own[setting] for web, own in by_web.items() if setting in own}
        ).with_plain_wordings()
        for setting in SETTINGS
    }
