"""The default: the process core with physiological priors, fitted to whole seasons at the measured dates.

What climate does not explain goes to effects of the cultivar, the group and the cultivation. Each variable is then
shrunk toward its mean curve. In season, a cultivation's own effects are estimated from its measurements so far.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from greenup.growth import crop_core, organs
from greenup.growth.cultivation import Cultivation
from greenup.growth.models.base import Facts, measured_grid, thinning_weights
from greenup.growth.priors import effect_spreads, layout, priors_of
from greenup.growth.relative_drivers import batch, raw_drivers, relative
from greenup.learning.fitting import Weights, bucket, minimise, padded, part
from greenup.physics.air import Array

_NOISE, _FLOOR = 0.08, 0.02  # of a measurement, as shares of its variable's largest
_CULTIVAR = 0.7  # spread of cultivars, against that of cultivations
_TRUST, _TRUST_SPREAD, _LEAST_TRUST = 0.65, 0.3, 0.25  # in the core, against the mean curve
_OWN, _CARRIED = 0.6, 0.5  # in season: room for a crop's own effects, and the share of a last miss that is kept
_grow = jax.jit(crop_core.grow, static_argnames="fruiting")


def _parameters(weights: Weights, priors: dict[str, tuple[Array, Array]]) -> Weights:
    """The optimiser moves each parameter in units of its prior spread, or of 1.5 at most."""
    return {name: mean + weights[name] * jnp.minimum(spread, 1.5) for name, (mean, spread) in priors.items()}


def _effects(weights: Weights, data: Any) -> Array:
    own = (
        0.6 * weights["own"]
        + 0.8 * weights["group"][data["group"]]
        + _CULTIVAR * data["cultivar"] @ weights["cultivar"]
    )
    return own * data["spreads"] + data["known"]


def _misfit(values: Array, data: Any) -> Array:
    """Errors on a square-root scale, so that their spread grows with the crop."""
    return (jnp.sqrt(values + _FLOOR) - jnp.sqrt(data["measured"] + _FLOOR)) * 2 * jnp.sqrt(data["weight"]) / _NOISE


def _loss(weights: Weights, data: Any, key: Array, fruiting: bool) -> Array:
    p, priors = _parameters(weights, data["priors"]), data["priors"]
    values = crop_core.grow(p, _effects(weights, data), data["drivers"], data["layout"], fruiting)
    fit = 5 * jnp.log1p(_misfit(values, data) ** 2 / 4).sum()  # Student's t: slips happen
    prior: Array = sum(jnp.sum(((p[name] - mean) / spread) ** 2) for name, (mean, spread) in priors.items())
    prior += sum(jnp.sum(weights[name] ** 2) for name in ("own", "group", "cultivar"))
    prior += sum(jnp.sum(jnp.diff(p[name] - priors[name][0], axis=0) ** 2) for name in ("gain", "loss"))
    return (fit + prior) / data["weight"].sum()


def _data(cultivations: list[Cultivation], facts: Facts, size: int) -> dict[str, Any]:
    drivers = batch([relative(raw_drivers(c, facts), facts) for c in cultivations], size, facts.horizon_days)
    days, grids = len(drivers["density"]), [measured_grid(c, facts) / facts.scales for c in cultivations]
    parts = {"measured": map(np.nan_to_num, grids), "weight": map(thinning_weights, grids)}
    data = {name: padded(np.stack([padded(g, days) for g in each], 1), days, size) for name, each in parts.items()}
    return data | {"drivers": drivers, "layout": layout(facts)[0], "spreads": effect_spreads(facts)}


def fit(cultivations: list[Cultivation], facts: Facts, seed: int, start: Weights | None) -> Weights:
    priors, size = priors_of(cultivations, facts), bucket(len(cultivations), 8, 16, 32, 64, 96)
    if start:  # the earlier model is the prior, with less room
        priors = {name: (start[f"core/{name}"], min(spread, 0.6) / 2) for name, (_, spread) in priors.items()}
    data, fruiting = _data(cultivations, facts, size), layout(facts)[1]
    groups, cultivars, width = (
        sorted({c.planting.group for c in cultivations}),
        bucket(len(facts.cultivars), 8),
        len(data["spreads"]),
    )
    cultivar = np.array([[c.planting.cultivar == name for name in facts.cultivars] for c in cultivations], float)
    cultivar = padded(
        cultivar * bool(start or len(facts.cultivars) > 1), size, cultivars
    )  # an only one is the crop itself
    earlier = padded(start["cultivars"] if start else np.zeros((0, width)), cultivars)
    data |= {"priors": jax.tree.map(np.float32, priors), "cultivar": cultivar, "known": cultivar @ earlier}
    data["group"] = padded(np.array([groups.index(c.planting.group) for c in cultivations]), size).astype(int)
    weights = {name: np.zeros(np.shape(mean)) for name, (mean, _) in priors.items()}
    weights |= {
        name: np.zeros((count, width)) for name, count in (("own", size), ("group", size), ("cultivar", cultivars))
    }
    weights = minimise(_loss, weights, data, updates=300, rate=0.08, options=fruiting)
    core = jax.device_get(_parameters(weights, data["priors"]))
    fitted = np.asarray(_grow(core, _effects(weights, data), data["drivers"], data["layout"], fruiting))
    return {f"core/{name}": values for name, values in core.items()} | {
        "cultivars": (earlier + _CULTIVAR * weights["cultivar"] * data["spreads"])[: len(facts.cultivars)],
        "mean": np.average(
            fitted,
            1,
            np.broadcast_to(
                data["weight"].any(0) + 1e-9 * (np.arange(size) < len(cultivations))[:, None], fitted.shape
            ),
        )[: facts.horizon_days + 1].astype(np.float32),
        "trust": start["trust"] if start else np.full(len(facts.tops), _TRUST, np.float32),
    }


def _cultivar_effects(weights: Weights, facts: Facts, cultivation: Cultivation) -> np.ndarray:
    return (
        np.array([name == cultivation.planting.cultivar for name in facts.cultivars], np.float32) @ weights["cultivars"]
    )


def core_values(weights: Weights, facts: Facts, effects: np.ndarray, raw: dict[str, np.ndarray]) -> np.ndarray:
    """Day x crop x variable, as shares of each variable's largest, from drivers that are day x crop."""
    days, count = raw["density_per_m2"].shape
    drivers = batch([relative(raw, facts)], bucket(count, 1, 16, 128, 1024), facts.horizon_days)
    effects = np.tile(effects, (drivers["density"].shape[1], 1))
    return np.asarray(_grow(part(weights, "core"), effects, drivers, *layout(facts)))[:days, :count]


