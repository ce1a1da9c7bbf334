"""The inspector: a module for each tab, with its `view(lab)` and its actions."""
