"""A last layer that is solved for, not trained: linear discriminant analysis.

Each class is taken to be a cloud of one shared shape round its own mean. From a few dozen examples
that is as accurate as gradient descent on the same features, with no rate or epochs to choose.
"""

from typing import NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.dataset import one_hot
from cnnlib.data.groups import find_groups
from cnnlib.losses import SoftmaxCrossEntropy

SHRINKAGE = 0.2
"""How far the measured shape, which few examples make unreliable, is drawn towards a ball."""
FOLDS = 3


class Head(NamedTuple):
    """A Dense layer's arrays, and its accuracy on held-out groups if there were any."""

    weight: Array
    bias: Array
    accuracy: float | None


def solve(features: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """Return the weights and biases whose scores are highest for the nearest class's cloud."""
    members = one_hot(labels, classes).T
    means = members @ features / np.maximum(members.sum(axis=1, keepdims=True), 1)
    offsets = features - means[labels]
    shape = (offsets.T @ offsets).astype(np.float64) / len(offsets)
    variances = shape.diagonal()
    ball = np.diag((variances + variances.mean()) / 2 + 1e-6)
    centre = means.mean(axis=0)
    weight = np.linalg.solve((1 - SHRINKAGE) * shape + SHRINKAGE * ball, (means - centre).T).T
    return weight, -(weight * (means + centre)).sum(axis=1) / 2


def fit_head(views: Array, labels: Array, classes: int, seed: int) -> Head:
    """Fit to `views`, shaped (views, examples, features), of which the first is the plain one.

    Raw scores are far too sure, so they are scaled to give the least loss on held-out groups.
    """

    def fit_to(chosen: Array) -> tuple[Array, Array]:
        return solve(np.vstack([*views[:, chosen]]), np.tile(labels[chosen], len(views)), classes)

    folds = np.unique(find_groups(views[0], labels, seed), return_inverse=True)[1] % FOLDS
    scores, scored = np.zeros((len(labels), classes)), np.zeros(len(labels), bool)
    for fold in range(FOLDS):
        held, known = folds == fold, np.isin(np.arange(classes), labels[folds != fold])
        if held.any() and known.sum() > 1:
            weight, bias = fit_to(~held)
            scores[held] = views[0, held] @ weight.T + bias
            scored |= held & known[labels]

    weight, bias = fit_to(np.ones(len(labels), bool))
    checked = scored.any()
    if checked:
        scores, labels = scores[scored], labels[scored]
    else:
        scores = views[0] @ weight.T + bias
    loss, typical = SoftmaxCrossEntropy(label_smoothing=0.01), max(np.abs(scores).mean(), 1e-6)
    scale = min(np.geomspace(0.05, 50, 40) / typical, key=lambda s: loss(s * scores, labels)[0])
    accuracy = float((scores.argmax(axis=1) == labels).mean()) if checked else None
    return Head(scale * weight, scale * bias, accuracy)
