import shutil

import dollhouse
import pytest
from PIL import Image

HOSTILE = "<img src=x onerror=alert(1)> '\"&<\\script>"


@pytest.fixture(scope="module")
def listings(tmp_path_factory, samples):
    """A run of a manifest with hostile names, in which the first two photos are near-duplicates."""
    folder = tmp_path_factory.mktemp("listings")
    with Image.open(samples[0]) as image:
        image.resize((500, 375)).save(folder / f"{HOSTILE}.jpg", quality=60)
    for sample in samples[:3]:
        shutil.copy(sample, folder)
    names = [f"{HOSTILE}.jpg".replace('"', '""'), *(sample.name for sample in samples[:3]), "<b>gone.jpg"]
    groups = ["</script><script>alert(2)</script>"] * 2 + ["B", "", "C"]
    (folder / "list.csv").write_text(
        "path,listing\n" + "".join(f'"{n}",{g}\n' for n, g in zip(names, groups, strict=True))
    )
    dollhouse.match(folder / "list.csv", folder / "run", preset="fast", workers=1)
    return folder / "run"


def test_the_page_filters_folds_turns_its_room_and_keeps_names_as_text(listings, in_browser):
    page = dollhouse.report(listings, group_by="listing")
    found = in_browser(
        page,
        """const cards = () => document.querySelectorAll(".card").length, seen = {all: cards()};
        const set = (name, key, value) => { controls.elements[name][key] = value; controls.oninput(); return cards() };
        seen.groups = [...gallery.querySelectorAll("h3")].map(heading => heading.textContent);
        seen.folded = set("fold", "checked", true), set("fold", "checked", false);
        seen.beds = set("has", "value", "bed"), set("has", "value", "");
        seen.named = set("text", "value", "onerror");
        document.querySelector(".card").click();
        const before = viewer.canvas.toDataURL();
        viewer.canvas.dispatchEvent(new PointerEvent("pointermove", {buttons: 1, movementX: 90}));
        const pixels = viewer.canvas.getContext("2d").getImageData(0, 0, 900, 620).data;
        return {...seen, alerts, title: detail.querySelector("h2").textContent, text: document.body.innerText,
            turned: before != viewer.canvas.toDataURL(), drawn: pixels.filter(Boolean).length / pixels.length};""",
    )
    assert (found["all"], found["folded"], found["named"], found["alerts"]) == (4, 3, 1, 0)
    assert found["beds"] == len(dollhouse.search(listings, has="bed"))
    assert "listing: </script><script>alert(2)</script>" in found["groups"]
    assert found["title"] == HOSTILE
    assert "<b>gone.jpg" in found["text"]
    assert found["turned"]
    assert found["drawn"] > 0.1
    assert "http" not in page.read_text()


def test_search_groups_and_folds(listings):
    assert sorted(hit["photos"] for hit in dollhouse.search(listings, group_by="listing")) == [1, 1, 2]
    assert sorted(hit["copies"] for hit in dollhouse.search(listings, fold=True)) == [0, 0, 1]
    with pytest.raises(dollhouse.UsageError, match="It has listing"):
        dollhouse.search(listings, group_by="house")


def test_a_big_run_shows_its_best_its_worst_and_some_others(listings, monkeypatch):
    monkeypatch.setattr("dollhouse.commands.report._EACH", 1)
    ranked = [hit["id"] for hit in dollhouse.search(listings)]
    shown = {path.name[:16] for path in dollhouse.report(listings).parent.glob("pictures/*")}
    assert len(shown) == 3
    assert {ranked[0], ranked[-1]} < shown
