"""Times Gloo's collectives, through torch.distributed, by the method in README.md.

Usage: torchrun --nproc-per-node N torch_bench.py OP[,OP...] BYTES[,BYTES...]
Prints CSV: op,ranks,bytes,microseconds,0.
"""

import sys
import time
from collections.abc import Callable

import torch
import torch.distributed as dist

ROUNDS = 3
ROUND_US = 20e3
BACK_TO_BACK_MAX = 4096


def operation(op: str, src: torch.Tensor) -> Callable[[], object]:
    return {
        "allreduce": lambda: dist.all_reduce(src),
        "barrier": lambda: dist.barrier(),
    }[op]


def round_us(call: Callable[[], object], src: torch.Tensor, iters: int) -> float:
    """Returns the slowest rank's mean time per call."""
    if src.nbytes <= BACK_TO_BACK_MAX:
        src.zero_()
        dist.barrier()
        start = time.perf_counter()
        for _ in range(iters):
            call()
        total = time.perf_counter() - start
    else:
        total = 0.0
        for i in range(iters):
            src.fill_(i & 7)
            dist.barrier()
            start = time.perf_counter()
            call()
            total += time.perf_counter() - start
    slowest = torch.tensor([total / iters * 1e6], dtype=torch.float64)
    dist.all_reduce(slowest, dist.ReduceOp.MAX)
    return float(slowest.item())


def measure(op: str, size: int) -> list[float]:
    src = torch.zeros(size // 4)
    call = operation(op, src)
    round_us(call, src, 4)
    iters = max(4, int(ROUND_US / round_us(call, src, 4)))
    return [round_us(call, src, iters) for _ in range(ROUNDS)]


def main() -> None:
    ops, sizes = sys.argv[1:]
    torch.set_num_threads(1)
    dist.init_process_group("gloo")
    ranks = dist.get_world_size()
    for op in ops.split(","):
        for size in [0] if op == "barrier" else map(int, sizes.split(",")):
            for micros in measure(op, size):
                if dist.get_rank() == 0:
                    print(f"{op},{ranks},{size},{micros:.3f},0", flush=True)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
