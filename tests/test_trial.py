"""A GPU back end is chosen only if it agrees with the CPU and is faster. Here others stand in for it."""

from functools import partial

import pytest
from dollhouse import trial
from dollhouse.cues import devices
from dollhouse.cues.weights import CUES_FILE, trained_file
from dollhouse.render import choice


@pytest.fixture
def seconds(monkeypatch):
    """What the clock says of the rival, and then of the CPU."""

    def say(*figures):
        times = iter(figures)
        monkeypatch.setattr(trial.timeit, "repeat", lambda *_, **__: [next(times)])

    return say


@pytest.mark.parametrize(
    ("rival", "time", "passes"),
    [(lambda: 1, 0.5, True), (lambda: 1, 0.9, False), (lambda: 2, 0.5, False), (lambda: 1 / 0, 0.5, False)],
)
def test_a_rival_must_work_agree_and_be_faster(seconds, rival, time, passes):
    seconds(time, 1)
    assert trial.passes_trial(rival, lambda: 1, int.__eq__) == passes


def test_opengl_passes_unless_it_scores_other_rooms(catalog, seconds, need):
    opened = partial(choice.open_renderer, proxies=catalog.proxies, hypotheses=catalog.hypotheses)
    try:
        rival, usual = opened("gl"), opened("cpu")
    except choice.DollhouseError:
        need(False, "OpenGL")
    seconds(1, 2, 1, 2)
    assert choice._is_better(rival, usual, catalog.hypothesis_count)
    rival.gains = lambda *work: usual.gains(*work[:3], work[3] ^ 1)
    assert not choice._is_better(rival, usual, catalog.hypothesis_count)


def test_torch_passes_unless_it_sees_another_picture(seconds):
    import torch
    from dollhouse.cues.torch_network import TorchNetwork

    rival = TorchNetwork(trained_file(CUES_FILE), torch.device("cpu"), batch_size=1)
    usual = devices.open_network("cpu", trained_file(CUES_FILE))
    seconds(1, 2, 1, 2)
    assert devices._is_better(rival, usual)
    assert not devices._is_better(lambda pictures, guides: rival([pictures[0][:, ::-1]], guides), usual)
