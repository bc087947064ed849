"""The default: the process core with physiological priors, fitted to whole seasons at the measured dates.

What climate does not explain goes to effects of the cultivar, the group and the cultivation. In season, a
cultivation's own effects are estimated from its measurements so far.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from greenup.growth import crop_core, organs
from greenup.growth.crop_core import EFFECTS, KNOTS, Layout
from greenup.growth.cultivation import Cultivation
from greenup.growth.models.base import Facts, measured_grid, thinning_weights
from greenup.growth.relative_drivers import batch, raw_drivers, relative
from greenup.learning.fitting import Weights, bucket, minimise, padded, part
from greenup.physics.air import Array
from greenup.sources.variables import Variable

# Each prior is a mean and a standard deviation.
PRIORS = {
    "thermal": (0.6, 0.25),  # power of degree days in the pace of development
    "photoperiod": (0.0, 0.04),  # per hour of day length
    "light": (1.2, 0.7),  # logit of the power of light in growth
    "co2": (-0.2, 0.4),  # log of the power of a C3 leaf's response
    "temperature": (0.0, 0.02),  # per C
    "curvature": (-6.2, 0.5),
    "dryness": (-0.1, 0.2),  # per kPa
    "seedling": (-3.0, 1.0),  # log of extinction x leaf area index at planting
    "expansion": (2.2, 0.5),
    "expansion_light": (0.0, 1.0),
    "abortion": (1.0, 0.7),
}
EFFECT_SPREADS = (0.12, 0.3, 0.06, 0.08)
SIZE_SPREAD = 0.1
NOISE = 0.06
K = dict(
    nv=0,
    np=1,
    pullin=1,
    anchor=0,
    w=0.6,
    maturity=0.1,
    seedling=0.3,
    pace=0.04,
    vig=0.07,
    size=0.07,
    vig_t=0.12,
    size_t=0.12,
    quad=1.0,
    noise=0.06,
    gain=1.0,
    loss=1.0,
    warmth=0.015,
    wilting=0.15,
    crowding=0.1,
    fed=1.0,
    cultivar=0.7,
    updates=300,
    rate=0.08,
    floor=0.1,
    persist=0.5,
    inflate=1.5,
    carry=0.6,
)


def _fed_prior(variable: Variable) -> float:
    """Logit of how far a variable follows assimilation, and not development."""
    return {"dw": 2.0, "fw": 1.4}.get(variable.quantity, 0.8 if variable.is_leaf_area else -1.0)


def _priors(cultivations: list[Cultivation], facts: Facts) -> dict[str, tuple[Any, float]]:
    count, harvests = len(facts.tops), [v.name for v in facts.variables if v.cumulative]
    picked = [days[values > 0][0] for c in cultivations for days, values in map(c.series, harvests) if values.any()]
    first_pick = max(np.median(picked) if picked else facts.horizon_days / 2, 10) / facts.horizon_days
    return PRIORS | {
        "ripening": (np.log(0.6 * first_pick), 0.3),
        "flowering": (np.log(0.4 * first_pick), 0.4),
        "extra": (np.zeros(len(facts.extra_drivers)), 0.03),
        "fed": (np.array([_fed_prior(v) for v in facts.variables]), K["fed"]),
        "crowding": (np.zeros(count), K["crowding"]),
        "warmth": (np.zeros(count), K["warmth"]),
        "wilting": (np.zeros(count), K["wilting"]),
        "start": (np.full(count, -4.5), 2.0),
        "gain": (np.zeros((KNOTS, count)), 6.0),
        "loss": (np.full((KNOTS, count), -2.5), 4.0),
    }


def layout(facts: Facts) -> tuple[Layout, bool]:
    """The variables' roles, and whether the crop is picked as it grows."""
    variables, fruiting = facts.variables, any(v.cumulative for v in facts.variables)
    flags = [
        (
            v.per_area,
            v.cumulative,
            fruiting and v.organ == "fruit",
            v.organ in ("plant", "stem", "leaf", "petiole", "canopy")
            and v.quantity in ("height", "length", "nodes", "count"),
            v.organ in ("leaf", "petiole") and v.is_weight or v.is_leaf_area,
            not v.cumulative,
        )
        for v in variables
    ]
    return Layout(*np.array(flags, np.float32).T, np.float32(facts.horizon_days)), fruiting


