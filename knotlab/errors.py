"""The errors a user can cause."""


class KnotlabError(ValueError):
    """Bad input. The message names the cause and the remedy, and is safe to show."""


OUT_OF_DATE = "The page is out of date. Reload it."  # for a request that today's page would not send
