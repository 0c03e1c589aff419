"""Checkers for chapter 5."""

import numpy as np

from cnnlib.basics.activations import sigmoid, sigmoid_slope, tanh, tanh_slope
from cnnlib.exercises.checking import Exercise
from cnnlib.exercises.rules import no_nudging


def two_uses(weight: float, x: float, target: float, slope_at: str = "output") -> list[float]:
    """Return the gradient from the weight's use in the first layer, and in the second."""
    h = tanh(weight * x)
    slope = {"output": tanh_slope(h), "total": tanh_slope(weight * x), "nowhere": 1}[slope_at]
    output_gradient = 2 * (weight * h - target)
    return [output_gradient * weight * slope * x, output_gradient * h]


def three_numbers(rng: np.random.Generator) -> tuple[float, ...]:
    return tuple(rng.uniform(-1.5, 1.5, 3).round(2).tolist())


EXERCISES = {
    "swish_slope": Exercise(
        solution=lambda z: sigmoid(z) + z * sigmoid_slope(sigmoid(z)),
        make_inputs=lambda rng: (round(rng.uniform(-3, 3), 2),),
        rules=(no_nudging,),
        mistakes={
            "you have only the direct path. The total also acts through the sigmoid.": sigmoid,
            "you have only the path through the sigmoid. The total is also a factor itself.": (
                lambda z: z * sigmoid_slope(sigmoid(z))
            ),
            "sigmoid_slope takes the sigmoid's output, and you have given it the total.": (
                lambda z: sigmoid(z) + z * sigmoid_slope(z)
            ),
            "the path through the sigmoid has a second link: the sigmoid is multiplied by z.": (
                lambda z: sigmoid(z) + sigmoid_slope(sigmoid(z))
            ),
        },
    ),
    "twice_used_gradient": Exercise(
        solution=lambda *numbers: sum(two_uses(*numbers)),
        make_inputs=three_numbers,
        rules=(no_nudging,),
        mistakes={
            "you have only the weight's use inside tanh. Did you overwrite where you should add?": (
                lambda *numbers: two_uses(*numbers)[0]
            ),
            "you have only the weight's use in y = wh. It also changes h, and paths add.": (
                lambda *numbers: two_uses(*numbers)[1]
            ),
            "tanh_slope takes tanh's output, and you have given it the total.": (
                lambda w, x, t: sum(two_uses(w, x, t, slope_at="total"))
            ),
            "the path through h has skipped a link: multiply by the slope of tanh.": (
                lambda w, x, t: sum(two_uses(w, x, t, slope_at="nowhere"))
            ),
            "you have half the gradient. The gradient of y is twice the error.": (
                lambda *numbers: sum(two_uses(*numbers)) / 2
            ),
        },
    ),
}
