"""From bytes and objects to tables: a file for each format."""
