"""Where the sources and the built programs are."""

from pathlib import Path

BENCHES = Path(__file__).resolve().parents[1]
BUILD = BENCHES.parent / "build"
DOCS = BENCHES.parent / "docs"
PEERS = BUILD / "peers"
