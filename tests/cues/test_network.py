import os
import shutil
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest
import torch
from dollhouse import Surface
from dollhouse.cues import architecture as net
from dollhouse.cues.backbones import SMALL
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.graph import Graph
from dollhouse.cues.supplied import with_supplied
from dollhouse.cues.torch_network import TorchNetwork
from dollhouse.cues.weights import backbone_file, read_weights
from dollhouse.exporting.maps import encode
from dollhouse.matching.settings import PRESETS
from dollhouse.photos.decoding import open_photo
from transformers import Dinov2Config, Dinov2Model


@pytest.mark.parametrize(("quantised", "least_cosine"), [(False, 0.99999), (True, 0.97)])
def test_the_onnx_backbone_agrees_with_transformers(samples, quantised, least_cosine):
    picture = CueExtractor("cpu").prepare(open_photo(samples[0]), 300).picture
    pixels = ((picture / 255 - net.PIXEL_MEAN) / net.PIXEL_SPREAD).astype(np.float32).transpose(2, 0, 1)[None]
    reference = Dinov2Model.from_pretrained(
        SMALL.name, revision=SMALL.revision, config=Dinov2Config.from_pretrained(SMALL.name)
    )
    with torch.no_grad():
        expected = reference(torch.from_numpy(pixels)).last_hidden_state

    weights = read_weights(backbone_file(SMALL))
    graph = Graph(SMALL, net.combine(SMALL, weights, {}), quantised)
    model = graph.model(
        {"pixels": 4, "positions": 3}, {"tokens": net.backbone(graph, SMALL, "pixels", "positions")[0][-1]}
    )
    inputs = {"pixels": pixels, "positions": net.positions_for(net.position_table(weights), 20, 15)}
    (tokens,) = onnxruntime.InferenceSession(model).run(None, inputs)
    assert torch.cosine_similarity(torch.from_numpy(tokens), expected, dim=-1).mean() > least_cosine


def test_torch_and_onnx_give_the_same_cues_for_a_mixed_batch(samples):
    pixels, files = open_photo(samples[0]).pixels, []
    for part in (pixels, pixels[:, 150:480], pixels[:, ::-1]):
        files.append(encode(np.ascontiguousarray(part), ".png"))
    onnx, batching = CueExtractor("cpu"), CueExtractor("cpu")
    batching.network = TorchNetwork(batching.trained, torch.device("cpu"), batch_size=3)
    broken, *batched, nothing = batching.in_batches([b"broken", *files, None], 300)
    assert (broken, nothing) == (b"broken", None)
    for ours, theirs in zip((onnx.extract(file, 300) for file in files), batched, strict=True):
        assert (ours.classes.argmax(axis=0) == theirs.classes.argmax(axis=0)).mean() > 0.96
        assert np.abs(ours.depth / theirs.depth - 1).mean() < 0.05


def test_without_network_or_cache_the_error_says_how_to_supply_the_weights(command, samples, tmp_path):
    empty = {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(tmp_path),
        "HF_HUB_CACHE": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    refused = command("match", samples[0], "--out", tmp_path / "run", env=empty)
    assert refused.returncode == 1
    assert "DOLLHOUSE_MODELS" in refused.stderr
    assert "Traceback" not in refused.stderr

    assert command("fetch", "--out", tmp_path / "models").returncode == 0
    staged = empty | {"DOLLHOUSE_MODELS": str(tmp_path / "models")}
    assert "1 ok" in command("match", samples[0], "--out", tmp_path / "run", "--preset", "best", env=staged).stdout


def test_the_larger_network_is_asked_only_by_best_and_never_beside_a_users_own(tmp_path):
    shipped = CueExtractor("cpu")
    own = CueExtractor("cpu", trained=shutil.copy(shipped.trained, tmp_path / "cues.safetensors"))
    assert [len(shipped.trained_files(preset.patches)) for preset in PRESETS.values()] == [1, 1, 2]
    assert own.trained_files(PRESETS["best"].patches) == [own.trained]


def test_the_hubs_client_can_connect_when_its_timeout_is_set_to_never():
    script = """
import dollhouse, huggingface_hub.constants as hub, selectors, socket
with selectors.DefaultSelector() as selector, socket.socketpair()[0] as end:
    selector.register(end, selectors.EVENT_WRITE)
    print(len(selector.select(hub.HF_HUB_ETAG_TIMEOUT)))
"""
    env = os.environ | {"HF_HUB_ETAG_TIMEOUT": "2000000000"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True).strip() == "1"


def test_supplied_maps_replace_only_what_they_know(matcher, samples):
    cues = matcher.cues(samples[0])
    labels, depth = np.full((96, 128), 255), np.full((96, 128), np.nan)
    labels[:48], depth[:48] = Surface.SOFA, 2.0
    changed = with_supplied(cues, labels=labels, depth=depth)
    assert (changed.classes[Surface.SOFA, :24] == 1).all()
    assert changed.depth[:24] == pytest.approx(2.0, rel=0.01)
    assert (changed.depth[24:] == cues.depth[24:]).all()
