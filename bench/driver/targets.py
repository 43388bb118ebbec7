"""What is compared with what, and the ratio that weft aims for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from results import Problem


@dataclass(frozen=True)
class Peer:
    """A time to compare with: `implementation`'s on the same problem, or one derived from it."""

    label: str
    implementation: str | None
    problem: Callable[[str], str] = lambda name: name
    # From the measured seconds, the problem that they belong to, and ours.
    adjust: Callable[[float, Problem, Problem], float] = lambda seconds, _theirs, _ours: seconds


@dataclass(frozen=True)
class Row:
    """The geometric mean of the fastest peer's time over weft's, on the problems that match."""

    group: str
    title: str
    pattern: str
    against: str
    peers: list[Peer]
    target: float | None = None
    floor: float | None = None  # for each shape
    subject: str = "weft"
    published: bool = True

    def covers(self, name: str) -> bool:
        return re.match(self.pattern, name) is not None


def named(*implementations: str) -> list[Peer]:
    return [Peer(name, name) for name in implementations]


def weft_on(old: str, new: str, times: float = 1) -> list[Peer]:
    """weft itself, on a related problem."""
    return [Peer(new, "weft", lambda name: name.replace(old, new), lambda s, _t, _o: s * times)]


def at_rate_of(limit: str, implementation: str) -> list[Peer]:
    """The time that the work would take at one of the machine's measured limits."""

    def adjust(seconds: float, theirs: Problem, ours: Problem) -> float:
        return seconds * (ours.flops / theirs.flops if theirs.flops else ours.bytes / theirs.bytes)

    return [Peer(limit, implementation, lambda _: f"machine/limit/{limit}", adjust)]


def stated(seconds_for: Callable[[Problem], float]) -> list[Peer]:
    return [Peer("stated", None, adjust=lambda _s, _t, ours: seconds_for(ours))]


def bare_enqueues(problem: str, allowance: float = 0) -> list[Peer]:
    label = f"bare+{allowance * 1e6:g}us" if allowance else "bare"
    return [Peer(label, "bare", lambda _: problem, lambda seconds, *_: seconds + allowance)]


def network_rows(
    title: str, pattern: str, torch: list[Peer], target: float | None = None
) -> list[Row]:
    ways = {"plain_nchw": "NCHW", "plain_nhwc": "channels-last", "compiled": "compiled"}
    against, plain = "PyTorch" if torch else "", named("plain_nchw", "plain_nhwc")

    def goal(way: str) -> float | None:
        return target if way == "compiled" else None

    return [
        *(
            Row("networks", f"{title}, {name}", pattern, against, torch, goal(way), subject=way)
            for way, name in ways.items()
        ),
        Row(
            "networks", f"{title}, compiled", pattern, "plain, at best", plain, None, 1, "compiled"
        ),
    ]


def norm_rows(against: str, peers: list[Peer]) -> list[Row]:
    return [
        Row("norms", f"{operation}, {name}", f"norms/{operation}_{element}", against, peers, 0.7)
        for operation in ("layer_norm", "rms_norm", "group_norm", "log_softmax")
        for element, name in (("f32", "float"), ("f16", "half"))
    ]


BLAS = named("openblas", "onednn", "onednn_sgemm")
ONEDNN, OPENCV, LOOP = named("onednn"), named("opencv"), named("loop")
CUBLAS, TORCH = named("cublas"), named("torch")
COPY = at_rate_of("copy", "bare")
TORCH_AT_BEST = named("torch", "torch_nchw")
ON_REQUEST = "torch.compile"  # this group takes many minutes, so it runs only if it is named
UP_TO_2048 = "(?!4096)"
NCHW, NHWC = "deconvolutions/f32_nchw", "deconvolutions/f32_nhwc"
HALF_NCHW, HALF_NHWC = "deconvolutions/f16_nchw", "deconvolutions/f16_nhwc"
OVER_20_MB = "resize/.*/(hd_to_4k|segmentation|pyramid|decoder)"

