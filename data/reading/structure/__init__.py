"""Which rows and columns of a grid make the table, and what its columns are called."""
