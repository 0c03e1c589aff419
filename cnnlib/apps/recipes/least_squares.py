"""A last layer that is solved for, not trained.

With squared error against one-hot targets, and L2 decay, the best weights are the solution of one
set of linear equations (ridge regression). There is no learning rate or number of epochs to choose.
"""

from typing import NamedTuple

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.dataset import one_hot
from cnnlib.data.groups import deal_folds
from cnnlib.losses import SoftmaxCrossEntropy

DECAY = 0.5
"""The strength of L2 decay, as a share of the features' mean variance."""
FOLDS = 3


class Head(NamedTuple):
    """A Dense layer's arrays, a mark on the examples held out, and on those it got right."""

    weight: Array
    bias: Array
    held: Array
    right: Array


def solve(features: Array, labels: Array, classes: int) -> tuple[Array, Array]:
    """Return the weights and biases of least error. Each class counts alike, however large."""
    shares = 1 / np.bincount(labels)[labels]
    shares = (shares / shares.sum()).astype(features.dtype)
    targets, center = one_hot(labels, classes), shares @ features
    offsets = features - center
    weighted = offsets.T * shares
    covariance = (weighted @ offsets).astype(np.float64)
    decay = DECAY * max(covariance.diagonal().mean(), 1e-9)
    weight = np.linalg.solve(covariance + decay * np.eye(len(center)), weighted @ targets).T
    return weight, shares @ targets - weight @ center


def fit_head(views: Array, labels: Array, classes: int, groups: Array) -> Head:
    """Fit to `views`, shaped (views, examples, features), of which the first is the plain one.

    To serve softmax, the scores are then scaled to give the least loss on held-out groups.
    """

    def fit_to(chosen: Array) -> tuple[Array, Array]:
        return solve(np.vstack([*views[:, chosen]]), np.tile(labels[chosen], len(views)), classes)

    weight, bias = fit_to(np.ones(len(labels), bool))
    scores, held = views[0] @ weight.T + bias, np.zeros(len(labels), bool)
    for fold in deal_folds(groups, labels, FOLDS):
        fold_weight, fold_bias = fit_to(~fold)
        scores[fold] = views[0, fold] @ fold_weight.T + fold_bias
        held |= fold
    right = (scores.argmax(axis=1) == labels)[held]
    if held.any():
        scores, labels = scores[held], labels[held]
    loss, typical = SoftmaxCrossEntropy(label_smoothing=0.01), max(np.abs(scores).mean(), 1e-6)
    scale = min(np.geomspace(0.05, 50, 40) / typical, key=lambda s: loss(s * scores, labels)[0])
    return Head(scale * weight, scale * bias, held, right)
