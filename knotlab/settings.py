"""How a host sets up the server, from `KNOTLAB_*` variables. docs/teaching.md lists them."""

import os
from dataclasses import dataclass
from pathlib import Path

from .errors import KnotlabError


@dataclass
class Settings:
    store: Path  # where uploads are kept
    content: Path | None = None  # a teacher's lessons and tables
    prefix: str = "/"  # the path under which the lab is served
    password: str = ""
    uploads: bool = True
    embed: str = ""  # the origins of the pages that may show the lab in a frame
    proxies: int = 0  # in front of the server, each of which adds to X-Forwarded-For
    hosts: tuple[str, ...] = ()  # further names under which a server on loopback may be reached

    @classmethod
    def from_environment(cls) -> "Settings":
        def setting(name: str) -> str:
            return os.environ.get(f"KNOTLAB_{name}", "").strip()

        if not (proxies := setting("PROXIES") or "0").isdecimal():
            raise KnotlabError(f"KNOTLAB_PROXIES is {proxies!r}. Set it to the number of proxies, such as 1.")
        return cls(
            store=Path(setting("STORE") or "~/.knotlab/uploads").expanduser(),
            content=Path(setting("CONTENT")).expanduser() if setting("CONTENT") else None,
            prefix=f"/{setting('PREFIX').strip('/')}/".replace("//", "/"),
            password=setting("PASSWORD"),
            uploads=setting("UPLOADS").lower() not in ("off", "no", "false", "0"),
            embed=setting("EMBED"),
            proxies=int(proxies),
            hosts=tuple(setting("HOSTS").split()),
        )


SETTINGS = Settings.from_environment()
