"""From the cells of a column to numbers, dates, logicals or text."""
