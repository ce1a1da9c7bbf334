"""The left column: the table, its filters and the model cards."""
