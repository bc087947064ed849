"""An LSTM over the days before."""

from functools import partial

from greenup.growth.models import direct
from greenup.learning.layers import Layers
from greenup.physics.air import Array


def _encoder(layers: Layers, days: Array) -> Array:
    return layers.lstm("lstm", layers.dropout(days, 0.1), 32)[:, -1]


fit, simulate = partial(direct.fit, _encoder), partial(direct.simulate, _encoder)
