"""`python app.py` serves the lab on this machine. A production server imports `server` from here."""

import sys

if __name__ == "__main__":
    from knotlab.cli import main

    sys.exit(main())

from knotlab.components.server.app import create_app

server = create_app().server
