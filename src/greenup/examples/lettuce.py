"""Lettuce in six greenhouse compartments of the third Autonomous Greenhouse Challenge, 2022."""

import json
from pathlib import Path

import pandas as pd

URL = (
    "https://raw.githubusercontent.com/CEAOD/Data/589e83769e653e69d1551f5aafbf5f1fac16819e/GH_Lettuce/Koidra.AGC2022.1/"
)
CREDIT = "Wageningen University & Research (doi:10.4121/21960932.v1); Koidra Tech Inc.; CEA Open Data (MIT licence)."
_CLIMATE = {"Tair": "temperature_c", "Rhair": "rh_pct", "CO2air": "co2_ppm", "PARin": "ppfd_umol_m2_s"}


def _weights(path: Path) -> pd.DataFrame:
    """Each cell of the raw file is a list of heads."""
    raw = pd.read_csv(path, sep=";", names=["date", "shoot_dw_g", "shoot_fw_g"], header=0, skipinitialspace=True)
    rows = raw.assign(date=pd.to_datetime(raw.date, format="mixed")).melt("date").dropna()
    return rows.assign(value=rows.value.map(json.loads)).explode("value")


def build(raw: dict[str, Path], project: Path) -> None:
    (project / "climate").mkdir()
    cultivations, measurements = [], []
    for team in sorted({name.split("/")[0] for name in raw}):
        spacing = pd.read_csv(raw[f"{team}/PlantDensity.csv"], index_col=0, date_format="%m/%d/%Y").iloc[:, 0]
        log = pd.read_csv(raw[f"{team}/GreenhouseClimate.csv"], index_col=0, date_format="%m/%d/%Y %H:%M")
        hours = log[list(_CLIMATE)].rename(columns=_CLIMATE).resample("h").mean().loc[spacing.index[0] :]
        hours["density_per_m2"] = spacing.reindex(hours.index, method="ffill")
        hours.round(2).to_csv(project / "climate" / f"{team}.csv", index_label="time")
        weights = _weights(raw[f"{team}/PlantWeight.csv"])
        weights = weights[weights.date <= hours.index[-1] + pd.Timedelta(days=1)]  # one log ends before its crop
        measurements.append(weights.assign(cultivation=team))
        dates = {"planting": spacing.index[0], "end": weights.date.max()}
        cultivations.append({"cultivation": team, **dates, "density_per_m2": spacing.iloc[0]})
    table = pd.DataFrame(cultivations).assign(crop="lettuce", cultivar="Lugano", latitude=52.0)
    table.to_csv(project / "cultivations.csv", index=False)
    columns = ["cultivation", "date", "variable", "value"]
    pd.concat(measurements)[columns].to_csv(project / "measurements.csv", index=False)
    (project / "greenup.toml").write_text(f'credit = "{CREDIT}"\n')