def _spreads(count: int) -> np.ndarray:
    return np.array(
        [
            K["maturity"],
            K["seedling"],
            K["pace"],
            0.08,
            K["vig"],
            *[K["size"]] * count,
            *[K["vig_t"], *[K["size_t"]] * count] * crop_core.SPELLS,
        ],
        np.float32,
    )


def _parameters(weights: Weights, priors: dict[str, tuple[Array, Array]]) -> Weights:
    """The optimiser moves each parameter in units of its prior spread, or of 1.5 at most."""
    return {name: mean + weights[name] * jnp.minimum(spread, 1.5) for name, (mean, spread) in priors.items()}


def _misfit(values: Array, measured: Array, weight: Array, K) -> Array:
    """Errors on a square-root scale, so that their spread grows with the crop."""
    return (jnp.sqrt(values + K["floor"]) - jnp.sqrt(measured + K["floor"])) * 2 * jnp.sqrt(weight) / K["noise"]


def _loss(weights: Weights, data: Any, key: Array, fruiting: bool) -> Array:
    p, priors = _parameters(weights, data["priors"]), data["priors"]
    K = data["K"]
    own = (
        0.6 * weights["own"]
        + 0.8 * weights["group"][data["group"]]
        + K["cultivar"] * data["cultivar"] @ weights["cultivar"]
    )
    values = crop_core.grow(p, own * data["spreads"] + data["known"], data["drivers"], data["layout"], fruiting)
    fit = (
        5 * jnp.log1p(_misfit(values, data["measured"], data["weight"], data["K"]) ** 2 / 4).sum()
    )  # Student's t: slips happen
    prior = sum(jnp.sum(((p[name] - mean) / spread) ** 2) for name, (mean, spread) in priors.items())
    prior += sum(jnp.sum(weights[name] ** 2) for name in ("own", "group", "cultivar"))
    for name in ("gain", "loss"):
        prior += jnp.sum(jnp.diff(p[name] - priors[name][0], axis=0) ** 2) / K[name] ** 2
    return (fit + prior) / data["weight"].sum()


def _observations(cultivations: list[Cultivation], facts: Facts, days: int, count: int) -> dict[str, np.ndarray]:
    grids = [measured_grid(c, facts) / facts.scales for c in cultivations]
    parts = {"measured": map(np.nan_to_num, grids), "weight": map(thinning_weights, grids)}
    return {name: padded(np.stack([padded(g, days) for g in each], 1), days, count) for name, each in parts.items()}


def _cultivar_effects(weights: Weights, facts: Facts, cultivar: str) -> np.ndarray:
    known = cultivar in facts.cultivars and facts.cultivars.index(cultivar) < len(weights["cultivars"])
    return weights["cultivars"][facts.cultivars.index(cultivar)] if known else 0 * _spreads(len(facts.tops))


