"""The field job from files to results, on a simulated farm."""

import shutil

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
from helpers import FARM_GRID, edit_csv, edit_fields, write_raster
from pytest import approx

from greenup import InputError, field
from greenup.examples.farm import write_farm
from greenup.field import models
from greenup.field.models.pi_rnn import physics_loss

AS_OF = "2024-07-10"


def forget_after(project, date):
    for path in [*(project / "imagery").iterdir(), *(project / "yield").iterdir()]:
        if path.stem > date or path.parent.name == "yield":
            path.unlink()
    edit_csv(project / "weather.csv", lambda days: days[days.date <= date])
    gpd.read_file(project / "fields.geojson").drop(columns="harvest").to_file(project / "fields.geojson")


def set_weather(project, first, last, **values):
    def change(days):
        for name, value in values.items():
            days.loc[days.date.between(first, last), name] = value
        return days

    edit_csv(project / "weather.csv", change)


@pytest.mark.parametrize("name", models.MODULES)
def test_every_model_learns_and_has_no_hindsight(name, small_farm, tmp_path):
    (small_farm / "greenup.toml").write_text("[network]\nupdates = 120\nunits = 16")
    field.train(small_farm, tmp_path / "model", model=name)
    with rasterio.open(small_farm / "yield/2024.tif") as raster:
        measured = raster.read(1)[1:9, 1:9]
    final = field.forecast(tmp_path / "model", small_farm).of("Field 1").yield_t_ha.values
    assert np.nanmean(final) == approx(measured.mean(), abs=0.7)
    before = field.forecast(tmp_path / "model", small_farm, as_of=AS_OF)
    forget_after(small_farm, AS_OF)
    after = field.forecast(tmp_path / "model", small_farm, as_of=AS_OF)
    pd.testing.assert_frame_equal(before.fields, after.fields, check_exact=True)
    pd.testing.assert_frame_equal(before.series, after.series, check_exact=True)
    assert before.of("Field 1").equals(after.of("Field 1"))


def test_physics_loss_of_eq_3():
    assert physics_loss(np.array([-2.0, 3, 5, 8]), 5.0).tolist() == [4, 4, 0, 9]


def test_forecast_files(farm_model, small_farm, tmp_path):
    field.forecast(farm_model, small_farm, tmp_path / "out", as_of=AS_OF)
    row, series = pd.read_csv(tmp_path / "out/fields.csv").iloc[0], pd.read_csv(tmp_path / "out/series.csv")
    with rasterio.open(tmp_path / "out/Field 1_2024.tif") as raster:
        assert raster.res == (10, 10) and (raster.transform.c - FARM_GRID.c) % 10 == 0
        bands = {
            name: values[np.isfinite(values)] for name, values in zip(raster.descriptions, raster.read(), strict=True)
        }
    assert len(bands["yield_t_ha"]) == 64
    for low, high in (
        ("yield_lower_t_ha", "yield_t_ha"),
        ("yield_t_ha", "yield_upper_t_ha"),
        ("eta_mm", "etx_mm"),
        ("water_loss", "yield_loss"),
    ):
        assert (bands[low] >= 0).all() and (bands[low] <= bands[high] + 1e-5).all()
    assert (bands["ky"] >= 0).all()
    assert row.production_t == approx(bands["yield_t_ha"].mean() * 0.64, rel=0.002)
    assert series[series.field == "Field 1"].eta_mm.sum() == approx(row.eta_mm, rel=1e-4)
    assert "past years" in row.future_weather and row.data == "simulated"
    assert "Simulated data" in (tmp_path / "out/report.html").read_text()


def test_intervals_narrow_toward_harvest(farm_model, small_farm):
    rows = [
        field.forecast(farm_model, small_farm, as_of=date).fields.iloc[0] for date in ("2024-05-20", "2024-08-10", None)
    ]
    early, late, final = (row.yield_upper_t_ha - row.yield_lower_t_ha for row in rows)
    assert early > late >= final > 0


def test_the_rest_of_the_season_follows_a_weather_forecast_or_training(farm_model, small_farm):
    days, losses = pd.read_csv(small_farm / "weather.csv").query("date > @AS_OF"), []
    for rain_mm in (0, 6):
        days.assign(rain_mm=rain_mm).to_csv(small_farm / "weather_forecast.csv", index=False)
        losses.append(field.forecast(farm_model, small_farm, as_of=AS_OF).fields.water_loss[0])
    assert losses[0] > losses[1] + 0.1
    (small_farm / "weather_forecast.csv").unlink()
    edit_csv(small_farm / "weather.csv", lambda days: days[days.date >= "2024-04-01"])
    assert field.forecast(farm_model, small_farm, as_of=AS_OF).fields.future_weather[0] == "the training years"


