"""The recipe for Fashion-MNIST."""

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.scratch import Plan, is_quick, learn, untrained
from cnnlib.data.augment import Chain, Erase, Warp
from cnnlib.data.fashion import CLASS_NAMES, fashion_mnist
from cnnlib.data.preprocessing import Photo

LONG = 20
"""From this many epochs, there is time to fit a deeper network to more varied pictures."""


def plan_fashion(options: Options) -> Plan:
    """Choose the network and the augmentation to suit the number of epochs and the engine."""
    nudge = Warp(shift=1 / 28, flip=True, fill=0)
    if not is_quick(options):
        return Plan((16, 32, 48), (0, 0, 1), options.epochs or 4, 64, nudge)
    if options.epochs is None or options.epochs < LONG:
        return Plan((32, 64, 128), (0, 0, 1), options.epochs or 8, 64, nudge)
    augment = Chain(Warp(shift=2 / 28, flip=True, fill=0), Erase(chance=0.25, size=0.45))
    return Plan(
        (32, 64, 128),
        (1, 1, 1),
        options.epochs,
        128,
        augment,
        margin=2,
        learning_rate=0.1,
        finish=Warp(flip=True),
    )


def train_fashion(options: Options) -> Classifier:
    """Learn from all 60,000 training pictures. The test pictures are not looked at."""
    train, plan = fashion_mnist()[0], plan_fashion(options)
    network = untrained(plan, train, options)
    options.say(f"Training {network.parameter_count:,} weights on {len(train):,} pictures.")
    learn(network, plan, train, options)
    return Classifier(network, CLASS_NAMES, Photo(28, grey=True))
