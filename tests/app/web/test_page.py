"""The page in a real browser, over the real services."""

import numpy as np
import pytest
import trimesh
from playwright.sync_api import expect

from benchmarks.browsing import draw, served_page
from shapeseek import File
from shapeseek.rpc.access import Tokens
from shapeseek_app import demo

CONE = trimesh.creation.cone(1, 3).export(file_type="stl")
LINE = np.array([(0.2, 0.5), (0.8, 0.5)])


def card(page, name):
    return page.locator("#grid .card", has_text=name)


def names(page):
    return page.locator("#grid .name")


def button(within, label):
    return within.get_by_role("button", name=label, exact=True)


def press_on_card(page, name, label):
    card(page, name).hover()
    button(card(page, name), label).click()


def choose(page, opener, name, data):
    with page.expect_file_chooser() as chooser:
        page.click(opener)
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def ranking(page):
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    return names(page).all_text_contents()


def test_a_drawing_finds_its_model(page):
    for stroke in demo.strokes("mug"):
        draw(page, stroke)
    assert ranking(page)[0] == "mug-01.stl"


def test_marks_move_the_results_until_they_are_cleared(page):
    draw(page, LINE)
    before = ranking(page)
    best, worst = before[0], before[-1]
    press_on_card(page, worst, "Good match")
    ranking(page)
    press_on_card(page, best, "Bad match")
    after = [*ranking(page), best]
    assert after.index(worst) < after.index(best)

    button(page, "Clear 2 marks").click()
    assert ranking(page) == before


def test_erasing_clearing_and_undoing_by_keyboard(page):
    title = page.locator("#results-title")
    draw(page, LINE)
    expect(title).to_have_text("Best matches")
    page.keyboard.press("e")
    draw(page, LINE)
    expect(title).to_have_text("Library")
    for key, expected in [
        ("Control+z", "Best matches"),
        ("Delete", "Library"),
        ("Control+z", "Best matches"),
        ("Control+Shift+z", "Library"),
    ]:
        page.keyboard.press(key)
        expect(title).to_have_text(expected)


def test_a_stale_answer_is_dropped(page):
    held = []
    page.route("**/api/search*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/search*"):
        draw(page, LINE)
    with page.expect_event("requestfailed", lambda request: "/search" in request.url):
        press_on_card(page, "gear-01", "More like this")
    expect(names(page)).to_have_count(23)

    held[0].fulfill(body='{"hits": [], "final": true}\n')
    expect(page.locator("#results")).to_have_attribute("aria-busy", "false")
    expect(names(page)).to_have_count(23)
    expect(card(page, "gear-01")).to_have_count(0)


def test_a_quick_answer_is_shown_for_a_new_drawing_but_not_for_a_mark(page):
    def answer_only_quickly():
        body = '{"hits": [], "final": false}\n'
        page.route("**/api/search*", lambda route: route.fulfill(body=body), times=1)

    draw(page, LINE)
    before = ranking(page)
    answer_only_quickly()
    press_on_card(page, before[0], "Good match")
    assert ranking(page) == before

    answer_only_quickly()
    draw(page, LINE[:, ::-1])
    assert ranking(page) == []


def test_searching_by_a_model_file_and_by_an_unreadable_one(page, demo_models):
    choose(page, "#pick", "unnamed.stl", (demo_models / "objects/teapot-01.stl").read_bytes())
    expect(names(page).first).to_have_text("teapot-01.stl")

    choose(page, "#pick", "broken.ply", b"not a mesh")
    expect(page.locator("#results .notice")).to_contain_text("broken.ply")


def test_an_upload_named_like_markup_stays_text(page, library):
    name = "<img src=x onerror=alert(1)>.stl"
    alerts = []
    # WebGL without a GPU is slow, and another test covers the preview.
    page.route(
        "**/model-viewer.min.js", lambda route: route.fulfill(content_type="text/javascript")
    )
    page.on("dialog", lambda dialog: (alerts.append(dialog.type), dialog.accept()))
    choose(page, "#add", name, CONE)
    expect(page.locator("#uploads li")).to_have_text(f"{name}AddedReplace")
    button(page.locator("#uploads"), "Close").click()

    card(page, name).locator(".open").click()
    expect(page.locator("#details-name")).to_have_text(name)
    page.get_by_label("Add a tag").fill("<b>bold</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#tags li")).to_have_text("<b>bold</b>")
    assert library.get(f"uploads/{name}").tags == ("<b>bold</b>",)
    assert page.locator("img[src=x], #tags b").count() == 0

    button(page, "Remove from library").click()
    expect(names(page)).to_have_count(24)
    assert alerts == ["confirm"]