def _core_and_mean(weights: Weights, facts: Facts, cultivation: Cultivation) -> tuple[np.ndarray, np.ndarray]:
    """Day x variable, from climate alone. Past the training's last day, the two keep their ratio."""
    core = core_values(weights, facts, _cultivar_effects(weights, facts, cultivation), raw_drivers(cultivation, facts))[
        :, 0
    ]
    days = np.arange(len(core)).clip(0, len(weights["mean"]) - 1)
    return core, core * (weights["mean"][days] + 0.01) / (core[days] + 0.01)


def tuned(weights: Weights, facts: Facts, held_out: list[tuple[Weights, Cultivation]]) -> Weights:
    """How far to trust the core for each variable, from cultivations that the paired weights were not fitted to."""
    moments: dict[str, list[np.ndarray]] = {}
    for own, cultivation in held_out:
        (core, mean), grid = _core_and_mean(own, facts, cultivation), measured_grid(cultivation, facts) / facts.scales
        claimed, seen, weight = core - mean, np.nan_to_num(grid) - mean, thinning_weights(grid)
        products = np.array([claimed**2, claimed * seen, (seen - weights["trust"] * claimed) ** 2, np.ones(grid.shape)])
        moments.setdefault(cultivation.planting.group, []).append((products * weight).sum(1))
    sums = np.array([np.sum(each, 0) for each in moments.values()])
    # A group's errors go together, so each counts as one observation.
    spread, agreement, noise, groups = (sums / np.maximum(sums[:, 3:], 1e-9)).sum(0)
    doubt = noise / np.maximum(groups, 1) / _TRUST_SPREAD**2 + 1e-9
    trust = (agreement + doubt * weights["trust"]) / (spread + doubt)
    return {"trust": trust.clip(_LEAST_TRUST, 1).astype(np.float32)}