ASSIGNMENT, REPLAY = "overheads/tiny/assign16", "compiler/replay/100_launches"

# fmt: off
PLANNING = [
    Row("planning", "Planning 1,000 nodes", "compiler/planning/1000_", "20 ms",
        stated(lambda _: 20e-3), 1.0),
    Row("planning", "Planning 10,000 nodes", "compiler/planning/10000_", "ten times 1,000 nodes",
        weft_on("10000", "1000", 10)),
]

CPU = [
    Row("products", "The 67 products, float", "products/f32", "OpenBLAS, oneDNN", BLAS, 1.0, 0.8),
    Row("products", "The 67 products, float", "products/f32", "OpenBLAS", named("openblas"), 0.7),
    Row("large", "Large products, float", f"large/f32/{UP_TO_2048}", "OpenBLAS, oneDNN", BLAS,
        0.95),
    Row("large", "Large products, double", f"large/f64/{UP_TO_2048}", "OpenBLAS",
        named("openblas"), 0.95),
    Row("half", "Products, half", f"(products|large)/f16/{UP_TO_2048}", "weft in float",
        weft_on("f16", "f32"), 0.9),
    Row("deconvolutions", "Deconvolutions, NCHW", NCHW, "oneDNN", ONEDNN, 1.8, 0.9),
    Row("deconvolutions", "Deconvolutions, NCHW", NCHW, "oneDNN, free to reorder",
        named("onednn", "onednn_reordered")),
    Row("deconvolutions", "Deconvolutions, channels-last", NHWC, "oneDNN", ONEDNN, 1.3, 0.85),
    Row("deconvolutions", "Deconvolutions, both layouts", "deconvolutions/f32", "the FMA ceiling",
        at_rate_of("fma", "loop"), 0.35),
    Row("convolutions", "Convolutions, channels-last", "convolutions/f32_nhwc", "PyTorch", TORCH,
        floor=0.95),
    Row("resize", "Resize", "resize", "OpenCV", OPENCV, 1.5, 0.9),
    Row("shrink", "Antialiased 8-bit shrinking", "shrink/smooth", "Pillow", named("pillow"), 3.0),
    Row("shrink", "Area shrinking", "shrink/area", "OpenCV", OPENCV, 1.0),
    Row("reductions", "Reductions and l2_normalize", "reductions", "moving the bytes", LOOP, 0.85),
    Row("reductions", "sum_square", "reductions/sum_square", "the read rate",
        at_rate_of("read", "loop"), 0.7),
    Row("elementwise", "Elementwise", "elementwise", "Eigen, xtensor",
        named("eigen", "eigen_threads", "xtensor"), 1.0),
    Row("layers", "Pooling", "layers/.*_pool", "moving the bytes", LOOP, 0.7),
    Row("layers", "Softmax", "layers/softmax", "moving the bytes", LOOP, 0.7),
    *norm_rows("moving the bytes", LOOP),
    Row("attention", "Attention, 8 heads of 64", "attention/f32/tokens", "PyTorch", TORCH, 1.0),
    Row("attention", "Attention, other shapes", "attention/f32/(?!tokens)", "PyTorch", TORCH),
    Row("gathers", "take of rows", "gathers/rows", "moving the bytes", LOOP, 0.7),
    Row("gathers", "A look-up table, 720p", "gathers/table", "OpenCV", OPENCV, 0.8, 0.4),
    Row("gathers", "Linear warps, 720p", "gathers/warp", "OpenCV", OPENCV, 0.8, 0.4),
    Row("scans", "cumsum", "scans/cumsum", "moving the bytes", LOOP, 0.7),
    Row("scans", "A histogram, 720p", "scans/histogram", "OpenCV", OPENCV, 0.8, 0.4),
    Row("files", "A whole .safetensors file", "files/", "Python's safetensors",
        named("safetensors"), 1.0, 1.0),
    Row("files", "Ten times the tensors in a file", "files/safetensors/50000_",
        "ten times 5,000 tensors", weft_on("50000", "5000", 10)),
    Row("pictures", "Six steps on 720p bytes", "pictures/bytes", "OpenCV", OPENCV, 0.8, 0.4),
    Row("pictures", "NV12 to a normalised tensor", "pictures/preprocess", "OpenCV, the same steps",
        named("opencv_steps"), 1.5),
    Row("pictures", "NV12 to a normalised tensor", "pictures/preprocess", "OpenCV, fewest steps",
        OPENCV),
    Row("short_axes", "Short innermost axes", "short_axes/narrow", "a neighbour of the same size",
        weft_on("narrow", "neighbour"), floor=0.5),
    Row("short_axes", "Batches of 3x3 by 3x1", "short_axes/products", "PyTorch", TORCH, 0.5),
    Row("upconv7", "upconv7, 300x200", "upconv7/f32/300x200", "PyTorch", TORCH, 1.3),
    *network_rows("Networks, float", "networks/f32/small", TORCH_AT_BEST),
    *network_rows("Networks, half", "networks/f16/small", []),
    Row("replay", "A replay of 100 tiny layers", REPLAY, "", []),
    *PLANNING,
    Row("overheads", "A 16-element assignment", ASSIGNMENT, "100 ns",
        stated(lambda _: 100e-9), 1.0),
    Row("scaling", "Ten times the size", "scaling/x10", "ten times weft's time",
        weft_on("x10", "x1", 10)),
    Row("dispatch", "Compiled build, products", "products/f32", "the native build", named("weft"),
        0.95, subject="dispatch"),
    Row("dispatch", "Compiled build, deconvolutions", NCHW, "the native build", named("weft"),
        0.95, subject="dispatch"),
    Row("compile", "Compile time", "compile/", "Eigen Tensor, one thread", named("tensor"), 0.8),
    Row("compile", "Compile time", "compile/", "Eigen Tensor, threaded", named("tensor_threads"),
        0.8),
]

