"""The page: Dash panels, figures and callbacks."""
