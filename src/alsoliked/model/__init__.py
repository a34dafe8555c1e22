"""The Model: settings, fitting, queries, results and the file format."""
