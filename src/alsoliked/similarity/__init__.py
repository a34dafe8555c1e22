"""The formulas, loop 1 as Python calls it, and the sources of scores."""
