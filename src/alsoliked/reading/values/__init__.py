"""From the cells of a column to ids, titles, numbers and times."""