def test_more_water_never_raises_water_loss(farm_model, farm, tmp_path):
    scenarios = [{"rain_pct": pct} for pct in (-80, -40, -10, 10, 60, 200)] + [{"irrigate_mm": 30}, {"warmer_c": 3}]
    rows = field.what_if(farm_model, farm, tmp_path / "out", scenarios=scenarios)
    loss = rows.pivot(index=["field", "season"], columns="scenario", values="water_loss")
    wetter = ["rain_pct -80", "rain_pct -40", "rain_pct -10", "baseline", "rain_pct 10", "rain_pct 60", "rain_pct 200"]
    assert (np.diff(loss[wetter]) <= 1e-6).all()
    assert (
        loss["irrigate_mm 30"].mean() < loss.baseline.mean() < loss["warmer_c 3"].mean() < loss["rain_pct -80"].mean()
    )
    assert rows[rows.scenario == "baseline"].yield_t_ha.tolist() == approx(
        field.forecast(farm_model, farm).fields.yield_t_ha.tolist(), rel=1e-3
    )


def test_a_poor_crop_in_a_wet_year_is_not_called_drought(farm_model, small_farm):
    set_weather(small_farm, "2024-01-01", "2024-12-31", rain_mm=7)
    rows = field.forecast(farm_model, small_farm).fields
    assert rows.water_loss.max() < 0.01 < rows.yield_loss.min()
    assert rows["flags"].str.contains("rain .* outside the training range").all()


def test_a_green_field_without_rain_follows_its_canopy(small_farm):
    set_weather(small_farm, "2024-01-01", "2024-12-31", rain_mm=0)
    edit_fields(small_farm, irrigated=True)
    marked, unmarked = field.water(small_farm).fields.itertuples()
    assert marked.water_loss < 0.05 and "irrigated without records" in marked.flags
    assert unmarked.water_loss < 0.05 and "stays green" in unmarked.flags


def test_an_untrained_crop_is_refused(farm_model, small_farm):
    edit_fields(small_farm, crop="soybean")
    with pytest.raises(InputError, match="trained on maize, not on soybean"):
        field.forecast(farm_model, small_farm)


def test_adapting_moves_toward_the_new_maps(farm_model, small_farm):
    with rasterio.open(small_farm / "yield/2024.tif") as raster:
        lower = 0.7 * raster.read()
    write_raster(small_farm / "yield/2024.tif", lower)
    adapted = field.train(small_farm, start=farm_model)
    before, after = (
        field.forecast(model, small_farm).fields.yield_t_ha[0] - lower[0, 1:9, 1:9].mean()
        for model in (farm_model, adapted)
    )
    assert abs(after) < 0.5 * abs(before)


def test_evaluation_beats_the_mean_on_unseen_fields(tmp_path):
    project = write_farm(tmp_path / "farm", fields=3, years=2, side_pixels=10)
    scores = field.evaluate(project, tmp_path / "out", models="hybrid,fao56").scores
    pooled = scores.query("level == 'pixel' and unit == 't_ha' and average == 'pooled'")
    rmse = pooled.set_index(["model", "inputs", "days_before_harvest"]).rmse
    assert rmse["hybrid", "both", 0] < min(
        0.8 * rmse["mean", "both", 0], rmse["hybrid", "weather", 0], rmse["hybrid", "both", 120]
    )
    rows = pd.read_parquet(tmp_path / "out/predictions.parquet").query(
        "model == 'hybrid' and inputs == 'both' and days_before_harvest == 0"
    )
    assert np.sqrt(((rows.yield_t_ha - rows.measured_t_ha) ** 2).mean()) == approx(rmse["hybrid", "both", 0], rel=1e-4)
    assert (rows.groupby("field").fold.nunique() == 1).all()


def test_held_out_yields_reach_neither_forecast_nor_interval(farm, tmp_path):
    project, columns = shutil.copytree(farm, tmp_path / "farm"), ["yield_t_ha", "yield_lower_t_ha", "potential_t_ha"]
    before = field.evaluate(project, models="gbm", split="year", folds={2024: 0}, ablation=False).predictions
    write_raster(project / "yield/2024.tif", np.full((1, 24, 24), 25, "float32"))
    after = field.evaluate(project, models="gbm", split="year", folds={2024: 0}, ablation=False).predictions
    assert (after.measured_t_ha == 25).all() and before[columns].equals(after[columns])


def test_a_pixel_split_says_that_it_flatters(small_farm, tmp_path):
    field.evaluate(small_farm, tmp_path / "out", models="mean", split="pixel")
    assert "This flatters" in (tmp_path / "out/report.html").read_text()


def test_a_project_from_memory_equals_its_files(small_farm):
    fields, weather = gpd.read_file(small_farm / "fields.geojson"), pd.read_csv(small_farm / "weather.csv")
    shutil.rmtree(small_farm / "imagery")
    assert field.water(field.project_from(fields, weather)).fields.equals(field.water(small_farm).fields)


def test_a_field_past_its_expected_harvest_is_flagged_and_its_past_is_not_rewritten(farm_model, small_farm):
    edit_fields(small_farm, harvest="2024-10-20")
    assert "past its expected" in field.forecast(farm_model, small_farm, as_of="2024-10-01").fields["flags"][0]
    for as_of, scenario in (("2024-10-01", {"rain_pct": -100}), (AS_OF, {"rain_pct": -100, "end": "2024-06-20"})):
        with pytest.raises(InputError, match="no season has a day to change"):
            field.what_if(farm_model, small_farm, scenarios=[scenario], as_of=as_of)
