"""Projects from objects in memory. They are written in the plain form, so the same readers check them."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import geopandas as gpd
import pandas as pd

from greenup.errors import optional
from greenup.folders import Temporary, file_name

if TYPE_CHECKING:
    import xarray as xr


def project_from(
    fields: gpd.GeoDataFrame,
    weather: pd.DataFrame,
    imagery: "xr.Dataset | pd.DataFrame | Mapping[str, xr.Dataset] | None" = None,
    yields: pd.DataFrame | None = None,
    weather_forecast: pd.DataFrame | None = None,
    settings: str = "",
) -> Temporary:
    """A project for any field function. Columns are those of the plain form; `settings` is the text of greenup.toml."""
    project = Temporary()
    (project.path / "greenup.toml").write_text(settings, "utf-8")
    fields.astype({name: str for name in fields.select_dtypes(["datetime", "object"])}).to_file(
        project.path / "fields.gpkg"
    )
    tables = {"weather": weather, "weather_forecast": weather_forecast, "yield/points": yields}
    (project.path / "yield").mkdir()
    (project.path / "imagery").mkdir()
    if isinstance(imagery, pd.DataFrame):
        tables["imagery/rows"] = imagery
    elif imagery is not None:
        optional("h5netcdf", "cubes")
        for name, cube in ({"cube": imagery} if hasattr(imagery, "to_netcdf") else imagery).items():
            cube.to_netcdf(project.path / "imagery" / f"{file_name(str(name))}.nc")
    for name, table in tables.items():
        if table is not None:
            table.to_csv(project.path / f"{name}.csv", index=any(table.index.names))
    return project
