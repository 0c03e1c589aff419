"""The recipe for MNIST."""

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.options import Options
from cnnlib.data.handwriting import Handwriting
from cnnlib.data.handwriting.hands import Rewrite
from cnnlib.data.shipped import mnist
from cnnlib.layers.dense import Dense, Flatten
from cnnlib.layers.pooling import MaxPool2D
from cnnlib.losses import SoftmaxCrossEntropy
from cnnlib.models import block
from cnnlib.network import Network
from cnnlib.optimizers import Adam
from cnnlib.schedules import LinearDecay
from cnnlib.training.trainer import Trainer

EPOCHS = 5
BATCH_SIZE = 64


def quick_learner(seed: int) -> Network:
    """Make four convolutions and a dense layer, which learn more in an epoch than LeNet does."""
    layers = [
        *[*block(16, 5), MaxPool2D(2)],
        *[*block(32, 3, padding=1), *block(48, 3, padding=1), MaxPool2D(2)],
        *[*block(64, 3), Flatten(), Dense(10)],
    ]
    network = Network(layers, input_shape=(1, 28, 28), seed=seed)
    for parameter in network.parameters.values():
        if parameter.value.ndim > 1:
            parameter.value *= 0.5  # Small random weights are sooner outweighed by what is learned.
    return network


def train_mnist(options: Options) -> Classifier:
    """Learn from all 60,000 training digits. The test digits are not looked at.

    Distortion only slows a first epoch, so there is none in a run of one, and more in a longer one.
    """
    train, epochs = mnist()[0], options.epochs or EPOCHS
    network = quick_learner(options.seed)
    network = network.copy(options.engine_for(3 * multiply_adds(network) * len(train) * epochs))
    options.say(f"Training {network.parameter_count:,} weights on {len(train):,} digits.")

    steps = epochs * train.batch_count(BATCH_SIZE)
    optimizer = Adam(LinearDecay(0.004, steps, warmup=steps // 10))
    trainer = Trainer(network, SoftmaxCrossEntropy(label_smoothing=0.1), optimizer)
    augment = Rewrite(min(epochs / 8, 1)) if epochs > 1 else None
    trainer.fit(train, epochs, BATCH_SIZE, augment=augment, progress=options.progress)
    return Classifier(network, list("0123456789"), Handwriting())