MATRIX_WORK = [
    Row("products", "The 67 products, float", "products/f32", "cuBLAS", CUBLAS, 1.3),
    Row("products", "The 67 products, float", "products/f32", "CLBlast", named("clblast"), 2.0),
    Row("large", "Large products, float", "large/f32", "cuBLAS", CUBLAS, 0.85),
    Row("deconvolutions", "Deconvolutions, float, NCHW", NCHW, "cuDNN", TORCH, 1.5, 0.8),
    Row("deconvolutions", "Deconvolutions, float, channels-last", NHWC, "cuDNN", TORCH, 1.5, 0.8),
    Row("upconv7", "upconv7, 720p, float", "upconv7/f32/720p", "PyTorch", TORCH_AT_BEST, 1.0),
    Row("products", "The 67 products, half", "products/f16", "cuBLAS", CUBLAS, 1.1),
    Row("large", "Large products, half", "large/f16", "cuBLAS", CUBLAS, 0.7),
    Row("deconvolutions", "Deconvolutions, half, NCHW", HALF_NCHW, "cuDNN", TORCH, 1.5),
    Row("deconvolutions", "Deconvolutions, half, channels-last", HALF_NHWC, "cuDNN", TORCH, 1.1),
    Row("upconv7", "upconv7, 720p, half", "upconv7/f16/720p", "PyTorch", TORCH, 1.0),
]

