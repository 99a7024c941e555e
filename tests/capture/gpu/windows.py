"""Trains by replaying CUDA graphs, and prints a digest of the result.  windows.py ROUNDS | FILE

Each round has a range called "wanted", which ends while its work is in flight, and then more work
outside it. Both graphs are made outside those ranges: one before the first, and one halfway. Given
the name of a file, it prints "ready", and runs until that exists.
"""
import hashlib
import itertools
import os
import sys
import time

import torch

torch.manual_seed(1)
model = torch.nn.Sequential(torch.nn.Linear(512, 1024), torch.nn.ReLU(), torch.nn.Linear(1024, 512)).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
batch = torch.randn(512, 512, device="cuda")


def step() -> None:
    optimizer.zero_grad()
    (model(batch) - batch).square().mean().backward()
    optimizer.step()


def capture() -> torch.cuda.CUDAGraph:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph


def work() -> None:
    batch.normal_()
    graphs[0].replay()
    graphs[-1].replay()


graphs = [capture()]
work()
rounds = int(sys.argv[1]) if sys.argv[1].isdigit() else 0
print("ready", flush=True)
for number in range(rounds) if rounds else itertools.count():
    if not rounds and os.path.exists(sys.argv[1]):
        break
    if number == rounds // 2:
        graphs.append(capture())
    torch.cuda.nvtx.range_push("wanted")
    work()
    torch.cuda.nvtx.range_pop()
    for _ in range(6):  # so that CUPTI is switched off between launches, and long enough for that
        work()
        time.sleep(0.01)

with open("/proc/self/maps") as maps:
    print("loaded", *dict.fromkeys(line.split("/")[-1].strip() for line in maps if "libcupti" in line))
sums = [parameter.double().sum().item() for parameter in model.parameters()]
print("digest", hashlib.sha1(repr(sums).encode()).hexdigest())
