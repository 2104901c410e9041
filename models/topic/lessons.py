"""What examples and marks say about a page: the signals of the ensemble's last two stages."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from models.embedding import unit
from models.topic.combiner import BASE, EARLIER, KEPT, Signals
from models.topic.likeness import Point, Regression, Views
from models.topic.terms import Floats

_MARGIN = 2.0  # the log-odds that a marked page should reach
_SURE = 7.0  # log-odds beyond these tell no more


class Examples:
    """Wanted pages and maybe unwanted ones, which were chosen without regard to any score."""

    def __init__(self, views: Sequence[Views], wanted: NDArray[np.bool_], by_topic: Floats) -> None:
        """`by_topic` are the wanted pages' log-odds from the topic. They show how apt that is."""
        count, targets = int(wanted.sum()), wanted.astype(float)
        self.regressions = [Regression(points, targets) for points in zip(*views, strict=True)]
        embeddings = np.array([own.content.dense for own in views], np.float32)
        others = embeddings[~wanted].sum(axis=0) / (len(wanted) - count + 1)
        self.direction = unit(embeddings[wanted].mean(axis=0) - others)
        """How the wanted pages' embeddings differ from the others'."""
        self.levels = [_level(regression, wanted) for regression in self.regressions]
        self._few, self._has_others = count**-0.5, float(count < len(wanted))
        self._aptness = float(by_topic.clip(-_SURE, _SURE).sum() - 1) / (count + 1)
        self._context = {"intercept": 1.0, "few": self._few, "counterexamples": self._has_others}
        self._context["aptness"] = self._aptness
        for name, regression, level in zip(
            Views._fields, self.regressions, self.levels, strict=True
        ):
            rest = float(regression.held_out @ ~wanted) / max(len(wanted) - count, 1)
            self._context |= {f"{name} level": level, f"{name} of others": rest / level}

    def predictions(self, views: Views) -> list[float]:
        """Return each view's prediction for a page."""
        return [own(point) for own, point in zip(self.regressions, views, strict=True)]

    def signals(self, predictions: Sequence[float], by_topic: float) -> Signals:
        """Return the signals of a page, given its predictions and its log-odds from the topic."""
        content, form = map(self._likeness, predictions, self.levels)
        earlier = min(max(by_topic, -_SURE), _SURE)
        content["less on the topic"] = min(earlier - self._aptness, 0)
        scales = {"score": 1, "apt": self._aptness / _SURE, "few": self._few}
        return {
            EARLIER: {name: earlier * scale for name, scale in scales.items()},
            "examples": content,
            "layout": form,
            BASE: self._context,
        }

    def _likeness(self, prediction: float, level: float) -> dict[str, float]:
        share = min(max(prediction / level, -0.3), 1.5)
        return {
            "likeness": share,
            "close": max(share - 0.6, 0),
            "far": min(share - 0.3, 0),
            "prediction": prediction,
            "counterexamples": share * self._has_others,
            "few": share * self._few,
        }


class Corrections:
    """Marks on pages that the filter has judged. Its errors there tell its errors on their like.

    Only the content is compared: fitted beside it, the form gets no weight.
    """

    def __init__(
        self, contents: Sequence[Point], wanted: NDArray[np.bool_], log_odds: Floats
    ) -> None:
        earlier = _softened(log_odds)
        needed = np.where(wanted, (_MARGIN - earlier).clip(0), (-_MARGIN - earlier).clip(max=0))
        self.regressions = [Regression(contents, needed)]
        held_out = self.regressions[0].held_out
        self._gain = float(np.clip(held_out @ needed / (held_out @ held_out + 3), 0, 3))
        """How well the marks predict each other. Errors of one kind can be mended in full."""
        self._classes = {}
        for sign, own in ((1, wanted), (-1, ~wanted)):
            if count := int(own.sum()):
                likeness = Regression(contents, own.astype(float))
                self._classes[sign] = likeness, _level(likeness, own), count / (count + 3)

    def signals(self, content: Point, log_odds: float) -> Signals:
        """Return the signals of a page, given its log-odds so far. Each speaks for the page."""
        earlier, needed = float(_softened(log_odds)), self.regressions[0](content)
        signals = {
            "rise": max(needed, 0),
            "fall": min(needed, 0),
            "sure rise": max(needed, 0) * self._gain,
            "sure fall": min(needed, 0) * self._gain,
        }
        for sign, (likeness, level, weight) in self._classes.items():
            side, room = "wanted" if sign > 0 else "unwanted", max(_MARGIN - sign * earlier, 0)
            share = min(likeness(content) / level, 1.3)
            signals[f"content like the {side}"] = sign * weight * max(share - 0.3, 0)
            signals[f"content close to the {side}"] = sign * weight * max(share - 0.7, 0) * room
        return {EARLIER: {KEPT: earlier}, "corrections": signals}


def _level(regression: Regression, members: NDArray[np.bool_]) -> float:
    """Return what a typical page of a class scores."""
    # Left out, a lone page scores like any other, so its level is mostly a guess.
    return max(float((regression.held_out @ members + 0.15) / (members.sum() + 0.5)), 0.05)


def _softened(log_odds: Floats | float) -> Floats:
    """Return log-odds with the same signs and order, which a few marks can still overturn."""
    bound = np.where(np.greater(log_odds, 0), _SURE / 2, _SURE)
    return np.asarray(bound * np.tanh(log_odds / bound))
