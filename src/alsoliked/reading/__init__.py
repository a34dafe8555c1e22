"""Files and frames in, events out."""
