import io
import shutil
import signal

import dollhouse
import numpy as np
import pytest
from dollhouse.reporting.cards import without_folders
from PIL import Image

HOSTILE = "<img src=x onerror=alert(1)> '\"&<\\script>"
HOSTILE_GROUP = "</script><script>alert(2)</script>"


@pytest.fixture(scope="module")
def listings(tmp_path_factory, samples):
    """A run of a manifest with hostile names. The first two photos are near-duplicates, in different listings."""
    folder = tmp_path_factory.mktemp("private")
    with Image.open(samples[0]) as image:
        image.resize((500, 375)).save(folder / f"{HOSTILE}.jpg", quality=60)
    for sample in samples[:3]:
        shutil.copy(sample, folder)
    Image.new("RGB", (320, 240), "white").save(folder / "blank.png")
    names = [f"{HOSTILE}.jpg".replace('"', '""'), *(sample.name for sample in samples[:3]), "<b>gone.jpg", "blank.png"]
    groups = [HOSTILE_GROUP, "Elm Road", "Elm Road", "", "Mill Lane", "Oak Close"]
    (folder / "list.csv").write_text(
        "path,listing\n" + "".join(f'"{n}",{g}\n' for n, g in zip(names, groups, strict=True))
    )
    dollhouse.match(folder / "list.csv", folder / "run", preset="fast", workers=1)
    return folder / "run"


@pytest.fixture(scope="module")
def report(listings, tmp_path_factory):
    return dollhouse.report(listings, out=tmp_path_factory.mktemp("sent"), group_by="listing")


def cards(page):
    return page.locator("#gallery .card b").all_text_contents()


def open_room(page, number=0):
    page.locator("a.card").nth(number).click()
    page.wait_for_selector("tbody tr[data-name]")


def stage(page):
    return np.asarray(Image.open(io.BytesIO(page.locator("#stage").screenshot())).convert("RGB"), float)


def test_filters_take_several_pieces_and_search_names_and_columns_but_not_folders(listings, report, browse):
    page = browse(report)
    for text, count in (("onerror", 1), ("elm ROAD", 2), ("private", 0), ("", 4)):
        page.fill("[name=text]", text)
        assert len(cards(page)) == count
    kinds = [box.input_value() for box in page.locator("[name=has]").all()[:3]]
    for count, kind in enumerate(kinds, 1):
        page.check(f"[name=has][value={kind}]")
        assert len(cards(page)) == len(dollhouse.search(listings, has=kinds[:count]))
    assert len(cards(page)) < 4


def test_a_group_whose_photo_is_folded_points_to_it(report, browse):
    (page := browse(report)).check("[name=fold]")
    assert len(cards(page)) == 3
    assert len(groups := page.locator("#gallery h3").all_text_contents()) == 3
    assert f"listing: {HOSTILE_GROUP}" in groups
    page.get_by_text("The same picture as").locator("a").click()
    assert page.text_content("#detail h2") in cards(page)


def test_back_forward_reload_and_links_keep_the_page_and_its_controls_in_step(report, browse):
    (page := browse(report)).select_option("[name=type]", "bedroom")
    bedrooms = cards(page)
    open_room(page)
    link, title = page.url, page.text_content("#detail h2")
    page.go_back()
    page.wait_for_selector("#detail", state="hidden")
    page.reload()
    assert (cards(page), page.input_value("[name=type]")) == (bedrooms, "bedroom")
    page.go_back()
    page.wait_for_function("document.querySelectorAll('.card').length == 4")
    assert page.input_value("[name=type]") == ""
    page.goto(link)
    page.wait_for_selector("#detail")
    assert (page.text_content("#detail h2"), cards(page)) == (title, bedrooms)


def test_photos_without_a_room_are_one_click_from_their_tiles(report, browse):
    (page := browse(report)).click("[data-list=rejected]")
    page.wait_for_function("document.querySelector('#unfit img')?.naturalWidth")
    assert "listing: Oak Close" in page.text_content("#unfit")
    page.click("[data-list=failed]")
    page.wait_for_selector("#unfit >> text=Mill Lane")
    assert "<b>gone" in page.text_content("#unfit")


