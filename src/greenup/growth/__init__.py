"""A climate log and a few plant measurements in; a daily simulation of every organ and the harvest out."""

from greenup.growth.dssat_runs import run_dssat
from greenup.growth.evaluation import ablate, evaluate
from greenup.growth.memory import project_from
from greenup.growth.scenarios import sensitivity, what_if
from greenup.growth.simulation import Simulation, simulate
from greenup.growth.trained import GrowthModel
from greenup.growth.training import train

__all__ = [
    "GrowthModel",
    "Simulation",
    "ablate",
    "evaluate",
    "project_from",
    "run_dssat",
    "sensitivity",
    "simulate",
    "train",
    "what_if",
]
