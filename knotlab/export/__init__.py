"""What a user takes away: equations, scripts, tables and reports."""