def test_the_model_turns_resets_lies_on_its_photo_and_names_a_clicked_piece(report, browse):
    (page := browse(report)).fill("[name=text]", "onerror")
    open_room(page)
    assert page.text_content("#detail h2") == HOSTILE
    first, box = stage(page), page.locator("canvas").bounding_box()
    page.drag_and_drop("canvas", "canvas", target_position={"x": 20, "y": 100})
    assert np.abs(stage(page) - first).mean() > 3
    page.click("#outside")
    assert np.abs(stage(page) - first).mean() < 0.5
    page.click("#inside")
    page.fill("#wipe", "100")
    photo = stage(page)
    page.fill("#wipe", "0")
    assert 0 < np.abs(stage(page) - photo).mean() < 20
    page.click("canvas", position={"x": box["width"] / 2, "y": 0.7 * box["height"]})
    assert " m ±" in page.text_content("#picked").replace("\xa0", " ")
    assert page.locator("tr[aria-selected=true]").count() == 1


def test_without_webgl_there_is_a_still_picture(report, browse):
    open_room(page := browse(report, script="HTMLCanvasElement.prototype.getContext = () => null"))
    assert "no WebGL" in page.text_content("#picked")
    assert page.is_visible("#still")
    assert stage(page).std() > 20


def test_on_a_phone_nothing_is_cut_off_and_close_stays_in_view(report, browse):
    page = browse(report, width=390)
    assert page.locator("#controls").bounding_box()["height"] < 844 / 7
    open_room(page)
    page.evaluate("detail.scrollTop = 1e4")
    assert 0 <= page.locator("#close").bounding_box()["y"] < 60
    assert page.evaluate("Math.max(detail.scrollWidth, document.documentElement.scrollWidth)") <= 390
    assert max(box["x"] + box["width"] for it in page.locator(".tabs button").all() if (box := it.bounding_box())) < 390
    assert page.evaluate("Math.max(...[...detail.querySelectorAll('.chip')].map(it => it.offsetHeight))") < 24


def test_a_report_holds_no_local_paths(listings, report):
    assert not [path for path in report.parent.rglob("*.*") if listings.parent.name.encode() in path.read_bytes()]
    assert without_folders(r"No 'C:\Users\me\a.jpg' or /home/me/b c.jpg") == "No 'a.jpg' or b c.jpg"
    assert without_folders(kept := "https://example.org/a/b.jpg on 1/2/2024: 2 beds / 1 bath / garden") == kept


def test_a_second_report_never_destroys_the_first(tmp_path, samples, monkeypatch):
    photo = shutil.copy(samples[0], tmp_path / "a.jpg")
    dollhouse.match(photo, run := tmp_path / "run", preset="fast")

    def files():
        return {path: path.read_bytes() for path in (run / "report").rglob("[!.]*.*")}

    dollhouse.report(run)
    first = files()
    with monkeypatch.context() as patched:
        patched.setattr("dollhouse.commands.report.fill", lambda *_, **__: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            dollhouse.report(run, units="imperial")
    assert files() == first
    photo.unlink()
    dollhouse.report(run, announce=(notices := []).append)
    (copy,) = (path for path in first if path.name.endswith("-photo.jpg"))
    assert (files()[copy], notices) == (first[copy], [])
    dollhouse.report(run, out=tmp_path / "elsewhere", announce=notices.append)
    assert "drawn on grey" in notices[0]


def test_search_groups_and_folds(listings):
    assert sorted(hit["photos"] for hit in dollhouse.search(listings, group_by="listing")) == [1, 1, 2]
    assert sorted(hit["copies"] for hit in dollhouse.search(listings, fold=True)) == [0, 0, 1]
    folded = dollhouse.search(listings, group_by="listing", fold=True)
    assert {hit["group"] for hit in folded} == {HOSTILE_GROUP, "Elm Road", None}
    with pytest.raises(dollhouse.UsageError, match="It has listing"):
        dollhouse.search(listings, group_by="house")


def test_a_big_run_shows_its_best_its_worst_and_some_others(listings, monkeypatch):
    monkeypatch.setattr("dollhouse.commands.report._EACH", 1)
    ranked = [hit["id"] for hit in dollhouse.search(listings)]
    page = dollhouse.report(listings)
    shown = {path.name[:16] for path in page.parent.glob("pictures/*-room.js")}
    assert len(shown) == 3
    assert {ranked[0], ranked[-1]} < shown
    assert "A sample of 3" in page.read_text()
