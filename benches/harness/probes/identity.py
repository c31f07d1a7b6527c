"""A certificate and its key, for one start of a server that has TLS."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..model import RunError


@dataclass(frozen=True)
class Identity:
    certificate: Path
    key: Path


@contextmanager
def self_signed() -> Iterator[Identity]:
    with tempfile.TemporaryDirectory() as directory:
        identity = Identity(Path(directory, "certificate.pem"), Path(directory, "key.pem"))
        command = ["openssl", "req", "-x509", "-subj", "/CN=localhost", "-days", "1", "-nodes"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-out", str(identity.certificate), "-keyout", str(identity.key)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise RunError(f"openssl made no certificate: {done.stderr.strip()}")
        yield identity
