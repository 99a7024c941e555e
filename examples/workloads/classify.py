"""Trains a small classifier, with no annotations.  classify.py before|after|long

"before" puts each batch together on the host, sample by sample. "after" keeps the data on the GPU.
Both save a checkpoint in step 41. "long" is "after" with a log that costs more as the run goes on,
and it runs until the file "stop" exists.
"""
import itertools
import os
import statistics
import sys

import torch

mode = sys.argv[1]
torch.manual_seed(0)
features, labels = torch.randn(8192, 512), torch.randint(10, (8192,))
model = torch.nn.Sequential(torch.nn.Linear(512, 4096), torch.nn.ReLU(), torch.nn.Linear(4096, 4096),
                            torch.nn.ReLU(), torch.nn.Linear(4096, 10)).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.01)
if mode != "before":
    features, labels = features.cuda(), labels.cuda()
losses: list[float] = []


def load_batch() -> tuple[torch.Tensor, torch.Tensor]:
    chosen = torch.randint(len(labels), (512,), device=labels.device)
    if mode == "before":
        return torch.stack([features[i] for i in chosen]).cuda(), labels[chosen].cuda()
    return features[chosen], labels[chosen]


def log(loss: float) -> str:
    losses.append(loss)
    return f"median loss {statistics.median(losses if mode == 'long' else losses[-10:]):.3f}"


for step in itertools.count():
    x, y = load_batch()
    loss = torch.nn.functional.cross_entropy(model(x), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    report = log(loss.item())
    if step == 41:
        torch.save(model.state_dict(), "checkpoint.pt")
        print(report, flush=True)
    if os.path.exists("stop") if mode == "long" else step == 79:
        break