def test_a_model_opens_in_3d_and_downloads(page, demo_models):
    card(page, "gear-01").locator(".open").click()
    expect(page.locator("model-viewer")).to_have_js_property("loaded", True)
    with page.expect_download() as download:
        page.click("#download")

    assert download.value.suggested_filename == "gear-01.stl"
    assert download.value.path().read_bytes() == (demo_models / "parts/gear-01.stl").read_bytes()


def test_the_preview_looks_through_the_camera_that_matched(page):
    rng = np.random.default_rng(0)
    cameras = [
        trimesh.transformations.random_rotation_matrix(rng.random(3))[:3, :3] for _ in range(20)
    ]
    cameras += [np.eye(3), np.array([(1, 0, 0), (0, 0, -1), (0, 1, 0)])]
    poses = page.evaluate(
        """async (cameras) => {
          const { viewerPose } = await import("./js/orbit.js");
          return cameras.map(([, up, towards]) => viewerPose({ up, towards }, { up: [0, 0, -1] }));
        }""",
        [camera.tolist() for camera in cameras],
    )
    for camera, pose in zip(cameras, poses, strict=True):
        roll, pitch, yaw = map(float, pose["orientation"].replace("rad", "").split())
        polar = float(pose["camera-orbit"].split()[1].removesuffix("rad"))
        model = trimesh.transformations.euler_matrix(yaw, pitch, roll, "ryxz")
        orbit = trimesh.transformations.rotation_matrix(np.pi / 2 - polar, (1, 0, 0))
        assert (orbit @ model)[:3, :3] == pytest.approx(camera, abs=1e-3)


def test_filters_narrow_the_library(page):
    button(page, "Filters").click()
    page.get_by_label("Folder").fill("parts")
    page.keyboard.press("Tab")
    expect(names(page)).to_have_count(len(demo.MECHANICAL_KINDS))

    page.get_by_label("Most triangles").fill("1")
    page.keyboard.press("Tab")
    button(page, "Reset filters").click()
    expect(names(page)).to_have_count(24)


def test_duplicates_are_grouped_and_described(page, library, demo_models):
    library.upload(File("uploads/copy.stl", (demo_models / "parts/nut-01.stl").read_bytes()))
    page.get_by_role("link", name="Duplicates").click()

    expect(page.locator(".group .name")).to_have_text(["nut-01.stl", "copy.stl"])
    expect(page.locator(".group .caption").last).to_contain_text("Identical")


def test_an_outage_is_explained_and_can_be_retried(page):
    page.route("**/api/search*", lambda route: route.abort(), times=1)
    draw(page, LINE)
    expect(page.locator("#results .notice")).to_contain_text("not answering")
    button(page, "Try again").click()
    expect(names(page)).to_have_count(24)


def test_signing_in_by_form_and_by_link(blank_page, demo_folder):
    page = blank_page
    with served_page(demo_folder, Tokens(read="for-reading", write="for-writing")) as url:
        page.goto(url)
        page.get_by_label("Token").fill("for-reading")
        page.keyboard.press("Enter")
        expect(names(page)).to_have_count(24)
        expect(page.locator("#add")).to_be_hidden()

        page.click("#sign-out")
        expect(page.locator("#sign-in")).to_be_visible()
        page.goto(f"{url}#token=for-writing")
        expect(page.locator("#add")).to_be_visible()
        assert page.url == url


def test_a_phone_draws_by_touch_and_never_scrolls_sideways(browser, url):
    with browser.new_context(viewport={"width": 340, "height": 700}, has_touch=True) as phone:
        page = phone.new_page()
        page.goto(url)
        page.tap("#sketchpad canvas")
        expect(page.locator("#results-title")).to_have_text("Best matches")
        button(page, "Filters").tap()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


@pytest.mark.parametrize("gesture", ["drop", "paste"])
def test_a_dropped_or_pasted_drawing_is_searched_for(page, gesture):
    page.evaluate(
        """([gesture, bytes]) => {
          const files = new DataTransfer();
          files.items.add(new File([new Uint8Array(bytes)], "idea.png"));
          dispatchEvent(gesture === "drop"
            ? new DragEvent("drop", { dataTransfer: files })
            : new ClipboardEvent("paste", { clipboardData: files }));
        }""",
        [gesture, list(demo.sketch("chair"))],
    )
    page.get_by_label("Treat the picture as").select_option("Drawing")
    assert ranking(page)[0] == "chair-01.stl"
