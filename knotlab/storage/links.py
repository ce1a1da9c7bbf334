"""An analysis as text: JSON for files, and a token for the page's address.

A token is `<version>.<payload>`, the payload being deflated JSON in URL-safe base64. While an analysis
rests on a private upload, or holds a teacher's answers, the token is `<version>p.<payload>`, encrypted
(AES-SIV) with a key that only that browser's cookie gives, so even its column names stay private.
"""

import base64
import hashlib
import json
import zlib
from dataclasses import replace
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from pydantic import TypeAdapter, ValidationError

from knotlab.analysis.requests import HOLDOUT, SEED
from knotlab.analysis.state import Analysis
from knotlab.errors import KnotlabError
from knotlab.limits import LIMITS
from knotlab.models.design.knots import check_count
from knotlab.models.rules import checked

from .migration import migrate_json

VERSION = 2
MOST_JSON = 2_000_000
SHORT_TOKEN = 4000  # the tokens that are remembered, so that the frames of a drag parse theirs once
_ADAPTER = TypeAdapter(Analysis)


def checked_version(version: object, what: str, newest: int = VERSION) -> int:
    if isinstance(version, int) and version > newest:
        raise KnotlabError(f"This {what} was made by a newer knotlab (format {version}). Upgrade to open it.")
    if not isinstance(version, int) or version < 1:
        raise damaged_error(what)
    return version


def damaged_error(what: str) -> KnotlabError:
    return KnotlabError(f"This {what} is damaged or cut short. Ask for it again.")


def to_json(analysis: Analysis) -> bytes:
    return _ADAPTER.dump_json(analysis, exclude_defaults=True)


def from_json(text: bytes, version: int, what: str) -> Analysis:
    if version < VERSION:
        try:
            text = json.dumps(migrate_json(json.loads(text), version)).encode()
        except (AttributeError, LookupError, TypeError, ValueError, RecursionError):
            raise damaged_error(what) from None
    try:
        return checked_analysis(_ADAPTER.validate_json(text))
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
        raise (cause if isinstance(cause, KnotlabError) else damaged_error(what)) from None


def checked_analysis(analysis: Analysis) -> Analysis:
    """Enforce the limits on an analysis, wherever it came from."""
    count = len(analysis.cards)
    LIMITS.check("models", count, f"The analysis would have {count} models", "Remove one first.")
    rows = max(len(analysis.excluded), len(analysis.view.picked))
    LIMITS.check("exclusions", rows, f"That is {rows:,} rows picked by hand", "Use a filter instead.")
    LIMITS.check("filters", len(analysis.filters), f"That is {len(analysis.filters)} filters", "Remove one.")
    for card in analysis.cards:
        check_count(card.spec.count_beside(()))
        knots = len(card.spec.knots or ())
        LIMITS.check("terms", knots, f"The model's groups have {knots:,} knots", "Use fewer.")
    HOLDOUT.checked(analysis.holdout)
    SEED.checked(analysis.seed)
    if len({card.id for card in analysis.cards}) < count or any(
        c.spec.find_knots is not None for c in analysis.cards
    ):
        raise damaged_error("analysis")
    return replace(analysis, cards=tuple(replace(card, spec=checked(card.spec)) for card in analysis.cards))


def _cipher(browser: str) -> AESSIV:
    return AESSIV(hashlib.sha256(b"link" + browser.encode()).digest())


def to_token(analysis: Analysis, browser: str) -> str:
    head, payload = str(VERSION), zlib.compress(to_json(analysis), 9)
    if analysis.private:
        head, payload = f"{head}p", _cipher(browser).encrypt(payload, None)
    return f"{head}.{base64.urlsafe_b64encode(payload).decode().rstrip('=')}"


def from_token(token: str, browser: str) -> Analysis:
    return (_parse_cached if len(token) < SHORT_TOKEN else _parse)(token, browser)


def _parse(token: str, browser: str) -> Analysis:
    head, _, body = token.partition(".")
    digits = head.removesuffix("p")
    version = checked_version(int(digits) if digits.isdecimal() and len(digits) < 6 else None, "link")
    try:
        payload = base64.urlsafe_b64decode(body + "==")
        if head.endswith("p"):
            payload = _cipher(browser).decrypt(payload, None)
        text = zlib.decompressobj().decompress(payload, MOST_JSON)
    except InvalidTag:
        raise KnotlabError(
            "This address opens only in the browser that uploaded its table or set its homework. "
            "Ask for the link that Share gives, or for the students' link."
        ) from None
    except (ValueError, zlib.error):
        raise damaged_error("link") from None
    return from_json(text, version, "link")


_parse_cached = lru_cache(maxsize=256)(_parse)
