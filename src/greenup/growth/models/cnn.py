"""A one-dimensional convolutional network over the days before."""

from functools import partial

import jax

from greenup.growth.models import direct
from greenup.learning.layers import Layers
from greenup.physics.air import Array


def _encoder(layers: Layers, days: Array) -> Array:
    first = jax.nn.relu(layers.convolution("first", layers.dropout(days, 0.1), 32, 3))
    return jax.nn.relu(layers.convolution("second", first, 32, 3)).mean(1)


fit, simulate = partial(direct.fit, _encoder), partial(direct.simulate, _encoder)
