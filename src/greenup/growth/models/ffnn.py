"""A feed-forward network on the days before."""

from functools import partial

import jax

from greenup.growth.models import direct
from greenup.learning.layers import Layers
from greenup.physics.air import Array


def _encoder(layers: Layers, days: Array) -> Array:
    return jax.nn.relu(layers.dense("first", layers.dropout(days, 0.1).reshape(len(days), -1), 64))


fit, simulate = partial(direct.fit, _encoder), partial(direct.simulate, _encoder)
