"""Id maps, the ledger, and the sparse matrix both ways round."""
