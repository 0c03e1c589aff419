"""A network with every kind of layer, in which no two lengths are the same."""

import numpy as np

import cnnlib as cl
from cnnlib.layers.normalization import Standardize
from cnnlib.layers.pooling import GlobalAvgPool2D
from cnnlib.layers.residual import Residual

INPUT_SHAPE = (3, 13, 10)


def every_layer(engine="numpy", dtype=np.float32):
    """Make the network. No setting is at its default, and no array is at its start."""
    layers = [
        Standardize([0.4, 0.5, 0.6], [0.2, 0.3, 0.25]),
        cl.Conv2D(8, (3, 2), stride=(2, 1), padding=(1, 2), decay_multiplier=0.5),
        cl.BatchNorm(momentum=0.2, epsilon=1e-3),
        cl.ReLU(),
        cl.MaxPool2D((2, 3), stride=(1, 2), padding=(0, 1)),
        cl.LocalResponseNorm(4, alpha=0.3, beta=0.6, k=1.5),
        cl.Maxout(2),
        Residual(
            [cl.Conv2D(5, 3, stride=(2, 1), padding=1, bias=False), cl.LeakyReLU(0.2)],
            shortcut=[cl.AvgPool2D((3, 1), stride=(2, 1), padding=(1, 0)), cl.Conv2D(5, 1)],
        ),
        cl.Sequential([cl.Tanh(), cl.Sequential([cl.SumPool2D((2, 3), (1, 2), (1, 0))])]),
        Residual([cl.Flatten(), cl.Dropout(0.25), cl.Dense(5)], shortcut=[GlobalAvgPool2D()]),
        Residual([cl.Dense(5, bias=False, decay_multiplier=2), cl.Sigmoid()]),
        cl.PerNeuron([cl.Identity(), cl.Tanh(), cl.LeakyReLU(0.1), cl.Sigmoid(), cl.Tanh()]),
        cl.Identity(),
        cl.Softmax(),
    ]
    return unsettled(cl.Network(layers, INPUT_SHAPE, engine, seed=7, dtype=dtype))


def unsettled(network):
    """Move the biases and BatchNorm's figures off their starts, which would hide a slip."""
    rng = np.random.default_rng(1)
    state = network.state_dict()
    for name, array in state.items():
        if array.ndim < 2:
            state[name] = array + (rng.uniform(0.1, 0.5, array.shape) if array.ndim else 3)
    network.load_state_dict(state)
    return network


def inputs_for(network, count=3):
    return np.random.default_rng(2).random((count, *network.input_shape), np.float32)
