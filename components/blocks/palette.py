"""The colours of data and models: after Okabe and Ito, so that colour-blind readers can tell them apart."""

COLOURS = ("#7a8594", "#cc79a7", "#d55e00", "#0072b2", "#009e73", "#e69f00", "#56b4e9")
GROUPS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a8594", "#8c6d31")
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "cross")
POINT = "#52627a"
BINS = "#1d2633"
FADED = "#a9b1bc"
PICKED = "#e3008c"
TRUTH = "#009e73"
INK = "#3b4656"
GRID = "rgba(128,140,160,0.18)"


def colour(card: int) -> str:
    return COLOURS[(card - 1) % len(COLOURS)]


def dashed(card: int) -> bool:
    """Past the last colour they repeat, with dashes."""
    return card > len(COLOURS)


def group_colour(level: int) -> str:
    return GROUPS[level % len(GROUPS)]


def group_symbol(level: int) -> str:
    return SYMBOLS[level % len(SYMBOLS)]


def darkened(hex_colour: str) -> str:
    return "#" + bytes(part // 3 for part in bytes.fromhex(hex_colour[1:])).hex()


def translucent(hex_colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(hex_colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"
