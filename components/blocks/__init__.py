"""What every panel is built from: widgets, figures, colours and events."""
