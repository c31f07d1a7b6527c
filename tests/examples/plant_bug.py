"""Copies a source file with one piece of its text replaced.

usage: plant_bug.py SOURCE COPY OLD NEW
"""

import sys
from pathlib import Path

source, copy, old, new = sys.argv[1:]
text = Path(source).read_text()
if text.count(old) != 1:
    sys.exit(f"{source} must have '{old}' once, but has it {text.count(old)} times")
Path(copy).write_text(text.replace(old, new))
