"""The default growth model from files to results, on a simulated greenhouse."""

import numpy as np
import pandas as pd
import pytest
from helpers import edit_csv
from pytest import approx

from greenup import InputError, growth

CLIMATE, SOLD = "climate/Pepper 1.csv", "harvest_fw_g"


def wide(result, column="value"):
    return result.simulation.pivot(index="date", columns="variable", values=column).reset_index(drop=True)


def day(project, number):
    return str((pd.Timestamp(pd.read_csv(project / "cultivations.csv").planting[0]) + pd.Timedelta(days=number)).date())


def test_simulation_files(greenhouse_model, one_crop, tmp_path):
    result = growth.simulate(
        greenhouse_model, one_crop, tmp_path / "out", as_of=day(one_crop, 70), targets=[f"{SOLD}=500"]
    )
    rows, values = pd.read_csv(tmp_path / "out/simulation.csv"), wide(result)
    assert list(rows)[:6] == ["cultivation", "date", "variable", "value", "lower", "upper"] and len(values) == 121
    assert ((rows.lower >= 0) & (rows.lower <= rows.value) & (rows.value <= rows.upper)).all()
    assert result.weekly_harvest.query("variable == @SOLD").value.sum() == approx(values[SOLD][119])
    picked = result.weekly_harvest[result.weekly_harvest.week_ending <= day(one_crop, 70)]
    assert (
        picked.lower.values == approx(picked.upper.values, abs=1e-3)
        and (result.weekly_harvest.upper > result.weekly_harvest.value).any()
    )
    target = result.targets.iloc[0]
    assert target.earliest < target.date == pd.Timestamp(day(one_crop, (values[SOLD] >= 500).idxmax()))
    assert result.averages.query("variable == 'harvest_mean_fw_g'").value.iloc[-1] == approx(
        values[SOLD][120] / values.harvest_count_n[120]
    )
    assert "past cultivations" in result.cultivations.future_climate[0]


@pytest.mark.parametrize("seed", range(3))
def test_any_climate_gives_a_possible_crop(greenhouse_model, one_crop, seed):
    rng = np.random.default_rng(seed)
    edit_csv(
        one_crop / CLIMATE,
        lambda log: log.assign(
            temperature_c=rng.uniform(-5, 45, 121).repeat(24),
            radiation_w_m2=log.radiation_w_m2 * rng.uniform(0, 1.5, 121).repeat(24),
        ),
    )
    result = growth.simulate(greenhouse_model, one_crop, climate_only=bool(seed))
    values = wide(result)
    assert (values >= 0).all(axis=None) and (values.filter(like="harvest").diff().dropna() >= 0).all(axis=None)
    assert (values.filter(like="_dw_").values <= values.filter(like="_fw_").values).all()
    assert "outside the training range" in result.cultivations["flags"][0]


def test_organs_add_up_and_one_cultivation_is_enough(one_crop):
    def with_shoot(rows):
        means = (
            rows[rows.variable.isin(["leaf_dw_g", "petiole_dw_g", "stem_dw_g"])]
            .groupby(["cultivation", "date", "variable"])
            .value.mean()
        )
        return pd.concat(
            [means.reset_index(), means.groupby(level=[0, 1]).sum().reset_index().assign(variable="shoot_dw_g")]
        )

    edit_csv(one_crop / "measurements.csv", with_shoot)
    model = growth.train(one_crop)
    values = wide(growth.simulate(model, one_crop, climate_only=True))
    assert values.shoot_dw_g.values == approx(
        (values.leaf_dw_g + values.petiole_dw_g + values.stem_dw_g).values, rel=1e-5
    )
    assert "not validated" in model.caveats()[0]


def test_no_hindsight(greenhouse_model, one_crop):
    as_of = day(one_crop, 65)
    before = growth.simulate(greenhouse_model, one_crop, as_of=as_of).simulation
    edit_csv(one_crop / "measurements.csv", lambda rows: rows[rows.date <= as_of])
    edit_csv(one_crop / CLIMATE, lambda log: log[log.time.str[:10] <= as_of])
    pd.testing.assert_frame_equal(
        before, growth.simulate(greenhouse_model, one_crop, as_of=as_of).simulation, check_exact=True
    )


@pytest.mark.parametrize("last_day", [50, 100, 200])
def test_end_only_says_where_to_stop(greenhouse_model, one_crop, last_day):
    before = growth.simulate(greenhouse_model, one_crop, as_of=day(one_crop, 80))
    edit_csv(one_crop / "cultivations.csv", lambda rows: rows.assign(end=day(one_crop, last_day)))
    after = growth.simulate(greenhouse_model, one_crop, as_of=day(one_crop, 80))
    assert len(wide(after)) == last_day + 1
    for column in ("value", "upper"):
        assert wide(after, column)[:121].values == approx(
            wide(before, column)[: last_day + 1].values, rel=1e-3, abs=1e-2
        )


