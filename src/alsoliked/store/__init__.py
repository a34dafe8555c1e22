"""All that is kept on disk: model files, event logs, erasures, and which rows were applied."""
