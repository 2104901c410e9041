"""Measures the page type model with sites held out: python -m benchmarks.page_types [--save]

With --save, it then trains on all sites and replaces the shipped weights.
"""

import sys

import numpy as np
from scipy.special import softmax

from benchmarks import page_networks
from benchmarks.data import f1
from benchmarks.page_labels import Labelled, labelled_pages
from models.page.content.page_type import LEAST_LISTING, LISTING, PREDICTED_TYPES, listing_bias
from models.page.content.type_features import URL_FEATURES, type_features
from models.page.parsing.layout import Layout

_WEIGHTS = {"wcxb": 1.0, "blogs": 0.35}
_WANTED_PAGE_WEIGHT = 0.7


def without_url(features: np.ndarray) -> np.ndarray:
    """Return features that say nothing of the URL, so that the model must learn the structure."""
    return features * (np.arange(features.shape[1]) >= URL_FEATURES)


def fit(features: np.ndarray, pages: list[Labelled]) -> page_networks.Network:
    labels = [PREDICTED_TYPES.index(page.page_type) for page in pages]
    weights = np.array([_WEIGHTS.get(page.source, _WANTED_PAGE_WEIGHT) for page in pages])
    weights[[page.source == "wcxb" and page.page_type == "listing" for page in pages]] *= 1.5
    return page_networks.fit(
        np.vstack([features, without_url(features)]).astype(np.float32),
        np.eye(len(PREDICTED_TYPES))[labels * 2],
        np.concatenate([weights, 0.6 * weights]),
        hidden=64,
        steps=1_500,
        dropout=0.25,
        decay=0.3,
    )


def held_out(features: np.ndarray, pages: list[Labelled]) -> np.ndarray:
    """Return each page's probabilities from a model that has not seen its site."""
    folds = page_networks.folds_of([page.site for page in pages])
    scores = np.zeros((len(pages), len(PREDICTED_TYPES)))
    for fold in range(page_networks.FOLDS):
        seen = (folds != fold).nonzero()[0]
        network = fit(features[seen], [pages[index] for index in seen])
        scores[folds == fold] = page_networks.run(network, features[folds == fold])
    scores[:, LISTING] += list(map(listing_bias, features))
    return softmax(scores, 1)


def report(probabilities: np.ndarray, pages: list[Labelled]) -> None:
    sources = np.array([page.source for page in pages])
    said = probabilities[:, LISTING] > LEAST_LISTING
    true = np.array([page.page_type == "listing" for page in pages])
    print("| pages | number | listing F1 | others called listings |\n|---|---|---|---|")
    for source in dict.fromkeys(sources):
        own_said, own_true = said[sources == source], true[sources == source]
        score = f1((own_said & own_true).sum(), own_said.sum(), own_true.sum())
        shown = f"{score:.3f}" if own_true.any() else ""
        print(f"| {source} | {len(own_true):,} | {shown} | {own_said[~own_true].mean():.3f} |")


def main() -> None:
    pages, rows = [], []
    for page in labelled_pages():
        rows.append(type_features(Layout(page.html, page.url)))
        pages.append(page._replace(html=""))
    features = np.array(rows)
    report(held_out(features, pages), pages)
    if "--save" in sys.argv:
        page_networks.save("page_type", fit(features, pages))


if __name__ == "__main__":
    main()
