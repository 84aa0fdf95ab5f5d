#!/usr/bin/env python3
"""Measures goccl's one-sided operations beside UCX's in one run; see README.md. Run from the project's root."""

import argparse
import csv
import json
import os
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from typing import NamedTuple

from harness import PEERS, build, run_isolated

MIB = 1 << 20
COPY = "copy"
# Runs the server $1 on core $2, and once it listens the client on core $3 with the other arguments.
UCX_PAIR = """
perftest=$1 server_core=$2 client_core=$3; shift 3
"$perftest" -c "$server_core" >&2 & server=$!
until [ -n "$(ss -Hltn)" ]; do kill -0 $server || exit; sleep 0.01; done
"$perftest" 127.0.0.1 -c "$client_core" -f -v "$@" || { kill $server; exit 1; }
wait $server
"""


class Case(NamedTuple):
    """A row of the table."""

    op: str
    size: int
    producers: int
    peer: str  # a test of ucx_perftest, or COPY
    iters: int  # on either side, over all producers


class Setting(NamedTuple):
    """A way to run UCX."""

    tls: str
    options: str = ""

    def __str__(self) -> str:
        return f"{self.tls} {self.options}".strip()


def cases(net: str) -> list[Case]:
    """Returns the rows, with iterations enough for some tenths of a second on the slower side."""
    trips, puts, large = (500_000, 4_000_000, COPY) if net == "shm" else (10_000, 64_000, "ucp_put_bw")
    return [
        Case("putnotify", 8, 1, "ucp_put_lat", trips),
        Case("get", 8, 1, "ucp_get", trips // 2),
        Case("fetchadd", 8, 1, "ucp_fadd", trips),
        Case("put", 8, 1, "ucp_put_bw", puts),
        Case("put", 8, 16, "ucp_put_bw", puts),
        Case("put", MIB, 1, large, 512),
        Case("put", 16 * MIB, 1, large, 32),
    ]


def settings(net: str, case: Case) -> list[Setting]:
    """Returns the settings of which one may be UCX's best."""
    if net == "shm":
        return [Setting("sm,self"), Setting("posix,sysv,self")]
    if case.size >= MIB:
        return [Setting("tcp,self"), Setting("tcp,self", "-O 4")]
    return [Setting("tcp,self")]


def warmup(iters: int) -> int:
    return max(iters // 10, 1)


def time_goccl(goccl: Path, net: str, case: Case) -> tuple[float, float | None]:
    """Returns the µs per operation, and per copy of the same size if bench measures that."""
    iters = case.iters // case.producers
    flags = f"-n 2 -b {case.size} -e {case.size} --iters {iters} -w {warmup(iters)} --json"
    if case.producers > 1:
        flags += f" --producers {case.producers}"
    output = run_isolated("goccl", [f"GOCCL_TRANSPORT={net}", str(goccl), "bench", case.op, *flags.split()])
    (row,) = json.loads(output)["rows"]
    copy_gbs = row["one_sided"]["copy_gbs"]
    return row["out_of_place"]["time_us"], case.size / copy_gbs / 1e3 if copy_gbs else None


def time_ucx(setting: Setting, case: Case) -> float:
    """Returns the µs per operation."""
    cores = sorted(os.sched_getaffinity(0))
    flags = f"-t {case.peer} -s {case.size} -n {case.iters} -w {warmup(case.iters)} {setting.options}"
    pair = ["sh", "-c", UCX_PAIR, "-", f"{PEERS}/openmpi/bin/ucx_perftest", str(cores[-1]), str(cores[0])]
    output = run_isolated("ucx_perftest", [f"UCX_TLS={setting.tls}", *pair, *flags.split()])
    (row,) = csv.DictReader(output.splitlines()[-2:])
    micros = float(row["overall_lat"])
    return micros if micros > 1 else 1e6 / float(row["overall_mr"])  # whichever has more digits


def compare(goccl: Path, net: str, case: Case, repeats: int) -> None:
    """Prints a row, after the contenders have taken turns at it."""
    ours: list[float] = []
    theirs: dict[str, list[float]] = defaultdict(list)
    for _ in range(repeats):
        micros, copy_micros = time_goccl(goccl, net, case)
        ours.append(micros)
        if case.peer == COPY and copy_micros:
            theirs[COPY].append(copy_micros)
            continue
        for setting in settings(net, case):
            theirs[f"{case.peer} {setting}"].append(time_ucx(setting, case))
    best = min(theirs, key=lambda name: median(theirs[name]))
    our, their = median(ours), median(theirs[best])
    figures = f"{figure(case, our):>16}{figure(case, their):>16}{their / our:>9.2f}x"
    print(f"{net:<5}{case.op:<10}{case.size:>9}{case.producers:>10}{figures}  {best}", flush=True)


def figure(case: Case, micros: float) -> str:
    """Returns a time per operation in the unit that suits the row."""
    if case.op != "put":
        return f"{micros:.3f} µs"
    if case.size < MIB:
        return f"{1 / micros:.3f} M/s"
    return f"{case.size / micros / 1e3:.2f} GB/s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--net", choices=["shm", "tcp"], nargs="+", default=["shm", "tcp"], help="transports")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each contender, interleaved")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")

    with tempfile.TemporaryDirectory() as tmp:
        goccl = Path(tmp, "goccl")
        build("./cmd/goccl", goccl)
        print(f"{'net':<5}{'median':<10}{'bytes':>9}{'producers':>10}{'goccl':>16}{'peer':>16}{'speed-up':>10}  over")
        for net in args.net:
            for case in cases(net):
                compare(goccl, net, case, args.repeats)


if __name__ == "__main__":
    main()
