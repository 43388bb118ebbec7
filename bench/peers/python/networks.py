"""The networks of networks/networks.cpp in PyTorch, with the same weights.

Run by itself, it writes their outputs' shapes, flops and answers into workloads/networks.csv.
"""

import csv
import math
import random
from collections.abc import Callable
from pathlib import Path

import harness
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.functional import gelu, leaky_relu, max_pool2d, relu, relu6, silu

SAMPLES = 100


def uniform(shape: list[int], seed: int, device: torch.device) -> Tensor:
    operand = {"type": "f32", "shape": shape, "seed": seed, "scale": 1}
    return harness.values_of(operand, lambda n: torch.arange(n, device=device)).reshape(shape)


class Layers:
    """Makes each weight when the first run asks for it."""

    def __init__(self, weights: list[Tensor], gain: float) -> None:
        self.weights, self.gain, self.next = weights, gain, 0

    def take(self, x: Tensor, shape: list[int], deviation: float, centre: float = 0) -> Tensor:
        if self.next == len(self.weights):
            values = uniform(shape, self.next + 2, x.device) * (deviation * math.sqrt(3)) + centre
            self.weights.append(values.half().to(x.dtype))
        self.next += 1
        return self.weights[self.next - 1]

    def filter(self, x: Tensor, shape: list[int], fan_in: int, out: int) -> tuple[Tensor, Tensor]:
        return self.take(x, shape, self.gain / math.sqrt(fan_in)), self.take(x, [out], 0.1)

    def affine(self, x: Tensor, channels: int) -> tuple[Tensor, Tensor]:
        return self.take(x, [channels], 0.1, 1), self.take(x, [channels], 0.1)

    def conv(
        self, x: Tensor, out: int, kernel: int, stride: int = 1, dilation: int = 1, groups: int = 1
    ) -> Tensor:
        shape = [out, x.shape[1] // groups] + [kernel] * (x.dim() - 2)
        w, bias = self.filter(x, shape, math.prod(shape[1:]), out)
        function = functional.conv2d if x.dim() == 4 else functional.conv1d
        return function(x, w, bias, stride, dilation * (kernel // 2), dilation, groups)

    def deconv(self, x: Tensor, out: int, kernel: int, stride: int) -> Tensor:
        shape = [x.shape[1], out] + [kernel] * (x.dim() - 2)
        w, bias = self.filter(x, shape, x.shape[1] * (kernel // stride) ** (x.dim() - 2), out)
        function = functional.conv_transpose2d if x.dim() == 4 else functional.conv_transpose1d
        return function(x, w, bias, stride, (kernel - stride) // 2)

    def linear(self, x: Tensor, out: int) -> Tensor:
        return functional.linear(x, *self.filter(x, [out, x.shape[-1]], x.shape[-1], out))

    def group_norm(self, x: Tensor) -> Tensor:
        return functional.group_norm(x, 32, *self.affine(x, x.shape[1]))

    def layer_norm(self, x: Tensor) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self.affine(x, x.shape[-1]))

    def attention(self, x: Tensor, heads: int) -> Tensor:
        channels = x.shape[2]
        q, k, v = [self.linear(x, channels).unflatten(2, (heads, -1)) for _ in range(3)]
        mixed = functional.scaled_dot_product_attention(*[t.transpose(1, 2) for t in (q, k, v)])
        return self.linear(mixed.transpose(1, 2).flatten(2), channels)


def twice(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0)


def taesd(net: Layers, x: Tensor) -> Tensor:
    def block(x: Tensor) -> Tensor:
        y = relu(net.conv(relu(net.conv(x, 64, 3)), 64, 3))
        return relu(net.conv(y, 64, 3) + x)

    x = relu(net.conv(x, 64, 3))
    for _ in range(3):
        x = net.conv(twice(block(block(block(x)))), 64, 3)
    return net.conv(block(x), 3, 3)


def hifigan(net: Layers, x: Tensor) -> Tensor:
    def branch(y: Tensor, kernel: int) -> Tensor:
        for dilation in (1, 3, 5):
            inner = leaky_relu(net.conv(leaky_relu(y, 0.1), y.shape[1], kernel, 1, dilation), 0.1)
            y = net.conv(inner, y.shape[1], kernel) + y
        return y

    x = net.conv(x, 512, 7)
    for stride in (8, 8, 2, 2):
        x = net.deconv(leaky_relu(x, 0.1), x.shape[1] // 2, 2 * stride, stride)
        x = (branch(x, 3) + branch(x, 7) + branch(x, 11)) / 3
    return torch.tanh(net.conv(leaky_relu(x, 0.1), 1, 7) * 0.05)


def esrgan(net: Layers, x: Tensor) -> Tensor:
    def dense_block(x: Tensor) -> Tensor:
        parts = [x]
        for _ in range(4):
            parts.append(leaky_relu(net.conv(torch.cat(parts, 1), 32, 3), 0.2))
        return net.conv(torch.cat(parts, 1), 64, 3) * 0.2 + x

    y = x = net.conv(x, 64, 3)
    for _ in range(6):
        y = dense_block(dense_block(dense_block(y))) * 0.2 + y
    x = net.conv(y, 64, 3) + x
    for _ in range(2):
        x = leaky_relu(net.conv(twice(x), 64, 3), 0.2)
    return net.conv(leaky_relu(net.conv(x, 64, 3), 0.2), 3, 3)


def vae(net: Layers, x: Tensor) -> Tensor:
    def block(x: Tensor, channels: int) -> Tensor:
        skip = x if x.shape[1] == channels else net.conv(x, channels, 1)
        y = net.conv(silu(net.group_norm(x)), channels, 3)
        return net.conv(silu(net.group_norm(y)), channels, 3) + skip

    x = block(net.conv(x, 512, 3), 512)
    attended = net.attention(net.group_norm(x).flatten(2).transpose(1, 2), 1)
    x = block(x + attended.transpose(1, 2).reshape(x.shape), 512)
    for level, channels in enumerate((512, 512, 256, 128)):
        for _ in range(3):
            x = block(x, channels)
        if level < 3:
            x = net.conv(twice(x), channels, 3)
    return net.conv(silu(net.group_norm(x)), 3, 3)


def unet(net: Layers, x: Tensor) -> Tensor:
    def block(x: Tensor, channels: int) -> Tensor:
        return relu(net.conv(relu(net.conv(x, channels, 3)), channels, 3))

    skips = []
    for channels in (64, 128, 256, 512):
        skips.append(block(x, channels))
        x = max_pool2d(skips[-1], 2)
    x = block(x, 1024)
    for channels in (512, 256, 128, 64):
        x = block(torch.cat([skips.pop(), net.deconv(x, channels, 2, 2)], 1), channels)
    return net.conv(x, 2, 1)


def resnet50(net: Layers, x: Tensor) -> Tensor:
    x = max_pool2d(relu(net.conv(x, 64, 7, 2)), 3, 2, 1)
    for channels, count in ((64, 3), (128, 4), (256, 6), (512, 3)):
        for i in range(count):
            stride = 2 if i == 0 and channels > 64 else 1
            skip = net.conv(x, 4 * channels, 1, stride) if i == 0 else x
            x = relu(net.conv(relu(net.conv(x, channels, 1)), channels, 3, stride))
            x = relu(net.conv(x, 4 * channels, 1) + skip)
    return net.linear(x.mean((2, 3)), 1000)


def mobilenet(net: Layers, x: Tensor) -> Tensor:
    x = relu6(net.conv(x, 32, 3, 2))
    stages = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
    for stage, (channels, count, stride) in enumerate(stages):
        for i in range(count):
            y = relu6(net.conv(x, 6 * x.shape[1], 1)) if stage > 0 else x
            y = relu6(net.conv(y, y.shape[1], 3, stride if i == 0 else 1, 1, y.shape[1]))
            y = net.conv(y, channels, 1)
            x = y if i == 0 else y + x
    return net.linear(relu6(net.conv(x, 1280, 1)).mean((2, 3)), 1000)


def encoder(net: Layers, x: Tensor) -> Tensor:
    for _ in range(6):
        x = net.attention(net.layer_norm(x), 8) + x
        x = net.linear(gelu(net.linear(net.layer_norm(x), 2048)), 512) + x
    return x


BODIES: dict[str, Callable[[Layers, Tensor], Tensor]] = {
    body.__name__: body
    for body in (taesd, hifigan, esrgan, vae, unet, resnet50, mobilenet, encoder)
}


class Network:
    def __init__(self, name: str, gain_percent: int) -> None:
        self.body, self.gain = BODIES[name], gain_percent / 100
        self.weights: list[Tensor] = []

    def __call__(self, x: Tensor) -> Tensor:
        return self.body(Layers(self.weights, self.gain), x)


def answered(row: dict[str, str]) -> dict[str, str]:
    from torch.nn.attention import SDPBackend, sdpa_kernel
    from torch.utils.flop_counter import FlopCounterMode

    x = uniform([int(extent) for extent in row["input"].split("x")], 1, torch.device("cpu"))
    # The counter does not know the CPU's fused attention.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        y = Network(row["name"], int(row["gain_percent"]))(x)
    values, last = y.flatten(), y.numel() - 1
    offsets = [0, *sorted(random.Random(1).sample(range(1, last), SAMPLES - 2)), last]
    return row | {
        "output": "x".join(map(str, y.shape)),
        "flops": str(counter.get_total_flops()),
        "samples": " ".join(f"{offset} {values[offset]:.6g}" for offset in offsets),
    }


if __name__ == "__main__":
    torch.set_grad_enabled(False)
    table = Path(__file__).resolve().parents[2] / "workloads/networks.csv"
    rows = [answered(row) for row in csv.DictReader(table.read_text().splitlines())]
    table.write_text(
        "".join(",".join(cells) + "\n" for cells in [rows[0], *map(dict.values, rows)])
    )
