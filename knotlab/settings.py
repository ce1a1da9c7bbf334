"""How a host sets up the server, from `KNOTLAB_*` variables. docs/teaching.md lists them."""

import os
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Settings:
    store: Path  # where uploads are kept
    content: Path | None = None  # a teacher's lessons and tables
    prefix: str = "/"  # the path under which the lab is served
    password: str = ""
    uploads: bool = True
    embed: str = ""  # the origins of the pages that may show the lab in a frame

    @classmethod
    def from_environment(cls) -> "Settings":
        def setting(name: str) -> str:
            return os.environ.get(f"KNOTLAB_{name}", "").strip()

        return cls(
            store=Path(setting("STORE") or "~/.knotlab/uploads").expanduser(),
            content=Path(setting("CONTENT")).expanduser() if setting("CONTENT") else None,
            prefix=f"/{setting('PREFIX').strip('/')}/".replace("//", "/"),
            password=setting("PASSWORD"),
            uploads=setting("UPLOADS").lower() not in ("off", "no", "false", "0"),
            embed=setting("EMBED"),
        )


SETTINGS = Settings.from_environment()