def test_measurements_correct_the_crop_unless_ignored(greenhouse_model, one_crop):
    def leaves(**options):
        return wide(growth.simulate(greenhouse_model, one_crop, as_of=day(one_crop, 65), **options)).leaf_dw_g[84]

    usual, from_climate = leaves(), leaves(climate_only=True)
    edit_csv(
        one_crop / "measurements.csv",
        lambda rows: rows.assign(value=rows.value.where(rows.date == day(one_crop, 0), 0.6 * rows.value)),
    )
    assert leaves() == approx(0.6 * usual, rel=0.2)
    assert leaves(climate_only=True) == from_climate


def test_a_plan_takes_over_from_the_record(greenhouse_model, one_crop):
    whole, log = wide(growth.simulate(greenhouse_model, one_crop, climate_only=True)), pd.read_csv(one_crop / CLIMATE)
    (one_crop / "plan").mkdir()
    log[24 * 60 :].to_csv(one_crop / "plan/Pepper 1.csv", index=False)
    log[: 24 * 60].to_csv(one_crop / CLIMATE, index=False)
    edit_csv(one_crop / "measurements.csv", lambda rows: rows[rows.date < day(one_crop, 60)])
    planned = growth.simulate(greenhouse_model, one_crop, climate_only=True)
    assert wide(planned).values == approx(whole.values, rel=1e-4)
    assert planned.cultivations.future_climate[0] == "61 days from the plan"


def test_events_are_used(greenhouse_model, one_crop):
    usual = wide(growth.simulate(greenhouse_model, one_crop, climate_only=True))
    (one_crop / "events.csv").write_text(
        f"cultivation,date,event,value\nPepper 1,{day(one_crop, 60)},Topping,\n"
        f"Pepper 1,{day(one_crop, 90)},leaf pruning,40\n"
    )
    cut = wide(growth.simulate(greenhouse_model, one_crop, climate_only=True))
    assert cut.plant_height_m[120] == approx(usual.plant_height_m[60], rel=0.05)
    assert cut.leaf_area_m2[91] == approx(0.6 * usual.leaf_area_m2[91], rel=0.05)
    assert cut[SOLD][120] < usual[SOLD][120]


def test_what_if(greenhouse_model, one_crop, tmp_path):
    lights = [{"light_pct": pct} for pct in (-60, -20, 20, 60)]
    others = [{"name": "lamps", "lamp_hours": 6}, {"co2_ppm": 1000}, {"density_pct": 30}, {"planting_shift_days": 20}]
    result = growth.what_if(greenhouse_model, one_crop, tmp_path / "out", scenarios=lights + others).isel(cultivation=0)
    end = result[SOLD].isel(day=-1).to_series()
    assert end.baseline == approx(wide(growth.simulate(greenhouse_model, one_crop))[SOLD][120], rel=1e-4)
    assert end[["light_pct -60", "light_pct -20", "baseline", "light_pct 20", "light_pct 60"]].diff().min() > 0
    assert min(end["lamps"], end["co2_ppm 1000"], end["planting_shift_days 20"]) > end.baseline > end["density_pct 30"]
    assert "CO2" in result["flags"].sel(scenario="co2_ppm 1000").item()
    assert "rests on the priors" in (tmp_path / "out/report.html").read_text()
    with pytest.raises(InputError, match="Did you mean 'night_c'"):
        growth.what_if(greenhouse_model, one_crop, scenarios=[{"nite_c": 1}])


def test_sensitivity_matches_finite_differences(greenhouse_model, one_crop, tmp_path):
    slopes = growth.sensitivity(greenhouse_model, one_crop, tmp_path / "out").set_index(["driver", "week"]).change
    for week in (3, 9, 15):
        span = {"from_day": 7 * week - 7, "until_day": 7 * week - 1}
        hours = 0.2e6 / 3600 * 2.1 / 200  # of lamps, for 0.2 MJ/m2
        changes = [{"lamp_hours": hours}, {"density_per_m2": 3.05}, {"density_per_m2": 2.95}]
        end = growth.what_if(greenhouse_model, one_crop, scenarios=[span | change for change in changes])[SOLD].values[
            0, :, -1
        ]
        assert slopes["light_mj_m2", week] == approx((end[1] - end[0]) / 0.2, rel=0.05)
        assert slopes["density_per_m2", week] == approx((end[2] - end[3]) / 0.1, rel=0.05)


def test_adapting_moves_toward_the_new_site(greenhouse_model, one_crop):
    edit_csv(one_crop / "measurements.csv", lambda rows: rows.assign(value=1.4 * rows.value))
    measured = pd.read_csv(one_crop / "measurements.csv").query("variable == @SOLD").value.iloc[-1]
    adapted = growth.train(one_crop, start=greenhouse_model)
    before, after = (
        wide(growth.simulate(model, one_crop, climate_only=True))[SOLD][119] - measured
        for model in (greenhouse_model, adapted)
    )
    assert abs(after) < 0.6 * abs(before)


