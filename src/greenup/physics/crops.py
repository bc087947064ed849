"""Crop coefficients (Tables 11, 17, 22 and 24) and the yield response to water."""

from dataclasses import dataclass

import numpy as np

from greenup.physics.air import Array, namespace

BARE_KCB = 0.15
SEEDLING_ROOT_M = 0.2


@dataclass(frozen=True)
class Crop:
    stage_days: tuple[int, int, int, int]  # initial, development, mid-season, late
    kcb: tuple[float, float, float]  # initial, mid-season, end
    height_m: float
    root_depth_m: float
    depletion_fraction: float
    ky: float
    # FAO-33's vegetative, flowering, yield formation and ripening periods. Quoted second-hand: priors, not facts.
    stage_ky: tuple[float, float, float, float] = (0.2, 0.8, 0.6, 0.2)
    winter: bool = False  # the initial stage lasts through dormancy


_WHEAT_KY = (0.2, 0.6, 0.5, 0.1)
# Where FAO lists no Ky (barley, oats, rye, rice, rapeseed) or no stages, those of the nearest crop stand in.
CROPS = {
    "winter_wheat": Crop((160, 75, 75, 25), (0.15, 1.10, 0.15), 1.0, 1.65, 0.55, 1.05, _WHEAT_KY, winter=True),
    "winter_barley": Crop((160, 60, 60, 25), (0.15, 1.10, 0.15), 1.0, 1.4, 0.55, 1.05, _WHEAT_KY, winter=True),
    "winter_rye": Crop((160, 75, 75, 25), (0.15, 1.10, 0.15), 1.2, 1.65, 0.55, 1.05, _WHEAT_KY, winter=True),
    "winter_rapeseed": Crop((170, 55, 70, 35), (0.15, 1.05, 0.25), 0.6, 1.4, 0.60, 0.95, winter=True),
    "spring_wheat": Crop((20, 25, 60, 30), (0.15, 1.10, 0.15), 1.0, 1.4, 0.55, 1.15, _WHEAT_KY),
    "spring_barley": Crop((20, 25, 60, 30), (0.15, 1.10, 0.15), 1.0, 1.4, 0.55, 1.15, _WHEAT_KY),
    "oats": Crop((20, 25, 60, 30), (0.15, 1.10, 0.15), 1.0, 1.4, 0.55, 1.15, _WHEAT_KY),
    "maize": Crop((30, 40, 50, 30), (0.15, 1.15, 0.50), 2.0, 1.7, 0.55, 1.25, (0.4, 1.5, 0.5, 0.2)),
    "sorghum": Crop((20, 35, 40, 30), (0.15, 1.00, 0.35), 1.5, 1.8, 0.55, 0.9, (0.2, 0.55, 0.45, 0.2)),
    "rice": Crop((30, 30, 60, 30), (1.00, 1.15, 0.55), 1.0, 0.75, 0.20, 1.25),
    "soybean": Crop((20, 30, 60, 25), (0.15, 1.10, 0.30), 0.75, 1.2, 0.50, 0.85, (0.2, 0.8, 1.0, 0.2)),
    "dry_bean": Crop((20, 30, 40, 20), (0.15, 1.10, 0.25), 0.4, 0.8, 0.45, 1.15, (0.2, 1.1, 0.75, 0.2)),
    "sunflower": Crop((25, 35, 45, 25), (0.15, 1.05, 0.25), 2.0, 1.4, 0.45, 0.95, (0.25, 1.0, 0.8, 0.2)),
    "spring_rapeseed": Crop((25, 35, 45, 25), (0.15, 1.05, 0.25), 0.6, 1.4, 0.60, 0.95),
    "cotton": Crop((30, 50, 60, 55), (0.15, 1.15, 0.45), 1.35, 1.6, 0.65, 0.85),
    "potato": Crop((30, 35, 50, 30), (0.15, 1.10, 0.65), 0.6, 0.6, 0.35, 1.1, (0.45, 0.8, 0.7, 0.2)),
    "sugar_beet": Crop((50, 40, 50, 40), (0.15, 1.15, 0.50), 0.5, 1.1, 0.55, 1.0),
    "tomato": Crop((30, 40, 45, 30), (0.15, 1.10, 0.70), 0.6, 1.3, 0.40, 1.05, (0.4, 1.1, 0.8, 0.4)),
    "sweet_pepper": Crop((30, 35, 40, 20), (0.15, 1.00, 0.80), 0.7, 0.9, 0.30, 1.1),
}


def stage_ends(crop: Crop, season_days: float) -> np.ndarray:
    """The last day of each stage, with the table's lengths stretched to the real season."""
    return np.cumsum(crop.stage_days) * season_days / sum(crop.stage_days)


def basal_curve(crop: Crop, day: Array, season_days: float) -> Array:
    """Eq. 66, with the day of sowing as day 1. The soil is bare before it."""
    xp = namespace(day)
    initial, mid, end = crop.kcb
    curve = xp.interp(day, xp.asarray(stage_ends(crop, season_days)), xp.asarray([initial, mid, mid, end]))
    return xp.where(day < 1, BARE_KCB, curve)


def development(crop: Crop, day: Array, season_days: float) -> Array:
    """From 0 to 1 over the development stage, in which height and roots reach their full size (Annex 8)."""
    start, full = stage_ends(crop, season_days)[:2]
    return namespace(day).clip((day - start) / (full - start), 0, 1)


def climate_adjustment(wind_2m_m_s: Array, rh_min_pct: Array, height_m: Array) -> Array:
    """What Eq. 62, 70 and 72 add to a coefficient outside a calm, sub-humid climate."""
    xp = namespace(wind_2m_m_s, rh_min_pct, height_m)
    return (0.04 * (xp.clip(wind_2m_m_s, 1, 6) - 2) - 0.004 * (xp.clip(rh_min_pct, 20, 80) - 45)) * (
        height_m / 3
    ) ** 0.3


def yield_loss(ky: Array, eta_mm: Array, etx_mm: Array) -> Array:
    """Eq. 90, which is Eq. 2 of the PI-RNN paper."""
    return ky * (1 - eta_mm / namespace(eta_mm, etx_mm).maximum(etx_mm, 1e-6))
