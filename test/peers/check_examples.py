"""Checks the examples unet, preprocess and search against PyTorch, at realistic sizes.

    check_examples.py FOLDER_OF_PROGRAMS [--write-sample]

WEFT_DEVICE picks the device. --write-sample renews the small inputs and PyTorch's answers in
test/data/examples, which the ordinary tests use.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

SAMPLE = Path(__file__).resolve().parents[1] / "data" / "examples"


def block(inputs: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (inputs, outputs):
        conv = nn.Conv2d(channels, outputs, 3, padding=1, bias=False)
        norm = nn.BatchNorm2d(outputs, momentum=1.0)
        nn.init.uniform_(norm.weight, 0.5, 1.5)
        nn.init.uniform_(norm.bias, -0.5, 0.5)
        layers += [conv, norm, nn.ReLU()]
    return nn.Sequential(*layers)


class UNet(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.down1 = block(3, width)
        self.down2 = block(width, 2 * width)
        self.bottom = block(2 * width, 4 * width)
        self.enlarge2 = nn.ConvTranspose2d(4 * width, 2 * width, 2, stride=2)
        self.up2 = block(4 * width, 2 * width)
        self.enlarge1 = nn.ConvTranspose2d(2 * width, width, 2, stride=2)
        self.up1 = block(2 * width, width)
        self.head = nn.Conv2d(width, 3, 1, bias=True)

    def forward(self, pictures: Tensor) -> Tensor:
        fine = self.down1(pictures)
        coarse = self.down2(functional.max_pool2d(fine, 2))
        x = self.bottom(functional.max_pool2d(coarse, 2))
        x = self.up2(torch.cat([coarse, self.enlarge2(x)], 1))
        scores: Tensor = self.head(self.up1(torch.cat([fine, self.enlarge1(x)], 1)))
        return scores


def make_unet(folder: Path, width: int, size: tuple[int, int]) -> dict[str, Tensor]:
    model, pictures = UNet(width), torch.rand(2, 3, *size)
    model(pictures)  # in training mode, which gives the batch norms their statistics
    save_file(model.eval().half().state_dict(), folder / "unet.safetensors")
    np.save(folder / "pictures.npy", pictures.numpy())
    scores = model.double()(pictures.double())
    return {"probabilities": scores.softmax(1).float(), "mask": scores.argmax(1).byte()}


def make_preprocess(folder: Path, height: int, width: int) -> Tensor:
    frame = torch.randint(0, 256, (height, width, 3), dtype=torch.uint8)
    np.save(folder / "frame.npy", frame.numpy())
    rows, columns = (round(extent * 640 / max(height, width)) for extent in (height, width))
    rgb = frame.flip(2).permute(2, 0, 1)[None].double()
    fitted = functional.interpolate(rgb, (rows, columns), mode="bilinear")
    top, left = (640 - rows) // 2, (640 - columns) // 2
    boxed = functional.pad(fitted, (left, 640 - columns - left, top, 640 - rows - top), value=114)
    mean, deviation = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    result: Tensor = (boxed / 255 - mean) / deviation
    return result.float()


def make_search(folder: Path, rows: int, length: int) -> Tensor:
    embeddings, queries = torch.randn(rows, length).half(), torch.randn(4, length).half()
    np.save(folder / "embeddings.npy", embeddings.numpy())
    np.save(folder / "queries.npy", queries.numpy())
    return (
        functional.normalize(queries.double()) @ functional.normalize(embeddings.double()).T
    ).float()


def check(programs: Path, folder: Path) -> None:
    def run(program: str, *files: str) -> Path:
        paths = [folder / name for name in (*files, "result")]
        output = subprocess.run([programs / program, *paths], check=True, stdout=subprocess.PIPE)
        print(f"{program}: {output.stdout.decode().splitlines()[0]}")
        return paths[-1]

    def agree(what: str, ours: Tensor, theirs: Tensor, limit: float) -> None:
        print(f"  {what}: largest difference {(ours - theirs).abs().max():.2g}, limit {limit}")
        torch.testing.assert_close(ours.float(), theirs, atol=limit, rtol=0)

    # Near ties may go either way, so a choice is judged by the value that PyTorch gives it.
    theirs = make_unet(folder, 16, (128, 192))["probabilities"]
    ours = load_file(run("unet", "unet.safetensors", "pictures.npy"))
    agree("probabilities", ours["probabilities"], theirs, 1e-5)
    agree("mask", theirs.gather(1, ours["mask"][:, None])[:, 0], theirs.amax(1), 2e-5)

    for height, width in ((1080, 1920), (501, 333)):
        theirs = make_preprocess(folder, height, width)
        # Below 4, half rounds by at most 2^-10.
        agree("input", torch.from_numpy(np.load(run("preprocess", "frame.npy"))), theirs, 1e-3)

    theirs = make_search(folder, 100_000, 256)
    ours = load_file(run("search", "embeddings.npy", "queries.npy"))
    agree("cosines", ours["cosines"], theirs.topk(10).values, 2e-4)
    agree("rows", theirs.gather(1, ours["rows"]), theirs.topk(10).values, 4e-4)


def write_sample() -> None:
    SAMPLE.mkdir(exist_ok=True)
    answers = make_unet(SAMPLE, 4, (12, 20))
    answers["every 23rd pixel"] = make_preprocess(SAMPLE, 45, 70)[..., ::23, ::23].contiguous()
    best = make_search(SAMPLE, 200, 24).topk(10)
    answers |= {"cosines": best.values, "rows": best.indices}
    save_file(answers, SAMPLE / "pytorch_answers.safetensors")


def main() -> None:
    torch.set_grad_enabled(False)
    torch.manual_seed(1)
    if "--write-sample" in sys.argv:
        write_sample()
    with tempfile.TemporaryDirectory() as folder:
        check(Path(sys.argv[1]), Path(folder))


if __name__ == "__main__":
    main()
