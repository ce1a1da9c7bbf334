"""An analysis as a link or a saved file."""
