"""The errors a user can cause."""


class KnotlabError(ValueError):
    """Bad input. The message names the cause and the remedy, and is safe to show."""


class LimitError(KnotlabError):
    """Input past one of the host's limits."""


class TooSlowError(KnotlabError):
    """Work that passed its deadline. It says nothing about the data, so it is never cached."""


OUT_OF_DATE = "The page is out of date. Reload it."  # for a request that today's page would not send
