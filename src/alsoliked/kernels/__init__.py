"""The compiled loops: flat arrays in and out, no knowledge of ids.

All but `formula` and `bands` load Numba, which is slow to import, so callers import them late.
"""
