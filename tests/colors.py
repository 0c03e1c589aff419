"""A photo model with weights set by hand, whose answers and boxes are known beforehand."""

import numpy as np

import cnnlib as cl
from cnnlib.apps.classifier import Classifier
from cnnlib.data.preprocessing import Photo
from cnnlib.layers.pooling import GlobalAvgPool2D
from cnnlib.novelty import Novelty


def color_model(size=64, names=("red", "blue")):
    """It finds red things and blue things. Green is none of these."""
    photo = Photo(size)
    layers = [cl.Conv2D(3, 1), cl.ReLU(), cl.AvgPool2D(4), GlobalAvgPool2D(), cl.Dense(2)]
    network, red_and_blue = cl.Network(layers, photo.input_shape), np.eye(3, dtype="f")[::2]
    network.load_state_dict(
        {
            "0.weight": (1.5 * np.eye(3) - 0.5).reshape(3, 3, 1, 1),
            "0.bias": np.full(3, -0.1),
            "4.weight": 200 * red_and_blue,
            "4.bias": np.zeros(2),
        }
    )
    return Classifier(network, names, photo, Novelty(red_and_blue, 0.8))
