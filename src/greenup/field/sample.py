"""What a field model sees: some pixels of one season, as they were known on one day."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from greenup.field.weather import NO_RECORD, Record
from greenup.settings import Soil
from greenup.sources.boundaries import Season
from greenup.sources.sentinel2 import BANDS

INDICES = {"ndvi": ("B08", "B04"), "ndre": ("B8A", "B05"), "ndmi": ("B8A", "B11"), "edge_slope": ("B07", "B06")}
CHANNELS = (*INDICES, *(f"{name}_{where}" for where in ("near", "field") for name in INDICES), *BANDS)
LEAD_DAYS = (0, 15, 30, 45, 60, 90, 120)
Value = TypeVar("Value")


@dataclass(frozen=True)
class Sample:
    season: Season
    first_day: int  # 1, unless the weather begins in dormancy
    today: int  # nothing later is held
    length: int  # days to harvest, as far as that was known
    weather: Record
    scene_days: np.ndarray
    image: np.ndarray  # scene x CHANNELS x pixel, NaN where not clear; NDVI alone where no model needs more
    edge_m: np.ndarray
    capacity_mm_m: np.ndarray  # NaN where the user gave none
    yield_t_ha: np.ndarray
    pixel: np.ndarray  # position among the field's pixels
    soil: Soil
    outlook: Record = NO_RECORD
    _memory: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __len__(self) -> int:
        return len(self.pixel)

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """Keep a result that depends on no fitted value, for the next fold."""
        if key not in self._memory:
            self._memory[key] = compute()
        return self._memory[key]

    def take(self, chosen: np.ndarray) -> "Sample":
        columns = {name: getattr(self, name)[..., chosen] for name in ("image", "edge_m", "capacity_mm_m", "yield_t_ha", "pixel")}
        return replace(self, **columns)

    def thinned(self, most: int) -> "Sample":
        return self if len(self) <= most else self.remember(("thinned", most), lambda: self.take(spread_out(len(self), most)))

    def on(self, day: int, usual_days: int | None) -> "Sample":
        """The same pixels as known on an earlier day, when the date of harvest was not."""
        if day >= self.today:
            return self
        season = self.season.known_on(self.season.date(day))
        length = season.length(usual_days)
        return replace(self.seen_until(min(day, length)), season=season, length=length, today=min(day, length),
                       weather=self.weather.until(season.date(day)), outlook=NO_RECORD)

    def before_harvest(self, lead_days: int, usual_days: int) -> "Sample":
        day = max(self.length - lead_days, 1)
        return self.remember(("lead", day, usual_days), lambda: self.on(day, usual_days)) if lead_days else self

    def seen_until(self, day: int) -> "Sample":
        """Only the imagery is cut."""
        count = int(np.searchsorted(self.scene_days, day, "right"))
        return replace(self, scene_days=self.scene_days[:count], image=self.image[:count])


def spread_out(total: int, most: int) -> np.ndarray:
    """A repeatable choice of positions, one from each equal stretch."""
    if total <= most:
        return np.arange(total)
    edges = np.linspace(0, total, most + 1).astype(int)
    return np.random.default_rng(total).integers(edges[:-1], edges[1:])
