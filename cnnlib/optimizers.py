"""Optimisers: each holds the settings and the memory of one update rule."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from cnnlib import update_rules
from cnnlib.arrays import Array, in_range
from cnnlib.engines import Engine
from cnnlib.layers.base import Parameter

type LearningRate = float | Callable[[int], float]
"""A number, or a schedule: a function of how many steps have been taken."""


class Optimizer(ABC):
    """What all optimisers share: a learning rate, penalties, and memory for each parameter.

    The L2 and L1 penalties add l2_decay × weight + l1_decay × sign(weight) to each weight's
    gradient, times its layer's `decay_multiplier`. Biases and BatchNorm's parameters have none.
    `l2_decay` is the `weight_decay` of PyTorch's SGD and Adam, but it shrinks every weight by the
    same share only under plain SGD. For weight decay with Adam, use `AdamW`.

    To write your own, set `rule` to a function like those in `cnnlib.update_rules`, `memories` to
    the number of arrays that it remembers, and define `settings`.
    """

    rule: Callable[..., object]
    memories: int

    def __init__(
        self, learning_rate: LearningRate, l1_decay: float = 0.0, l2_decay: float = 0.0
    ) -> None:
        self.learning_rate = learning_rate
        self.l1_decay = in_range("l1_decay", l1_decay)
        self.l2_decay = in_range("l2_decay", l2_decay)
        self.steps = 0
        self.memory: dict[str, list[Array]] = {}
        self._parameters: Mapping[str, Parameter] | None = None
        self.rate_at(0)

    @abstractmethod
    def settings(self) -> tuple[float, ...]:
        """Return the rule's arguments after the learning rate. `steps` already counts this one."""

    def rate_at(self, step: int) -> float:
        """Return the learning rate for a step, counted from 0."""
        rate = self.learning_rate
        return in_range("learning_rate", rate(step) if callable(rate) else rate)

    def attach(self, parameters: Mapping[str, Parameter], engine: Engine) -> None:
        """Take charge of one network's parameters."""
        if self._parameters is None:
            self._parameters, self._engine = parameters, engine
            self.memory = {
                name: [np.zeros_like(parameter.value) for _ in range(self.memories)]
                for name, parameter in parameters.items()
            }
        elif self._parameters is not parameters:
            raise ValueError(
                "This optimiser remembers the gradients of another network. "
                f"Make a new {type(self).__name__}(...) for each network."
            )

    def step(self) -> None:
        """Move every parameter, by the gradients of the last backward pass."""
        if self._parameters is None:
            raise RuntimeError("This optimiser has no network yet. Give both to a Trainer.")
        settings = self._engine.step_settings(self._advance)
        for name, parameter in self._parameters.items():
            self._update(parameter, self.memory[name], settings)

    def forget(self) -> None:
        """Clear the memory of past gradients."""
        for memory in self.memory.values():
            for array in memory:
                array[...] = 0

    def _advance(self) -> tuple[float, ...]:
        rate = self.rate_at(self.steps)
        self.steps += 1
        return rate, *self.settings()

    def _update(self, parameter: Parameter, memory: list[Array], settings: Sequence[float]) -> None:
        gradient = self._with_penalties(parameter)
        self._engine.update(self.rule, parameter.value, gradient, memory, settings)

    def _with_penalties(self, parameter: Parameter) -> Array:
        gradient = parameter.gradient
        if l2 := self.l2_decay * parameter.decay_multiplier:
            gradient = gradient + l2 * parameter.value
        if l1 := self.l1_decay * parameter.decay_multiplier:
            gradient = gradient + l1 * np.sign(parameter.value)
        return gradient


class SGD(Optimizer):
    """Stochastic gradient descent: plain, with momentum, or with Nesterov's momentum."""

    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 0.01,
        momentum: float = 0.0,
        nesterov: bool = False,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, l1_decay, l2_decay)
        self.momentum = in_range("momentum", momentum, below=1)
        if nesterov and not momentum:
            raise ValueError("Nesterov's method needs momentum. Add momentum=0.9.")
        self.rule, self.memories = update_rules.descent_rule, 0
        if momentum:
            self.rule = update_rules.nesterov_rule if nesterov else update_rules.momentum_rule
            self.memories = 1

    def settings(self) -> tuple[float, ...]:
        return (self.momentum,) if self.memories else ()


class AdaGrad(Optimizer):
    """Steps that shrink for each number as its squared gradients add up."""

    rule = staticmethod(update_rules.adagrad_rule)
    memories = 1
    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 0.01,
        epsilon: float = 1e-10,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, l1_decay, l2_decay)
        self.epsilon = in_range("epsilon", epsilon, least=1e-30)

    def settings(self) -> tuple[float, ...]:
        return (self.epsilon,)


class RMSProp(Optimizer):
    """AdaGrad that forgets: each step keeps `beta` (PyTorch's `alpha`) of the average square."""

    rule = staticmethod(update_rules.rmsprop_rule)
    memories = 1
    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 0.01,
        beta: float = 0.99,
        epsilon: float = 1e-8,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, l1_decay, l2_decay)
        self.beta = in_range("beta", beta, below=1)
        self.epsilon = in_range("epsilon", epsilon, least=1e-30)

    def settings(self) -> tuple[float, ...]:
        return self.beta, self.epsilon


class Adadelta(Optimizer):
    """RMSProp that takes its step size from its own recent steps. `beta` is PyTorch's `rho`."""

    rule = staticmethod(update_rules.adadelta_rule)
    memories = 2
    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 1.0,
        beta: float = 0.9,
        epsilon: float = 1e-6,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, l1_decay, l2_decay)
        self.beta = in_range("beta", beta, below=1)
        self.epsilon = in_range("epsilon", epsilon, least=1e-30)

    def settings(self) -> tuple[float, ...]:
        return self.beta, self.epsilon


class Adam(Optimizer):
    """Momentum and RMSProp together. Its first step is about the learning rate in size."""

    rule = staticmethod(update_rules.adam_rule)
    memories = 2
    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        *,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, l1_decay, l2_decay)
        self.beta1 = in_range("beta1", beta1, below=1)
        self.beta2 = in_range("beta2", beta2, below=1)
        self.epsilon = in_range("epsilon", epsilon, least=1e-30)

    def settings(self) -> tuple[float, ...]:
        corrections = 1 - self.beta1**self.steps, 1 - self.beta2**self.steps
        return self.beta1, self.beta2, self.epsilon, *corrections


class AdamW(Adam):
    """Adam with decoupled weight decay, which never passes through the running averages.

    Before each step, a weight loses the share learning_rate × weight_decay of itself, times its
    layer's `decay_multiplier`. Biases and BatchNorm's parameters do not decay, as they would in
    PyTorch unless given a group of their own.
    """

    replayable = True

    def __init__(
        self,
        learning_rate: LearningRate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        *,
        weight_decay: float = 0.01,
        l1_decay: float = 0.0,
        l2_decay: float = 0.0,
    ) -> None:
        super().__init__(learning_rate, beta1, beta2, epsilon, l1_decay=l1_decay, l2_decay=l2_decay)
        self.weight_decay = in_range("weight_decay", weight_decay)

    def _update(self, parameter: Parameter, memory: list[Array], settings: Sequence[float]) -> None:
        value, gradient = parameter.value, self._with_penalties(parameter)
        if decay := self.weight_decay * parameter.decay_multiplier:
            # A step of plain descent, since on a GPU only the engine knows this step's rate.
            lost = self._engine.scaled(value, decay)
            self._engine.update(update_rules.descent_rule, value, lost, [], settings[:1])
        self._engine.update(self.rule, value, gradient, memory, settings)
