"""What a query gives: lists of indices, and the records, tables and files made from them."""
