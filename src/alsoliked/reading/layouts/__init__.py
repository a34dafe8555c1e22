"""Tables that are not a row for each event: lists, baskets and grids."""
