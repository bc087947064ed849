"""The docs' commands and code run, and their links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

import greenup
from greenup.cli import main

ROOT = Path(__file__).parent.parent


def follow(page, data, after_example):
    text = (ROOT / "docs" / page).read_text()
    for name, content in re.findall(r"(?s)Save this as `(.*?)`:\s*```toml\n(.*?)```", text):
        Path(name).write_text(content)
    for line in "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).splitlines():
        words = shlex.split(line)[1:]
        assert main(words + ["--from", str(data / words[1] / "raw")] * (words[0] == "example")) == 0, line
        if words[0] == "example":
            after_example()


def test_field_walk_through(data, tmp_path, monkeypatch):
    def compare_and_keep_three_fields():
        ours, theirs = (
            gpd.read_file(folder / "fields.geojson") for folder in (Path("bavaria"), data / "bavaria/project")
        )
        assert ours.drop(columns="geometry").equals(theirs.drop(columns="geometry"))
        ours[ours.field.isin(["D2", "D3", "Heng"])].to_file("bavaria/fields.geojson")

    monkeypatch.chdir(tmp_path)
    follow("field.md", data, compare_and_keep_three_fields)
    assert pd.read_csv("june/fields.csv").yield_t_ha.between(4.5, 8).all()


def test_growth_walk_through(data, tmp_path, monkeypatch):
    def compare():
        ours, theirs = (greenup.check(folder).table for folder in ("lettuce", data / "lettuce/project"))
        pd.testing.assert_frame_equal(ours, theirs, rtol=0.01)

    monkeypatch.chdir(tmp_path)
    follow("growth.md", data, compare)
    assert pd.read_csv("march/targets.csv").date.dropna().between("2022-03-08", "2022-03-21").sum() >= 2


def test_python_page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text())), {})
    for report in ("field/forecast", "growth/simulation"):
        assert "Simulated data" in (tmp_path / "greenup-demo" / report / "report.html").read_text()


@pytest.mark.parametrize("job", ["field", "growth"])
def test_a_template_says_what_to_fill_in_and_its_settings_are_valid(job, tmp_path, capsys):
    assert main(["init", job, str(tmp_path / "new")]) == 0
    settings = tmp_path / "new/greenup.toml"
    settings.write_text(re.sub(r"(?m)^# (?=\[|\w+ = )", "", settings.read_text()))
    assert main(["check", str(tmp_path / "new")]) == 2
    assert re.search("fields.geojson: has no shapes|cultivations.csv: has no rows", capsys.readouterr().err)


def test_help_loads_no_numerical_library():
    code = "import sys, greenup.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_links(page):
    for name, anchor in re.findall(r"]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / name).exists(), name
        assert not anchor or f"# {anchor.replace('-', ' ')}\n" in (page.parent / name).read_text().lower().replace(
            "-", " "
        )
