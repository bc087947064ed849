"""The one fitting loop. Arrays are padded to a few shapes, so that folds and later runs reuse the compiled code."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np
import platformdirs

from greenup.physics.air import Array

Weights = dict[str, Array]
Loss = Callable[[Weights, Any, Array, Any], Array]  # of the weights, the data, a random key and fixed options

if not jax.config.values["jax_compilation_cache_dir"]:
    with suppress(OSError):  # a read-only home only costs compile time
        jax.config.update("jax_compilation_cache_dir", str(platformdirs.user_cache_path("greenup", ensure_exists=True)))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


def bucket(count: int, *sizes: int) -> int:
    """The first of the sizes that holds the count; past them, the next power of two."""
    return next((size for size in sizes if size >= count), 1 << max(count - 1, 0).bit_length())


def padded(values: np.ndarray, *shape: int) -> np.ndarray:
    """Single precision, with zeros after the end of the leading axes."""
    result = np.zeros((*shape, *values.shape[len(shape) :]), np.float32)
    result[tuple(map(slice, values.shape))] = values
    return result


def part(weights: Weights, prefix: str) -> Weights:
    """The weights whose names begin with `prefix/`, without it."""
    return {
        name.removeprefix(f"{prefix}/"): values for name, values in weights.items() if name.startswith(f"{prefix}/")
    }


def scaler(values: np.ndarray, least_spread: float = 1e-3) -> tuple[np.ndarray, np.ndarray]:
    """Mean and spread of each column over the rows where it is known; 0 and 1 for a column that never is."""
    known = np.isfinite(values)
    count = np.maximum(known.sum(0), 1)
    mean = np.where(known, values, 0).sum(0, dtype=float) / count
    spread = np.sqrt((np.where(known, values - mean, 0) ** 2).sum(0) / count)
    return mean.astype(np.float32), np.where(known.any(0), np.maximum(spread, least_spread), 1).astype(np.float32)


@partial(jax.jit, static_argnames=("loss", "options"))
def _descend(
    loss: Loss, options: Hashable, weights: Weights, data: Any, seed: int, updates: int, rate: float
) -> Weights:
    import optax

    optimiser = optax.chain(optax.clip_by_global_norm(10.0), optax.scale_by_adam())
    root = jax.random.key(seed)

    def update(step: Array, state: tuple[Weights, Any]) -> tuple[Weights, Any]:
        weights, moments = state
        gradient = jax.grad(loss)(weights, data, jax.random.fold_in(root, step), options)
        change, moments = optimiser.update(gradient, moments)
        pace = rate * jax.numpy.minimum((step + 1) / 20, 1) * (1 + jax.numpy.cos(np.pi * step / updates)) / 2
        return jax.tree.map(lambda w, c: w - pace * c, weights, change), moments

    return jax.lax.fori_loop(0, updates, update, (weights, optimiser.init(weights)))[0]


def minimise(
    loss: Loss, weights: Weights, data: Any, *, updates: int, rate: float, seed: int = 0, options: Hashable = None
) -> Weights:
    """Adam with a cosine schedule, for a fixed number of updates: nothing held out decides when to stop."""
    start = {name: np.asarray(values, np.float32) for name, values in weights.items()}
    result = jax.device_get(_descend(loss, options, start, data, seed, updates, rate))
    if not all(np.isfinite(values).all() for values in result.values()):
        raise FloatingPointError("Training diverged, so no model was made.")
    return result
