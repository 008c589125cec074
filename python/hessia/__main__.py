"""`python -m hessia`."""

import sys

from hessia.cli import main

if __name__ == "__main__":
    sys.exit(main())
