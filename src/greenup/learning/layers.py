"""Network layers over a flat dict of weights. A first pass with a generator makes the weights that it meets."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from greenup.learning.fitting import Weights
from greenup.physics.air import Array


class Layers:
    """With a `key` the pass is one of training, and dropout is on."""

    def __init__(self, weights: Weights, key: Array | None = None, maker: np.random.Generator | None = None) -> None:
        self.weights, self.key, self._maker = weights, key, maker

    def weight(self, name: str, shape: tuple[int, ...], spread: float, mean: float = 0.0) -> Array:
        if self._maker and name not in self.weights:
            self.weights[name] = self._maker.normal(mean, spread, shape).astype(np.float32)
        return self.weights[name]

    def dense(self, name: str, x: Array, units: int, gain: float = 1.0, stack: int = 0) -> Array:
        """With `stack`, the first axis of x runs over that many layers of the same shape."""
        own = (stack,) * (stack > 0)
        matrix = self.weight(name, (*own, x.shape[-1], units), gain / x.shape[-1] ** 0.5)
        result = x.reshape(*own, -1, x.shape[-1]) @ matrix + self.weight(f"{name}/bias", (*own, 1, units), 0)
        return result.reshape(*x.shape[:-1], units)

    def dropout(self, x: Array, rate: float) -> Array:
        """One mask for all steps of a sequence, which is batch x step x unit."""
        if self.key is None or not rate:
            return x
        self.key, key = jax.random.split(self.key)
        return x * jax.random.bernoulli(key, 1 - rate, (len(x), *(1,) * (x.ndim - 2), x.shape[-1])) / (1 - rate)

    def layer_norm(self, name: str, x: Array, stack: int = 0) -> Array:
        shape = (stack, *(1,) * (x.ndim - 2), x.shape[-1]) if stack else x.shape[-1:]
        scaled = (x - x.mean(-1, keepdims=True)) * jax.lax.rsqrt(x.var(-1, keepdims=True) + 1e-5)
        return scaled * self.weight(name, shape, 0, 1) + self.weight(f"{name}/bias", shape, 0)

    def lstm(self, name: str, x: Array, units: int) -> Array:
        """Batch x step x feature, to the hidden state at each step."""
        recurrent = self.weight(f"{name}/recurrent", (units, 4 * units), 0.5 / units**0.5)

        def step(state: tuple[Array, Array], inputs: Array) -> tuple[tuple[Array, Array], Array]:
            keep, write, show, new = jnp.split(inputs + state[0] @ recurrent, 4, -1)
            cell = jax.nn.sigmoid(keep + 1) * state[1] + jax.nn.sigmoid(write) * jnp.tanh(new)
            hidden = jax.nn.sigmoid(show) * jnp.tanh(cell)
            return (hidden, cell), hidden

        start = jnp.zeros((len(x), units))
        return jax.lax.scan(step, (start, start), self.dense(name, x.swapaxes(0, 1), 4 * units))[1].swapaxes(0, 1)

    def attention(
        self, name: str, x: Array, source: Array, heads: int, causal: bool, stack: int = 0
    ) -> tuple[Array, Array]:
        """Multi-head attention of x over the source, and its weights as ... x head x query x key."""
        width = x.shape[-1]

        def by_head(values: Array) -> Array:
            return values.reshape(*values.shape[:-1], heads, width // heads).swapaxes(-2, -3)

        query = by_head(self.dense(f"{name}/query", x, width, stack=stack))
        key, value = (by_head(self.dense(f"{name}/{part}", source, width, stack=stack)) for part in ("key", "value"))
        scores = query @ key.swapaxes(-1, -2) / (width // heads) ** 0.5
        shares = jax.nn.softmax(scores - 1e9 * np.triu(np.ones(scores.shape[-2:], np.float32), 1) if causal else scores)
        return self.dense(f"{name}/out", (shares @ value).swapaxes(-2, -3).reshape(x.shape), width, stack=stack), shares

    def feed_forward(self, name: str, x: Array, stack: int = 0) -> Array:
        """A Transformer's last sublayer, with its residual and norm."""
        hidden = jax.nn.relu(self.dense(f"{name}/in", x, x.shape[-1], stack=stack))
        return self.layer_norm(f"{name}/norm", x + self.dense(f"{name}/out", hidden, x.shape[-1], stack=stack), stack)

    def convolution(self, name: str, x: Array, units: int, width: int, stack: int = 0) -> Array:
        """Causal, over the last axis but one."""
        steps, before = x.shape[-2], jnp.pad(x, [*[(0, 0)] * (x.ndim - 2), (width - 1, 0), (0, 0)], "edge")
        return self.dense(
            name, jnp.concatenate([before[..., k : k + steps, :] for k in range(width)], -1), units, stack=stack
        )


def positions(place: Array, width: int) -> Array:
    """The sinusoidal encoding of Vaswani et al. (2017)."""
    angles = place[..., None] / 10_000 ** (np.arange(0, width, 2) / width)
    return jnp.concatenate([jnp.sin(angles), jnp.cos(angles)], -1)


def initial_weights(forward: Callable[[Layers], Any], seed: int) -> Weights:
    weights: Weights = {}
    jax.eval_shape(lambda: forward(Layers(weights, maker=np.random.default_rng(seed))))
    return weights