@partial(jax.jit, static_argnames="fruiting")
def _own_effects(p: Weights, known: Array, data: Any, fruiting: bool) -> Array:
    """The most probable effects given a cultivation's measurements, by Gauss-Newton."""
    spreads = _OWN * data["spreads"]

    def misfit(own: Array) -> tuple[Array, Array]:
        values = crop_core.grow(p, (known + own * spreads)[None], data["drivers"], data["layout"], fruiting)
        errors = _misfit(values * data["shrinkage"], data).ravel()
        return errors, errors

    def improve(_: Array, own: Array) -> Array:
        slopes, errors = jax.jacfwd(misfit, has_aux=True)(own)
        trusted = slopes.T * 1.25 / (1 + errors**2 / 4)
        return own - 0.7 * jnp.linalg.solve(trusted @ slopes + jnp.eye(len(own)), trusted @ errors + own)

    return known + jax.lax.fori_loop(0, 8, improve, jnp.zeros(len(spreads))) * spreads


@dataclass(frozen=True)
class Crop:
    """One cultivation as the model knows it. A what-if run keeps this and changes only the drivers."""

    effects: np.ndarray
    factor: np.ndarray  # day x variable, from the core's values to the user's
    shift: np.ndarray

    def values(self, core: np.ndarray, facts: Facts, density_per_m2: np.ndarray) -> np.ndarray:
        return organs.consistent(core * self.factor[:, None] + self.shift[:, None], facts, density_per_m2)


def crop_of(weights: Weights, facts: Facts, cultivation: Cultivation) -> Crop:
    core, mean = _core_and_mean(weights, facts, cultivation)
    effects, shrinkage = (
        _cultivar_effects(weights, facts, cultivation),
        weights["trust"] + (1 - weights["trust"]) * mean / (core + 1e-12),
    )
    if (cultivation.measured.day > 0).any():
        data = _data([cultivation.first(cultivation.measured.day.max() + 1)], facts, 1)
        data["shrinkage"] = padded(shrinkage[: len(data["weight"]), None], len(data["weight"]))
        effects = np.asarray(_own_effects(part(weights, "core"), effects, data, layout(facts)[1]))
        core = core_values(weights, facts, effects, raw_drivers(cultivation, facts))[:, 0]
    factor, shift, every = shrinkage * facts.scales, np.zeros(core.shape), np.arange(len(core))
    for k, variable in enumerate(facts.variables):
        days, measured = cultivation.series(variable.name)
        own, floor = (core * factor)[:, k], 0.03 * facts.scales[k]
        if len(days) and variable.cumulative:  # what was picked is known
            known = np.interp(every, [-1, *days], [0, *np.minimum.accumulate(measured[::-1])[::-1]])
            shift[:, k] = known - own[every.clip(0, days[-1])]
        elif len(days):
            miss = np.interp(every, days, np.log((measured + floor) / (own[days] + floor)).clip(-0.7, 0.7))
            factor[:, k] *= np.exp(_CARRIED * miss * np.exp(-2 * (every - days[-1]).clip(0) / facts.horizon_days))
    return Crop(effects, factor.astype(np.float32), shift.astype(np.float32))


def simulate(weights: Weights, facts: Facts, cultivation: Cultivation) -> np.ndarray:
    crop, raw = crop_of(weights, facts, cultivation), raw_drivers(cultivation, facts)
    return crop.values(core_values(weights, facts, crop.effects, raw), facts, raw["density_per_m2"])[:, 0]
