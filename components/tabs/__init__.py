"""One module for each tab: its `view(lab)` and its actions."""
