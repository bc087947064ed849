"""Gradient-boosted trees on the same imagery features as `hybrid`, and on the weather and water stress so far."""

import numpy as np

from greenup.field import features
from greenup.field.canopy import standard_stress
from greenup.field.futures import known_weather
from greenup.field.models.base import STAGES, Facts, Prediction, lessons, stage_of
from greenup.field.sample import Sample
from greenup.learning import trees
from greenup.learning.fitting import Weights

_TREES = 200


def _rows(sample: Sample, facts: Facts) -> np.ndarray:
    def stress() -> np.ndarray:
        return standard_stress(sample, features.stand_of(sample), known_weather(sample)[:, None])[0]

    parts = [features.imagery_features(sample), features.context(sample, list(facts.crops))]
    if facts.inputs != "imagery":
        parts += [features.weather_features(sample), sample.remember("stress so far", stress)]
    return features.joined(*parts)


def fit(samples: list[Sample], facts: Facts, seed: int, start: Weights | None) -> Weights:
    weights = {}
    for stage in STAGES:
        views = [view for _, view in lessons(samples, facts, stage)]
        rows = np.concatenate([_rows(view, facts) for view in views])
        weights[stage] = trees.fit(rows, np.concatenate([facts.relative_yield(view) for view in views]), _TREES, seed)
    return weights


def predict(weights: Weights, facts: Facts, sample: Sample, detail: bool) -> Prediction:
    return Prediction(trees.predict(weights[stage_of(sample)], _rows(sample, facts)))
