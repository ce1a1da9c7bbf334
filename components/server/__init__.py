"""The Dash app, its routes, and serving it."""
