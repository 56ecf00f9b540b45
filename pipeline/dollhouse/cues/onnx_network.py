"""The cue network on ONNX Runtime, in int8 on one core."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from filelock import FileLock

from dollhouse.cues import architecture as net
from dollhouse.cues.weights import (
    backbone_digest,
    backbone_file,
    file_digest,
    read_network,
    read_weights,
    trained_backbone,
)
from dollhouse.io.files import cache_folder, replacing, short_hash
from dollhouse.scene.arrays import Array

onnxruntime.disable_telemetry_events()  # for a program that imported it before Dollhouse


def prepared_model(trained: Path) -> Path:
    """The quantised model for those weights, built on first use; its position table lies beside it."""
    spec = trained_backbone(trained)
    code = [file_digest(Path(__file__).with_name(name)) for name in ("architecture.py", "backbones.py", "graph.py")]
    key = short_hash(" ".join([backbone_digest(trained), file_digest(trained), *code]).encode())
    path = cache_folder() / f"cues-{key}.onnx"
    if not path.is_file():
        from dollhouse.cues.graph import assemble  # onnx is slow to import, and needed only here

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                pretrained = read_weights(backbone_file(spec))
                np.save(path.with_suffix(".npy"), net.position_table(pretrained))
                with replacing(path) as temporary:
                    temporary.write_bytes(assemble(spec, net.combine(spec, pretrained, read_network(trained))))
    return path


def single_threaded_session(model: Path | bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class OnnxNetwork:
    """Runs one picture at a time, since int8 scales span a batch and would tie a result to its neighbours."""

    batch_size, description = 1, "cpu (ONNX Runtime, int8)"

    def __init__(self, trained: Path) -> None:
        path, self._patch = prepared_model(trained), trained_backbone(trained).patch
        self._session = single_threaded_session(path)
        table = np.load(path.with_suffix(".npy"))
        self._positions = cache(lambda *grid: net.positions_for(table, *grid))

    def __call__(self, pictures: Sequence[Array], guides: Sequence[Array]) -> list[net.Outputs]:
        """See `Network`."""
        return [self._run(picture, guide) for picture, guide in zip(pictures, guides, strict=True)]

    def _run(self, picture: Array, guide: Array) -> net.Outputs:
        positions = self._positions(picture.shape[1] // self._patch, picture.shape[0] // self._patch)
        inputs = {"pixels": _normalised(picture), "positions": positions, "guide": _normalised(guide)}
        return net.Outputs(*(output[0] for output in self._session.run(None, inputs)))


def _normalised(picture: Array) -> Array:
    mean, spread = np.array([net.PIXEL_MEAN, net.PIXEL_SPREAD], np.float32)[..., None, None] * 255
    return ((np.ascontiguousarray(picture.transpose(2, 0, 1)) - mean) / spread)[None]
