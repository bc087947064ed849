"""FAO-56's worked examples, independent tools, and properties that hold for any input."""

from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
import refet
from pytest import approx

from greenup.physics import air, crops
from greenup.physics.balance import Days, Soil, cover_fraction, water_balance
from greenup.physics.reference_et import net_radiation_mj_m2, reference_et_mm


def test_sun_of_examples_8_and_9():
    assert air.extraterrestrial_mj_m2(-20, 246) == approx(32.2, abs=0.05)
    assert air.day_length_h(-20, 246) == approx(11.7, abs=0.05)


def test_net_radiation_of_example_12():
    assert net_radiation_mj_m2(14.5, 18.8, 19.1, 25.1, 2.1) == approx(7.6, abs=0.05)


def test_reference_et_of_examples_17_18_and_20():
    bangkok = {"latitude_deg": 13.73, "day_of_year": 105, "elevation_m": 2, "radiation_mj_m2": 22.65}
    assert reference_et_mm(25.6, 34.8, **bangkok, vapour_kpa=2.85, soil_heat_mj_m2=0.14) == approx(5.72, abs=0.01)
    brussels = {"latitude_deg": 50.8, "day_of_year": 187, "elevation_m": 100, "radiation_mj_m2": 22.07}
    wind = air.wind_at_2m(10 / 3.6, 10)
    assert reference_et_mm(12.3, 21.5, **brussels, vapour_kpa=1.409, wind_2m_m_s=wind) == approx(3.88, abs=0.01)
    assert reference_et_mm(14.8, 26.6, latitude_deg=45.72, day_of_year=196, elevation_m=200) == approx(4.56, abs=0.01)


def test_reference_et_agrees_with_refet():
    rng = np.random.default_rng(0)
    tmin, day, wind = rng.uniform(0, 22, 300), rng.integers(1, 366, 300), rng.uniform(0.5, 6, 300)
    tmax, vapour = tmin + rng.uniform(4, 16, 300), 0.9 * air.saturation_pressure_kpa(tmin)
    radiation = air.extraterrestrial_mj_m2(40, day) * rng.uniform(0.25, 0.75, 300)
    theirs = refet.Daily(
        tmin=tmin, tmax=tmax, ea=vapour, rs=radiation, uz=wind, zw=2, elev=300, lat=40.0, doy=day, method="asce"
    ).eto()
    ours = reference_et_mm(
        tmin,
        tmax,
        latitude_deg=40,
        day_of_year=day,
        elevation_m=300,
        radiation_mj_m2=radiation,
        vapour_kpa=vapour,
        wind_2m_m_s=wind,
    )
    assert ours == approx(theirs, abs=0.01)


def test_reference_et_agrees_with_the_ref_et_program(data):
    days = pd.read_csv(data / "water/pyfao56/test02/RefET.csv")
    place = {"latitude_deg": 33.069, "day_of_year": days.DOY.values, "elevation_m": 361}
    air_state = {
        "vapour_kpa": air.saturation_pressure_kpa(days.Tdew.values),
        "wind_2m_m_s": air.wind_at_2m(days.Wndsp.values, 3),
    }
    ours = reference_et_mm(days.Tmin.values, days.Tmax.values, radiation_mj_m2=days.Srad.values, **place, **air_state)
    assert np.abs(ours - days.ETref).quantile(0.99) < 0.02


def test_crop_curve_of_examples_28_and_29():
    bean = replace(crops.CROPS["dry_bean"], stage_days=(25, 25, 30, 20), kcb=(0.15, 1.19, 0.35))
    assert crops.basal_curve(bean, np.array([20, 40, 70, 95]), 100) == approx([0.15, 0.77, 1.19, 0.56], abs=0.005)
    assert crops.basal_curve(bean, np.array([80]), 200) == approx(0.77, abs=0.005)
    assert 1.10 + crops.climate_adjustment(2.2, 30, 0.4) == approx(1.14, abs=0.005)


def test_bare_soil_of_example_31():
    soil = Soil(total_evaporable_mm=20.0, readily_evaporable_mm=9.0, initial_surface_water=1.0)
    out = water_balance(Days(np.full(10, 4.5), 0.0, 0.15, 1.0), soil)
    published = [4.73, 9.45, 13.98, 16.57, 18.04, 18.88, 19.36, 19.64, 19.79, 19.88]
    assert out["surface_depletion_mm"] == approx(published, abs=0.01)


