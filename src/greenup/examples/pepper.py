"""A simulated sweet pepper greenhouse, with the outputs of the DeepCrop paper's Table 2.

Its crop is a source and sink model of single fruits, which shares no code with the models.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from greenup.physics import air

LATITUDE, DENSITY_PER_M2 = 37.3, 3.0
_RIPE_DEGREE_DAYS, _FRUIT_DW_G = 620, 15.0
_DRY_SHARE = {"leaf": 0.15, "petiole": 0.09, "stem": 0.16, "harvest": 0.08}


def _climate(planting: pd.Timestamp, days: int, rng: np.random.Generator) -> pd.DataFrame:
    times = pd.date_range(planting, periods=24 * days, freq="h", name="time")
    day_of_year, hour = times.day_of_year.to_numpy(), times.hour.to_numpy() + 0.5
    sun = np.cos(((hour - 12) / air.day_length_h(LATITUDE, day_of_year)).clip(-0.5, 0.5) * np.pi)
    clearness = rng.uniform(0.4, 1, days).repeat(24) * rng.uniform(0.75, 1.1)
    radiation = 12 * air.extraterrestrial_mj_m2(LATITUDE, day_of_year) * sun * clearness
    temperature = rng.uniform(18, 21) + radiation / 45 + rng.normal(0, 0.7, days).repeat(24)
    columns = {"temperature_c": temperature, "rh_pct": 82 - radiation / 18, "radiation_w_m2": radiation}
    return pd.DataFrame(columns | {"co2_ppm": rng.uniform(420, 750) - radiation / 10}, times).round(1)


def _crop(climate: pd.DataFrame, vigour: float) -> Iterator[dict[str, float]]:
    """One plant at the start of each day."""
    dry_g = {"leaf": 2.0, "petiole": 0.3, "stem": 1.0, "harvest": 0.0}
    nodes, picked, ages, fruit_g, counts = 5.0, 0.0, np.zeros(0), np.zeros(0), np.zeros(0)
    for today in climate.resample("D").mean().itertuples():
        area_m2 = 0.024 * dry_g["leaf"]
        yield (
            {f"{organ}_dw_g": weight for organ, weight in dry_g.items()}
            | {f"{organ}_fw_g": weight / _DRY_SHARE[organ] for organ, weight in dry_g.items()}
            | {"plant_height_m": 0.055 * nodes, "plant_nodes_n": nodes, "leaf_area_m2": area_m2}
            | {"stem_length_cm": 11 * nodes, "stem_diameter_mm": 19 * nodes, "stem_count_n": 2 * nodes}
            | {"leaf_count_n": 3.5 * nodes, "petiole_count_n": 3.5 * nodes, "harvest_count_n": picked}
            | {"harvest_height_cm": 8.5 * picked, "harvest_width_cm": 7.8 * picked}
        )
        warmth, taken = max(today.temperature_c - 10, 0), 1 - np.exp(-0.7 * area_m2 * DENSITY_PER_M2)
        light_mj = today.radiation_w_m2 * 0.0864 * taken / DENSITY_PER_M2
        supply_g = vigour * 2.6 * light_mj * today.co2_ppm / (today.co2_ppm + 300)
        wanted_g = counts * _FRUIT_DW_G * 2 * np.sin(np.pi * ages / _RIPE_DEGREE_DAYS) ** 2 * warmth / _RIPE_DEGREE_DAYS
        fed = supply_g / (wanted_g.sum() + 0.12 * warmth + 0.01)
        for organ, share in (("leaf", 0.42), ("petiole", 0.07), ("stem", 0.51)):
            dry_g[organ] += share * min(supply_g - min(fed, 1.1) * wanted_g.sum(), 0.15 * warmth)
        setting = (nodes > 11) * 0.04 * warmth / (1 + np.exp(-12 * (fed - 0.95)))
        ages, counts = np.append(ages + warmth, 0), np.append(counts, setting)
        fruit_g, ripe = np.append(fruit_g + min(fed, 1.1) * wanted_g, 0), ages >= _RIPE_DEGREE_DAYS
        dry_g["harvest"], picked = dry_g["harvest"] + fruit_g[ripe].sum(), picked + counts[ripe].sum()
        ages, counts, fruit_g, nodes = ages[~ripe], counts[~ripe], fruit_g[~ripe], nodes + 0.016 * warmth


def write_greenhouse(
    folder: Path, cultivations: int = 5, days: int = 150, open_after_days: int | None = None, seed: int = 0
) -> Path:
    """With `open_after_days`, the last cultivation's files stop that long after its planting."""
    rng, plantings, measurements = np.random.default_rng(seed), [], []
    (folder / "climate").mkdir(parents=True)
    for k in range(cultivations):
        name = f"Pepper {k + 1}"
        planting = pd.Timestamp(2020 + k % 5, 2, 10) + pd.Timedelta(days=int(rng.integers(0, 30)))
        known_days = open_after_days if open_after_days and k == cultivations - 1 else days
        climate = _climate(planting, known_days + 1, rng)
        climate.to_csv(folder / "climate" / f"{name}.csv")
        plantings.append({"cultivation": name, "planting": planting, "end": planting + pd.Timedelta(days=days)})
        for day, plant in enumerate(_crop(climate, rng.normal(1, 0.06))):
            for variable, value in plant.items():
                picking = variable.startswith("harvest")
                if day % (7 if picking else 21) == 0:
                    values = [value] if picking else value * rng.normal(1, 0.07, 4)
                    measurements += [(name, planting + pd.Timedelta(days=day), variable, round(v, 3)) for v in values]
    table = pd.DataFrame(plantings).assign(crop="sweet_pepper", density_per_m2=DENSITY_PER_M2, latitude=LATITUDE)
    table.to_csv(folder / "cultivations.csv", index=False)
    table = pd.DataFrame(measurements, columns=["cultivation", "date", "variable", "value"])
    table.to_csv(folder / "measurements.csv", index=False)
    (folder / "greenup.toml").write_text("simulated = true\n")
    return folder
