"""Fits a small network to a sine, while its activation and that one's gradient are edited.

    train.py         edits a copy of activation.cu itself, and checks what follows
    train.py FILE    trains until Ctrl-C, while you edit FILE

The activation starts as the identity, with which the network can only draw a straight line.
"""

import contextlib
import itertools
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch

import gpuplug

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Activation(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def forward(
        context: Any, x: Any, function: gpuplug.Function, gradient: gpuplug.Function
    ) -> Any:
        context.save_for_backward(x)
        context.gradient = gradient
        return function(x)

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator,unused-ignore]
    def backward(context: Any, upstream: Any) -> Any:
        return context.gradient(*context.saved_tensors, upstream), None, None


def train(path: Path) -> Iterator[tuple[int, float]]:
    """Yields each step's version of the activation, and its loss."""
    activation = gpuplug.load(path, watch=True)
    gradient = gpuplug.find("gradient")

    torch.manual_seed(0)
    x = torch.linspace(-3, 3, 256, device=DEVICE).unsqueeze(1)
    y = torch.sin(2 * x)
    first, second = torch.nn.Linear(1, 64).to(DEVICE), torch.nn.Linear(64, 1).to(DEVICE)
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], lr=0.02)
    for step in itertools.count():
        optimizer.zero_grad()
        with gpuplug.hold():  # no edit comes between the two passes
            version = activation.version
            hidden = Activation.apply(first(x), activation, gradient)
            loss = torch.nn.functional.mse_loss(second(hidden), y)
            loss.backward()
        optimizer.step()
        if step % 200 == 0:
            print(f"step {step}: version {version}, loss {loss.item():.4f}", flush=True)
        yield version, loss.item()


def least_loss(steps: Iterator[tuple[int, float]], count: int) -> float:
    return min(loss for _, loss in itertools.islice(steps, count))


def edit_and_check(path: Path) -> None:
    steps = train(path)
    before = least_loss(steps, 400)

    print("saving the activation as tanh, with its gradient")
    path.write_text(
        path.read_text()
        .replace("return x;", "return tanhf(x);")
        .replace("return upstream;", "return upstream * (1 - tanhf(x) * tanhf(x));")
    )
    if not any(version == 2 for version, _ in itertools.islice(steps, 100_000)):
        sys.exit("the edit did not go live")
    after = least_loss(steps, 800)
    print(f"on {DEVICE}, the loss fell from {before:.4f} to {after:.4f}")
    if not after < before / 20:
        sys.exit("it should have fallen to a twentieth")


def main() -> None:
    if len(sys.argv) > 1:
        with contextlib.suppress(KeyboardInterrupt):
            for _ in train(Path(sys.argv[1])):
                continue
        return
    with tempfile.TemporaryDirectory() as directory:
        edit_and_check(Path(shutil.copy(Path(__file__).with_name("activation.cu"), directory)))


if __name__ == "__main__":
    main()