GPU = [
    *MATRIX_WORK,
    Row("large", "gelu(matmul + bias), half", "large/gelu", "PyTorch", TORCH, 0.9),
    Row("large", "4096³, float", "large/f32/4096", "25 TFLOP/s",
        stated(lambda work: work.flops / 25e12), 1.0),
    Row("large", "4096³, half", "large/f16/4096", "500 TFLOP/s",
        stated(lambda work: work.flops / 500e12), 1.0),
    Row("random", "40 random products, half", "random/", "cuBLAS", CUBLAS, 0.95, 0.7),
    Row("random", "The 20 in multiples of 64", "random/f16/round", "cuBLAS", CUBLAS),
    Row("convolutions", "Convolutions, half, NCHW", "convolutions/f16_nchw", "cuDNN", TORCH, 1.3,
        0.7),
    Row("convolutions", "Convolutions, half, channels-last", "convolutions/f16_nhwc", "cuDNN",
        TORCH, 1.1, 0.7),
    Row("resize", "Resize", "resize", "PyTorch", TORCH, 2.0),
    Row("resize", "Enlarging to over 20 MB", OVER_20_MB, "the copy rate", COPY, 0.6),
    Row("reductions", "Reductions and l2_normalize", "reductions", "PyTorch", TORCH, 1.25),
    Row("reductions", "Reductions and l2_normalize", "reductions", "the copy rate", COPY,
        floor=0.7),
    Row("elementwise", "Fused elementwise", "elementwise/(?!transposed).*/64000000",
        "the copy rate", COPY, 0.9),
    Row("elementwise", "Transposed elementwise", "elementwise/transposed/64000000",
        "the copy rate", COPY, 0.7),
    Row("elementwise", "a * b + c", "elementwise/contiguous/64000000", "2,400 GB/s",
        stated(lambda work: work.bytes / 2400e9), 1.0),
    Row("layers", "Pooling", "layers/.*_pool", "the copy rate", COPY, 0.7),
    Row("layers", "Softmax", "layers/softmax", "the copy rate", COPY, 0.7),
    *norm_rows("the copy rate", COPY),
    Row("attention", "Attention, 8 heads of 64, half", "attention/f16/tokens", "PyTorch", TORCH,
        0.8),
    Row("attention", "Attention, other shapes, half", "attention/f16/(?!tokens)", "PyTorch", TORCH),
    Row("attention", "Attention, float", "attention/f32", "PyTorch", TORCH),
    Row("gathers", "take of rows", "gathers/rows", "the copy rate", COPY, 0.7),
    Row("scans", "cumsum", "scans/cumsum", "the copy rate", COPY, 0.7),
    Row("overheads", "Host time of an evaluation", "overheads", "a bare enqueue",
        bare_enqueues(ASSIGNMENT)),
    Row("overheads", "Host time of an evaluation", "overheads", "a bare enqueue + 2 µs",
        bare_enqueues(ASSIGNMENT, 2e-6), floor=1.0, published=False),
    *network_rows("Networks, float", "networks/f32/large", TORCH_AT_BEST, 1.8),
    *network_rows("Networks, half", "networks/f16/large", TORCH_AT_BEST),
    Row("networks", "Networks, compiled", "networks/.*/large", "PyTorch, eager",
        named("torch_eager"), subject="compiled"),
    Row(ON_REQUEST, "Networks, half, compiled", "networks/f16/large", "torch.compile or PyTorch",
        named("torch_compile") + TORCH_AT_BEST, 1.2, 0.85, "compiled"),
    Row("replay", "Host time of a replay of 100 launches", REPLAY, "the bare enqueues",
        bare_enqueues(REPLAY)),
    Row("replay", "Host time of a replay of 100 launches", REPLAY, "bare + 1 µs a launch",
        bare_enqueues(REPLAY, 100e-6), 1.0, published=False),
    *PLANNING,
    Row("transfers", "Upload from pageable memory", "transfers/upload", "the pinned rate",
        named("bare_pinned"), 0.6),
    Row("transfers", "Download to pageable memory", "transfers/download", "the pinned rate",
        named("bare_pinned"), 0.6),
    Row("transfers", "Transfers of a pinned tensor", "transfers", "the pinned rate",
        named("bare_pinned"), 0.95, subject="pinned"),
    *(Row("portable", f"{row.title}, portable", row.pattern, row.against, row.peers,
          subject="portable") for row in MATRIX_WORK),
    Row("portable", "All of those in half, portable", "(products|large|deconvolutions|upconv7)/f16",
        "the same in float", [Peer("float", "portable", lambda name: name.replace("f16", "f32"))],
        floor=1.0, subject="portable"),
]
# fmt: on