def fit(cultivations: list[Cultivation], facts: Facts, seed: int, start: Weights | None) -> Weights:
    priors, size = _priors(cultivations, facts), bucket(len(cultivations), 8, 16, 32, 64, 96)
    if start:  # the earlier model is the prior, with less room
        priors = {name: (start[f"core/{name}"], min(spread, 0.6) / 2) for name, (_, spread) in priors.items()}
    drivers = batch([relative(raw_drivers(c, facts), facts) for c in cultivations], size, facts.horizon_days)
    roles, fruiting = layout(facts)
    groups = sorted({c.planting.group for c in cultivations})
    cultivar = np.array([[c.planting.cultivar == name for name in facts.cultivars] for c in cultivations], float)
    if not start and len(facts.cultivars) == 1:  # an only cultivar is the crop itself
        cultivar *= 0
    spreads, cultivars = _spreads(len(facts.tops)), bucket(len(facts.cultivars), 8)
    earlier = padded(start["cultivars"] if start else np.zeros((0, len(spreads))), cultivars)
    data = _observations(cultivations, facts, len(drivers["density"]), size) | {
        "priors": jax.tree.map(np.float32, priors),
        "drivers": drivers,
        "layout": roles,
        "K": {k: np.float32(v) for k, v in K.items()},
        "spreads": spreads,
        "group": padded(np.array([groups.index(c.planting.group) for c in cultivations]), size).astype(int),
        "cultivar": padded(cultivar, size, cultivars),
        "known": padded(cultivar, size, cultivars) @ earlier,
    }
    weights = {name: np.zeros(np.shape(mean)) for name, (mean, _) in priors.items()}
    weights |= {
        name: np.zeros((count, len(spreads)))
        for name, count in (("own", size), ("group", size), ("cultivar", cultivars))
    }
    weights = minimise(_loss, weights, data, updates=K["updates"], rate=K["rate"], options=fruiting)
    core = {f"core/{name}": np.asarray(values) for name, values in _parameters(weights, data["priors"]).items()}
    own = (
        0.6 * weights["own"]
        + 0.8 * weights["group"][data["group"]]
        + K["cultivar"] * data["cultivar"] @ weights["cultivar"]
    )[: len(cultivations)]
    fitted = (
        np.asarray(_grow(part(core, "core"), padded(own * spreads, size) + data["known"], drivers, roles, fruiting))[
            : facts.horizon_days + 1, : len(cultivations)
        ]
        * facts.scales
    )
    from greenup.growth.models import mean
    import sys

    sys.path.append("/tmp/w")
    import mean2

    has = (data["weight"].sum(0) > 0)[: len(cultivations)]
    anchor = [
        (fitted * has).sum(1) / has.sum(0),
        mean.fit(cultivations, facts, 0, None)["curves"][:-1],
        mean2.fit(cultivations, facts, 0, None)["curves"],
    ][int(K["anchor"])]
    ff = np.asarray(_grow(part(core, "core"), padded(own * spreads, size) + data["known"], drivers, roles, fruiting))
    core["noise"] = np.sqrt(
        np.sum(np.asarray(_misfit(ff, data["measured"], data["weight"], K)) ** 2, (0, 1))
        / data["weight"].sum((0, 1)).clip(1)
    )
    return core | {
        "anchor": anchor,
        "maturity": np.sqrt(np.mean(own[:, 0] ** 2))[None] * spreads[0],
        "cultivars": (earlier + K["cultivar"] * weights["cultivar"] * spreads)[: len(facts.cultivars)],
    }


@partial(jax.jit, static_argnames="fruiting")
def _own_effects(p: Weights, known: Array, data: Any, fruiting: bool) -> Array:
    """The most probable effects given a cultivation's measurements, by Gauss-Newton."""
    spreads = data["K"]["inflate"] * data["spreads"]

    def misfit(own: Array) -> tuple[Array, Array]:
        values = crop_core.grow(p, (known + own * spreads)[None], data["drivers"], data["layout"], fruiting)
        errors = _misfit(values * data["pull"], data["measured"], data["weight"], data["K"]).ravel()
        return errors, errors

    def improve(_: Array, own: Array) -> Array:
        slopes, errors = jax.jacfwd(misfit, has_aux=True)(own)
        trusted = slopes.T * 1.25 / (1 + errors**2 / 4)
        return own - 0.7 * jnp.linalg.solve(trusted @ slopes + jnp.eye(len(own)), trusted @ errors + own)

    return known + jax.lax.fori_loop(0, 8, improve, jnp.zeros(len(spreads))) * spreads


_grow = jax.jit(crop_core.grow, static_argnames="fruiting")


