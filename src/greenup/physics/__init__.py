"""Pure array functions. Equation numbers are those of FAO Irrigation and Drainage Paper 56 (Allen et al. 1998)."""
