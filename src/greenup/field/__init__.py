"""Sentinel-2 imagery, weather and yield maps in; in-season maps of yield, yield loss and water use out."""

from greenup.field.evaluation import evaluate
from greenup.field.fetching import fetch
from greenup.field.forecasting import Maps, forecast, water
from greenup.field.memory import project_from
from greenup.field.scenarios import what_if
from greenup.field.trained import FieldModel
from greenup.field.training import train

__all__ = ["FieldModel", "Maps", "evaluate", "fetch", "forecast", "project_from", "train", "water", "what_if"]
