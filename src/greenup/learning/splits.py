"""Folds of whole groups."""

from collections.abc import Hashable, Sequence

import numpy as np


def group_folds(groups: Sequence[Hashable], most: int) -> np.ndarray:
    """Each item's fold. The deal depends on the groups' names alone, so every model and seed meets the same folds."""
    names = sorted(set(groups), key=str)
    order = np.random.default_rng(0).permutation(len(names))
    fold = {names[k]: turn % most for turn, k in enumerate(order)}
    return np.array([fold[group] for group in groups])
