import shutil

import dask.array
import dollhouse
import numpy as np
import pytest
import zarr
from dollhouse.catalog.generating import generate_catalog
from dollhouse.dataflow.decomposition import fit_ordering
from dollhouse.io.files import Folder
from dollhouse.matching.ordering import handedness
from dollhouse.matching.settings import MatchSettings
from dollhouse.matching.table_features import TABLE_FEATURES
from dollhouse.pipeline import Models, viewpoints_for
from dollhouse.render.evidence import weigh
from dollhouse.render.records import pack_views
from dollhouse.store.run import Run


@pytest.fixture
def run(finished_run, tmp_path):
    return shutil.copytree(finished_run, tmp_path / "run")


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    generate_catalog(share=0.03).save(Folder.at(folder))
    return folder


def test_the_tensor_holds_each_features_gain_and_resumes(run, small, matcher):
    tensor = dollhouse.score(run, catalog=small, sample=2, workers=1).compute()
    attributes, models = zarr.open_array(run / "scores.zarr").attrs, Models.load(Folder.at(small))
    assert tensor.shape == (2, 20, models.catalog.hypothesis_count, len(attributes["features"]))

    cues = matcher.cues(next(row["path"] for row in Run.open(run).rows() if row["id"] == attributes["photos"][1]))
    viewpoint, every = viewpoints_for(cues, models, MatchSettings())[13], np.arange(tensor.shape[2])
    evidence = weigh(cues, TABLE_FEATURES, dict.fromkeys(attributes["features"], 1.0))
    expected = models.search.renderer.gains(
        evidence, pack_views([viewpoint], 64, 48), 0 * every, every ^ handedness(viewpoint)
    )
    assert tensor[1, 13].sum(axis=-1, dtype=float) == pytest.approx(expected, abs=2e-3)

    (run / "scores.zarr/done/1.10.0").unlink()
    totals = []
    again = dollhouse.score(run, catalog=small, sample=2, workers=1, progress=lambda _, total: totals.append(total))
    assert totals == [1]
    assert (again.compute() == tensor).all()
    with pytest.raises(dollhouse.UsageError, match="other photos"):
        dollhouse.score(run, catalog=small, sample=1)


def test_a_tensor_that_will_not_fit_is_refused_before_any_work(run, monkeypatch):
    nearly_full = shutil.disk_usage(run)._replace(free=10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    with pytest.raises(dollhouse.DollhouseError, match="--sample"):
        dollhouse.score(run)
    assert not (run / "scores.zarr").exists()


def test_any_catalog_can_be_ordered_and_then_matched(finished_run, small, samples, tmp_path):
    with pytest.raises(dollhouse.UsageError, match="no ordering"):
        dollhouse.match(samples[0], tmp_path / "run", catalog=small)
    ordered = dollhouse.order_catalog(finished_run, tmp_path / "ordered", catalog=small, workers=1)
    assert b"greedy sequence" in (ordered / "pruning.svg").read_bytes()
    assert dollhouse.match(samples[0], tmp_path / "run", catalog=ordered).ok == 1
    shutil.rmtree(ordered)
    assert dollhouse.export(tmp_path / "run", tmp_path / "scenes").scenes == 1


def test_the_basis_reproduces_the_covariance_of_low_rank_scores():
    rng = np.random.default_rng(0)
    gains = (rng.normal(size=(600, 5)) @ rng.normal(size=(5, 200)) + 3).astype(np.float32)
    ordering = fit_ordering(dask.array.from_array(gains, chunks=100), None)
    assert ordering.basis.T @ ordering.basis == pytest.approx(np.cov(gains.T, bias=True), abs=0.01)
