"""What the comparisons share: where the peers live, and how a contender is built and run."""

import os
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
PEERS = Path(os.environ.get("PEERS_DIR", CACHE / "goccl-peers"))
ISOLATE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def build(source: str, target: Path) -> None:
    if subprocess.run(["go", "build", "-o", target, source], check=False).returncode:
        sys.exit(f"{target.name} does not build")


def run_isolated(name: str, command: list[str]) -> str:
    """Returns the output of a command, which may start with variables, in a network that holds only loopback."""
    argv = ["timeout", "-k", "5", "300", *ISOLATE, "env", *command]
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        sys.exit(f"{done.stdout[-1000:]}{done.stderr[-2000:]}\n{name} exited with status {done.returncode}")
    return done.stdout
