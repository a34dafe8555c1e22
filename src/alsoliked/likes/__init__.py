"""The schema of events, the ledger, the indexes of users and items, and the sparse matrix."""
