"""The cues can change without any code outside their package."""

import dollhouse
import numpy as np
import pytest
import torch
import zarr
from dollhouse.cues import arrays, backbones, weights
from dollhouse.cues.cues import Cues
from dollhouse.cues.extraction import CueExtractor
from dollhouse.cues.stored import read_cues, usable
from dollhouse.io.files import Folder
from dollhouse.matching.settings import MatchSettings
from dollhouse.pipeline import Models, match_photo
from dollhouse.store.cue_store import CueStore, RowFormat
from dollhouse.store.run import Run
from dollhouse.store.selection import sample_entries
from dollhouse.training.learner import Learner
from safetensors.torch import save_file
from stored import room, rows_of
from transformers import Dinov2Config, Dinov2Model


def test_a_row_is_read_by_the_dtype_that_it_was_stored_in(tmp_path):
    then = np.dtype([("gone", "u1"), ("content", "<f8", 4), ("size", "<u2", 2)])
    store = CueStore(Folder.at(tmp_path))
    store.reserve(1, RowFormat(then, dict.fromkeys(then.names, 1)))
    store.write(0, [None, ("ab" * 16, np.array((9, [0, 0, 40, 30], [40, 30]), then))])
    (stored,) = store.held(1)
    cues = usable(stored, ("size", "content"))
    assert (stored.content, cues.photo_size, cues.content_size.tolist()) == ("ab" * 16, (40, 30), [40, 30])
    assert usable(stored) is None
    assert [*store.held(0), *store.held(500)] == []


@pytest.mark.parametrize("change", ["a new array", "a new version"])
def test_cues_that_lack_what_matching_needs_are_computed_again(change, samples, tmp_path, monkeypatch):
    def match(run, focal_px, **options):
        (tmp_path / "list.csv").write_text(f"path,focal_px\n{samples[0]},{focal_px}")
        return any("network" in name for name in dollhouse.match(tmp_path / "list.csv", run, **options).backends)

    assert match(tmp_path / "run", 500)
    before = rows_of(tmp_path / "run")
    assert not match(tmp_path / "borrowing", 500, cues_from=tmp_path / "run")
    changed = {"masks": arrays.CueArray("<f2", (3, 6))}
    if change == "a new version":
        changed = {"elevation": arrays.ARRAYS["elevation"]._replace(version=2)}
    monkeypatch.setitem(arrays.ARRAYS, *changed.popitem())

    dollhouse.export(tmp_path / "run", tmp_path / "scenes")
    assert (tmp_path / "scenes" / samples[0].stem / "agreement.png").exists()
    assert match(tmp_path / "new", 500, cues_from=tmp_path / "run")
    assert room(rows_of(tmp_path / "new")[samples[0].stem]) == room(before[samples[0].stem])
    assert match(tmp_path / "run", 520)
    assert not match(tmp_path / "run", 540)
    ((slot, entry),) = sample_entries(run := Run.open(tmp_path / "run"), 1)
    assert read_cues(run, slot, entry.content)
    assert zarr.open_array(tmp_path / "run/cues.zarr", mode="r")[0].any()


def test_another_backbone_needs_only_its_specification(samples, tmp_path, monkeypatch):
    spec = backbones.Backbone("tiny", "", "", width=48, blocks=2, attention_heads=2, tapped_blocks=(0, 1), patch=8)
    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "patch_size": 8, "image_size": 64}
    Dinov2Model(Dinov2Config(**sizes)).save_pretrained(tmp_path)
    monkeypatch.setitem(backbones.BACKBONES, "tiny", spec)
    monkeypatch.setenv(weights.MODELS_VARIABLE, str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    trained = {name: tensor.detach() for name, tensor in Learner(spec, 0, torch.device("cpu"), {}).trained.items()}
    save_file(trained, tmp_path / weights.CUES_FILE, {weights.BACKBONE_KEY: "tiny"})

    cues = CueExtractor("cpu").extract(samples[0], 300)
    assert (cues.embedding.shape, cues.depth.shape) == ((48,), (48, 64))
    assert cues.record.dtype == arrays.row_format(spec).dtype != Cues.blank(384).record.dtype
    assert match_photo(cues, Models.load(), MatchSettings(layout_only=True, reject=False)).scene.layout.area > 0
