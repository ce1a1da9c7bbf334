"""From the bytes of each file format to a grid of cells, or to columns that the file names and types."""