def test_cover_of_example_32():
    assert cover_fraction(0.9, 1.3, 1.0) == approx(0.53, abs=0.005)


def test_stress_of_example_37():
    soil = Soil(200.0, 0.8, initial_water=1 - 55 / 160, depletion_fraction=0.4, depletion_slope=0.0)
    out = water_balance(Days(np.full(10, 5.0), 0.0, 1.2, 0.8), soil)
    assert out["depletion_mm"] == approx([61, 67, 72.8, 78.3, 83.4, 88.2, 92.6, 96.9, 100.8, 104.5], abs=0.1)


@pytest.mark.parametrize(
    "run", ["01/cottondry2013", "01/cottonwet2013", "04/cotton2018_060", "04/cotton2018_100", "04/cotton2018_120"]
)
def test_season_agrees_with_pyfao56(data, run):
    path = data / f"water/pyfao56/test{run}.out"
    lines = path.read_text().splitlines()
    out = pd.read_csv(path, sep=r"\s+", skiprows=next(k for k, line in enumerate(lines) if line.startswith("Year-DOY")))
    words = (line.replace(",", " ").split() for line in next(path.parent.glob("*.par")).read_text().splitlines()[6:])
    p = {row[1]: float(row[0]) for row in words if len(row) > 1}
    wet = p["thetaFC"] - p["thetaWP"]
    days = Days(*(out[name].values for name in ("ETref", "Rain", "Kcb", "Zr", "Irrig", "h", "Kcmax", "fw")))
    soil = Soil(
        1000 * wet,
        p["Zrmax"],
        (p["theta0"] - p["thetaWP"]) / wet,
        1.0,
        p["pbase"],
        0.04,
        1000 * (p["thetaFC"] - p["thetaWP"] / 2) * p["Ze"],
        p["REW"],
    )
    assert water_balance(days, soil)["eta_mm"].sum() == approx(out.ETa.sum(), rel=0.01)


def random_inputs(seed, days=120, pixels=300):
    rng, shape = np.random.default_rng(seed), (days, pixels)

    def showers(share):
        return rng.exponential(25, shape) * (rng.random(shape) < share * rng.random(pixels))

    daily = Days(
        rng.uniform(0, 12, shape),
        showers(0.4),
        rng.uniform(0, 1.3, shape),
        rng.uniform(0.1, 2.5, shape),
        showers(0.1),
        least_ks=rng.random(shape) * (rng.random(pixels) < 0.2),
    )
    soil = Soil(
        rng.uniform(20, 400, pixels),
        rng.uniform(0.1, 2, pixels),
        *[rng.random(pixels)] * 2,
        curve_number=rng.uniform(30, 98, pixels),
        irrigation_efficiency=rng.uniform(0.5, 1, pixels),
    )
    return daily, soil


@pytest.mark.parametrize("seed", range(3))
def test_water_is_conserved_and_bounded_for_any_input(seed):
    days, soil = random_inputs(seed)
    out = jax.device_get(water_balance(days, soil))
    start = (1 - soil.initial_water) * soil.available_water_mm_m * soil.root_limit_m
    gained = days.rain_mm + days.irrigation_mm * soil.irrigation_efficiency + out["unrecorded_mm"]
    lost = out["eta_mm"] + out["runoff_mm"] + out["drainage_mm"]
    assert np.abs(lost - gained - np.diff(out["profile_depletion_mm"], axis=0, prepend=start[None])).max() < 1e-3
    assert min(values.min() for values in out.values()) >= 0
    assert (out["eta_mm"] <= out["etx_mm"] + 1e-5).all()


def test_gradient_matches_finite_differences():
    rain = 30.0 * (np.arange(120) % 25 == 0)

    def used_mm(capacity):
        return water_balance(Days(np.full(120, 5.0), rain, 1.0, 1.0), Soil(capacity))["eta_mm"].sum()

    assert float(jax.grad(used_mm)(150.0)) == approx(float(used_mm(151.0) - used_mm(149.0)) / 2, rel=0.01)
    assert jax.grad(used_mm)(150.0) > 0.5
