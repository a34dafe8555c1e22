"""The compiled loops: flat arrays in and out, no knowledge of ids.

Importing a module here loads Numba, which takes half a second, so callers import them late.
"""
