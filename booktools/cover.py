"""Draw the front page's picture from a trained network: python -m booktools.cover."""

import matplotlib.pyplot as plt

import cnnlib as cl
from booktools.notebooks import BOOK
from cnnlib import plots
from cnnlib.plots.diagrams.architecture import journey
from cnnlib.style import WIDTH


def main() -> None:
    """Train LeNet for an epoch, and draw its answers for the first test digits."""
    train, test = cl.data.mnist()
    network, steps = cl.models.lenet(), train.batch_count(64)
    optimizer = cl.Adam(cl.schedules.LinearDecay(0.003, steps, warmup=steps // 10))
    cl.Trainer(network, cl.SoftmaxCrossEntropy(label_smoothing=0.1), optimizer).fit(train)

    plots.use_style()
    digits = test[:10].inputs
    figure = plt.figure(figsize=(WIDTH, 3.7))
    rows = figure.add_gridspec(2, height_ratios=[1, 2.7])
    top, bottom = figure.add_subfigure(rows[0]), figure.add_subfigure(rows[1])
    answers = network.predict(digits).argmax(axis=1)
    plots.gallery(digits, [f"reads {answer}" for answer in answers], figure=top)
    journey(network, digits[1], bottom.add_subplot())
    figure.savefig(BOOK / "_static" / "destination.png", dpi=200)


if __name__ == "__main__":
    main()
