"""The limits on data and requests that several layers share. docs/limits.md lists them all."""

MAX_LINE_BYTES = 16 * 2**20
MAX_ID_LENGTH = 1000
MAX_JSON_DEPTH = 64
MAX_COLUMNS = 1000
MAX_ROWS = 2**31 - 1
MAX_REPEATS = 500  # How often a request may give one option.