def test_another_crop_is_refused(greenhouse_model, one_crop):
    edit_csv(one_crop / "cultivations.csv", lambda rows: rows.assign(crop="tomato"))
    with pytest.raises(InputError, match="trained on sweet_pepper"):
        growth.simulate(greenhouse_model, one_crop)


def test_evaluation_scores_real_measurements_beside_the_mean(greenhouse, tmp_path):
    result = growth.evaluate(greenhouse, tmp_path / "out", intervals=False)
    nrmse = result.scores.groupby("model").nrmse.mean()
    assert nrmse["hybrid"] < nrmse["mean"]
    rows = result.predictions.query("model == 'hybrid' and variable == 'leaf_dw_g'")
    assert sorted(set(rows.day)) == [21, 42, 63, 84, 105]
    expected = np.sqrt(((rows.value - rows.measured) ** 2).mean()) / np.ptp(rows.measured)
    assert pd.read_csv(tmp_path / "out/scores.csv").query(
        "model == 'hybrid' and variable == 'leaf_dw_g'"
    ).nrmse.item() == approx(expected, abs=1e-5)


def test_held_out_measurements_reach_neither_simulation_nor_interval(greenhouse):
    def held_out(factor):
        rows = pd.read_csv(greenhouse / "measurements.csv")
        rows.loc[(rows.cultivation == "Pepper 1") & (rows.date > day(greenhouse, 0)), "value"] *= factor
        climate = {path.stem: pd.read_csv(path) for path in (greenhouse / "climate").iterdir()}
        project = growth.project_from(pd.read_csv(greenhouse / "cultivations.csv"), climate, rows)
        return growth.evaluate(project, folds={"Pepper 1": 0}).predictions

    before, after = held_out(1), held_out(3)
    assert after.measured.values == approx(3 * before.measured.values)
    assert before[["value", "lower", "upper"]].equals(after[["value", "lower", "upper"]])


def test_harvest_before_the_first_record_follows_the_crop_and_is_not_certain(greenhouse_model, one_crop):
    edit_csv(
        one_crop / "measurements.csv",
        lambda rows: rows[~rows.variable.str.startswith("harvest") | (rows.date == day(one_crop, 119))],
    )
    result = growth.simulate(greenhouse_model, one_crop)
    harvest, upper = wide(result)[SOLD], wide(result, "upper")[SOLD]
    assert harvest[50] < 0.02 * harvest[119] and upper[100] > harvest[100]


def test_a_stated_density_holds_under_a_plan(one_crop):
    def spaced_out(log):
        return log.assign(density_per_m2=np.where(log.index < 24 * 40, 6, 3))

    log = pd.read_csv(one_crop / CLIMATE)
    edit_csv(one_crop / CLIMATE, spaced_out)
    edit_csv(one_crop / "measurements.csv", lambda rows: rows[rows.variable == "leaf_dw_g"])
    model, plantings = growth.train(one_crop), pd.read_csv(one_crop / "cultivations.csv")
    assert "spaced out" in growth.simulate(model, one_crop, as_of=day(one_crop, 20)).cultivations.future_climate[0]
    logged, planned = (
        growth.project_from(plantings, *forms) for forms in (({"Pepper 1": log},), ({}, None, None, {"Pepper 1": log}))
    )
    assert growth.simulate(model, planned).simulation.equals(growth.simulate(model, logged).simulation)


def test_a_later_measurement_does_not_displace_the_plan(greenhouse_model, one_crop):
    log = pd.read_csv(one_crop / CLIMATE)
    (one_crop / "plan").mkdir()
    log[24 * 112 :].to_csv(one_crop / "plan/Pepper 1.csv", index=False)
    log[: 24 * 112].to_csv(one_crop / CLIMATE, index=False)
    edit_csv(one_crop / "cultivations.csv", lambda rows: rows.assign(end=day(one_crop, 115)))
    assert growth.simulate(greenhouse_model, one_crop).cultivations.future_climate[0] == "4 days from the plan"


def test_a_shared_log_and_plan_serve_an_old_and_a_new_crop(greenhouse_model, one_crop):
    log = pd.read_csv(one_crop / CLIMATE, parse_dates=["time"])
    plan = log[: 24 * 7].assign(time=log.time + pd.Timedelta(days=365))
    plantings = pd.DataFrame(
        {
            "cultivation": ["Old", "New"],
            "planting": [day(one_crop, 0), day(one_crop, 365)],
            "end": [None, day(one_crop, 400)],
        }
    )
    result = growth.simulate(greenhouse_model, growth.project_from(plantings, {"house": log}, plan={"week": plan}))
    assert result.simulation.groupby("cultivation").date.nunique().to_dict() == {"Old": 121, "New": 36}


def test_a_scenario_wholly_in_the_past_is_refused(greenhouse_model, one_crop):
    with pytest.raises(InputError, match="no day that can be changed"):
        growth.what_if(
            greenhouse_model, one_crop, scenarios=[{"light_pct": -50, "until_day": 10}], as_of=day(one_crop, 50)
        )
