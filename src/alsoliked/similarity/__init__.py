"""The similarity formulas, loop 1 as Python calls it, and learned weights."""