def effects_of(weights: Weights, facts: Facts, cultivation: Cultivation, pull) -> np.ndarray:
    effects = _cultivar_effects(weights, facts, cultivation.planting.cultivar)
    if not len(cultivation.measured):
        return effects
    drivers, (roles, fruiting) = (
        batch([relative(raw_drivers(cultivation, facts), facts)], 1, facts.horizon_days),
        layout(facts),
    )
    data = _observations([cultivation], facts, len(drivers["density"]), 1) | {
        "drivers": drivers,
        "layout": roles,
        "K": {k: np.float32(v) for k, v in K.items()},
        "spreads": _spreads(len(facts.tops)),
    }
    if K["nv"]:
        data["weight"] = data["weight"] / (K["nv"] * weights["noise"].clip(0.2) ** K["np"]) ** 2
    data["pull"] = padded(pull, len(drivers["density"]))
    return np.asarray(_own_effects(part(weights, "core"), effects, data, fruiting))


def grown(weights: Weights, facts: Facts, effects: np.ndarray, raw: dict[str, np.ndarray]) -> np.ndarray:
    """Day x crop x variable in the variables' units, from drivers that are day x crop."""
    days, count = raw["density_per_m2"].shape
    drivers = batch([relative(raw, facts)], bucket(count, 1, 16, 128, 1024), facts.horizon_days)
    values = _grow(part(weights, "core"), np.tile(effects, (drivers["density"].shape[1], 1)), drivers, *layout(facts))
    return np.asarray(values)[:days, :count] * facts.scales.astype(np.float32)


def corrected(values: np.ndarray, own: np.ndarray, cultivation: Cultivation, facts: Facts) -> np.ndarray:
    """Bring day x crop x variable to what the cultivation's own run still misses at its measurements."""
    every, values = np.arange(len(values)), values.copy()
    for k, variable in enumerate(facts.variables):
        days, measured = cultivation.series(variable.name)
        days, measured = days[days < len(own)], measured[days < len(own)]
        if not len(days):
            continue
        if variable.cumulative:  # what was picked is known
            last = min(days[-1], len(values) - 1)
            shift = np.interp(every, [-1, *days], [0, *(measured - own[days, k])])
            values[..., k] += shift[:, None]
            values[: last + 1, :, k] = np.minimum(values[: last + 1, :, k], values[last, :, k])
        else:
            floor = 0.03 * facts.scales[k]
            miss = np.log((measured + floor) / (own[days, k] + floor)).clip(-0.7, 0.7)
            fading = np.exp(-(every - days[-1]).clip(0) / (K["persist"] * facts.horizon_days))
            values[..., k] *= np.exp(K["carry"] * np.interp(every, days, miss) * fading)[:, None]
    return values


def simulate(weights: Weights, facts: Facts, cultivation: Cultivation) -> np.ndarray:
    raw = raw_drivers(cultivation, facts)

    def mixed(e, sd):
        return np.mean(
            [grown(weights, facts, e + np.eye(len(e), dtype="f")[0] * z * sd, raw) for z in (-1.22, 0, 1.22)], 0
        )

    sd = K["quad"] * weights["maturity"][0]
    plain = mixed(_cultivar_effects(weights, facts, cultivation.planting.cultivar), sd)
    upto = np.arange(len(plain)).clip(0, facts.horizon_days)
    floor = 0.01 * facts.scales
    pull = K["w"] + (1 - K["w"]) * ((weights["anchor"][upto][:, None].clip(0) + floor) / (plain[upto] + floor))
    values = plain * pull
    if not K["pullin"]:
        pull = pull * 0 + 1
    if (cultivation.measured.day > 0).any():
        values = mixed(effects_of(weights, facts, cultivation, pull), sd * 0.6) * pull
    return organs.consistent(corrected(values, values[:, 0], cultivation, facts), facts, raw["density_per_m2"])[:, 0]


K.update(vig=0.12, size=0.1, vig_t=0.2, size_t=0.2, inflate=0.8, noise=0.08, floor=0.02, carry=0.3, w=0.65)
PRIORS.update(dryness=(-0.3, 0.15), curvature=(-5.2, 0.5), co2=(-0.4, 0.4))
