"""From data to a snapshot, and from one snapshot to the next: fit, update, forget and save."""
