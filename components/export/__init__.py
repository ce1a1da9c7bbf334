"""Downloads, the report and shared links."""
