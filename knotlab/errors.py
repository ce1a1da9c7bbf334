"""The errors a user can cause."""


class KnotlabError(ValueError):
    """Bad input. The message names the cause and the remedy, and is safe to show."""
