"""A released run and catalog open whole: every command says of them what the release said."""

import json

import pytest
from released.answers import QUESTIONS, label_catalog, score


def assert_holds(now, then, where=""):
    """Later releases may add fields, and processors round differently."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}/{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for number, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{number}")
    elif isinstance(then, float) or where.endswith("area"):
        assert now == pytest.approx(then, rel=2e-3, abs=1e-6), where
    else:
        assert now == then, where


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.__name__)
def test_the_answer_is_the_releases(question, stored, tmp_path, few_rooms):
    then = json.loads((stored / "answers.json").read_text())[question.__name__]
    assert then
    if question is label_catalog:  # it furnishes the rooms again, with today's built-in pieces beside the user's
        then = {category: then[category] for category in ("bed", "sofa")}
    now = question(stored, tmp_path / "out")
    if question is score:  # it proposes the viewpoints again, by today's method
        assert now.pop() == pytest.approx(then.pop(), rel=0.1)
    assert_holds(now, then)
