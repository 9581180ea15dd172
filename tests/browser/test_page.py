"""The panel, taking a view away, editing its scene, and how the page looks."""

import os
import signal
from pathlib import Path
from unittest import mock, skipUnless

import tomllib
from PIL import Image
from playwright.sync_api import expect
from viewer_case import ROOT, ViewerCase

BALL = """
[render]
integrator = "whitted"
spp = 1

[camera]
from = [0, 1, 6]
at = [0, 0, 0]

[[sphere]]
name = "ball"
center = [0, 0, 0]
radius = 1
material = { color = [0.8, 0.1, 0.1] }
"""

SERINE = """\
ATOM      1  N   SER A   7      -1.460   0.000   0.000  1.00 10.00           N
ATOM      2  CA  SER A   7       0.000   0.000   0.000  1.00 20.00           C
ATOM      3  C   SER A   7       0.550   1.420   0.000  1.00 30.00           C
ATOM      4  O   SER A   7      -0.200   2.390   0.000  1.00 40.00           O
ATOM      5  CB  SER A   7       0.540  -0.770  -1.210  1.00 50.00           C
ATOM      6  OG  SER A   7       1.960  -0.800  -1.210  1.00 60.00           O
HETATM    7  O   HOH B 101       3.600   1.200  -0.400  1.00 70.00           O
"""

# The oxygen rises from frame to frame.
FLIGHT = "".join(f"3\n\nC 0 0 0\nN 2 0 0\nO -2 0 {frame / 3}\n" for frame in range(6))


class PageTest(ViewerCase):
    def save(self, button: str) -> Path:
        with self.page.expect_download() as download:
            self.find(button).click()
        return download.value.path()

    def test_the_command_and_the_scene_file_give_the_very_view(self) -> None:
        self.write("serine.pdb", SERINE)
        self.view("serine.pdb", "--spp=2", "--seed=5", "--radius=0.4", "--hide-water")
        self.drag(0.1, -0.2)
        self.find("integrator").select_option("path")
        self.find("style").select_option("ball-and-stick")
        self.find("exposure").fill("0.5")
        self.enter("color-by", "bfactor")
        expected = {"integrator": "path", "style": "ball-and-stick", "exposure": "0.5"}
        expected |= {"color-by": "bfactor", "seed": "5", "radius": "0.4", "hide-water": ""}
        self.assertLessEqual(expected.items(), self.flags().items())
        self.assert_shows(self.copy())
        self.write("view.toml", self.copy("copy-scene-file"))
        self.assert_shows("gridray view.toml --device cpu")

    def test_a_click_names_the_atom_and_the_file_suggests_colourings(self) -> None:
        self.write("serine.pdb", SERINE)
        self.view("serine.pdb", "--spp=1", "--from=3.6,1.2,20", "--at=3.6,1.2,0", "--up=0,1,0")
        self.page.mouse.click(*self.place(0.5, 0.5))
        expect(self.find("picked-title")).to_have_text("O in HOH 101")
        expect(self.find("picked-details")).to_contain_text("ChainBIndex6")
        expect(self.page.locator("#colorings option[value=bfactor]")).to_have_count(1)

    def test_a_figure_is_shown_copied_and_saved_as_it_is_rendered(self) -> None:
        self.write("serine.pdb", SERINE)
        self.view("serine.pdb", "--spp=2", "--preset=paper", "--view=left", "--zoom=0.9")
        expect(self.find("outline")).to_be_checked()
        self.find("sides").get_by_text("top").click()
        expect(self.find("command")).to_contain_text("--up=0,0,-1 ")
        self.find("style").select_option("sticks")
        self.enter("select", "not water")
        self.enter("color-by", "bfactor")
        self.find("colormap").select_option("magma")
        self.enter("background", "#ffeecc")
        command = self.copy()
        self.screenshot("figure")
        self.assertEqual(self.canvas().getpixel((0, 0)), (255, 238, 204, 255))
        self.assert_shows(command)
        with Image.open(self.save("save-png")) as saved:
            self.assert_same(saved, self.canvas())
        self.write("view.toml", self.copy("copy-scene-file"))
        self.assert_shows("gridray view.toml --device cpu")

    def test_lines_for_a_scene_file_take_the_place_of_its_own(self) -> None:
        self.write("a.toml", BALL)
        self.view("a.toml", "--integrator=ao", "--spp=2")
        self.drag(0.2, 0.1)
        self.find("orthographic").click()
        self.write("b.toml", self.copy("copy-scene-file") + BALL[BALL.index("[[sphere]]") :])
        self.assert_shows("gridray b.toml --device cpu")

    def test_a_picture_is_saved_at_any_size(self) -> None:
        self.write("a.toml", BALL)
        self.view("a.toml")
        self.enter("width", "1501")
        self.enter("height", "500")
        command, (width, height) = self.copy(), self.canvas().size
        self.assertAlmostEqual(width / height, 3, delta=0.02)
        self.assertEqual(
            self.save("save-exr").read_bytes(), self.render(command, "a.exr").read_bytes()
        )
        with Image.open(self.save("save-png")) as saved, Image.open(self.render(command)) as own:
            self.assertEqual(saved.size, (1501, 500))
            self.assert_same(saved, own)
        self.enter("width", "70000")
        expect(self.find("error")).to_contain_text("65536")
        self.enter("width", "")
        expect(self.find("error")).to_be_hidden()

    def test_a_bad_setting_is_explained_and_the_view_still_turns(self) -> None:
        self.write("serine.pdb", SERINE)
        self.view("serine.pdb", "--spp=1")
        for field, text, cause in [("spp", "many", "--spp"), ("color-by", "mass", "bfactor")]:
            before = self.canvas()
            self.enter(field, text)
            expect(self.find("error")).to_contain_text(cause)
            self.assert_same(self.canvas(), before)
            self.drag(0.1, 0)
            self.assertNotEqual(self.canvas().tobytes(), before.tobytes())
            self.enter(field, "1" if field == "spp" else "")
            expect(self.find("error")).to_be_hidden()

    def test_without_the_denoiser_it_says_how_to_install_it(self) -> None:
        self.write("a.toml", BALL)
        with mock.patch.dict(os.environ, GRIDRAY_OIDN=str(self.folder / "missing.so")):
            self.view("a.toml")
        self.find("denoise").click()
        expect(self.find("error")).to_contain_text("conda install -c conda-forge openimagedenoise")
        self.assertNotIn("denoise", self.flags())
        self.find("denoise").click()
        expect(self.find("error")).to_be_hidden()

    @skipUnless(os.environ.get("GRIDRAY_OIDN"), "GRIDRAY_OIDN is not set")
    def test_it_denoises(self) -> None:
        self.write("a.toml", BALL)
        self.view("a.toml", "--integrator=ao")
        self.find("denoise").click()
        expect(self.find("status")).to_have_text("1 sample, denoised")
        self.assertIn("denoise", self.flags())
        self.assert_shows(self.copy())

    def test_it_follows_the_file_and_keeps_its_camera(self) -> None:
        self.write("model.toml", BALL)
        self.write("a.toml", 'model = [{ file = "model.toml" }]\nrender = { spp = 1 }')
        self.view("a.toml")
        self.drag(0.2, 0.1)
        command, before = self.copy(), self.canvas()

        self.write("model.toml", BALL.replace("radius", "raduis"))
        expect(self.find("error")).to_contain_text("raduis")
        self.assert_same(self.canvas(), before)
        self.screenshot("error")
        (self.folder / "model.toml").unlink()
        expect(self.find("error")).not_to_contain_text("raduis")
        self.assert_same(self.canvas(), before)

        self.write("model.toml", BALL.replace("0.8, 0.1", "0.1, 0.8").replace("= 1\nm", "= 0.7\nm"))
        expect(self.find("error")).to_be_hidden()
        self.find("exposure").fill("0.1")
        self.find("exposure").dblclick()
        self.assertEqual(self.copy(), command)
        self.assert_shows(command)
        self.assertNotEqual(self.canvas().tobytes(), before.tobytes())

    def test_a_trajectory_plays_and_scrubs(self) -> None:
        self.write("flight.xyz", FLIGHT)
        self.view("flight.xyz", "--spp=1", "--frame=2", "--color-by=z")
        expect(self.find("frame-number")).to_have_text("2 / 5")
        self.find("frame").fill("4")
        self.assertEqual(self.flags()["frames"], "4")
        self.assert_shows(self.copy())
        self.find("frame").blur()
        self.page.keyboard.press(".")
        self.assertEqual(self.flags()["frames"], "5")

        self.page.evaluate("""() => {
            const command = document.getElementById("command");
            window.seen = [];
            new MutationObserver(() => seen.push(command.textContent.at(-1)))
                .observe(command, { childList: true });
        }""")
        self.find("play").click()
        while len(seen := self.page.evaluate("seen")) < 8:
            self.page.wait_for_timeout(50)
        self.assertEqual("".join(seen[:8]), "01234501")
        self.find("play").click()
        expect(self.find("frame-number")).to_have_text(f"{self.flags()['frames']} / 5")

    def test_names_stay_text(self) -> None:
        name = "<img src=x onerror=alert(1)>"
        for file in (f"-{name}'$(touch oops)\".obj", "line\nbreak\x1b[201~`touch oops`'.obj"):
            self.write(file, f"mtllib {name}\no {name}\nv -1 0 0\nv 1 0 0\nv 0 2 0\nf 1 2 3\n")
            self.view("--spp=4", "--", file)
            self.page.mouse.click(*self.place(0.5, 0.5))
            expect(self.find("picked-title")).to_have_text(name)
            expect(self.find("warnings")).to_contain_text("<img")
            expect(self.page.locator("img")).to_have_count(1)
            command = self.copy()
            self.assertTrue(command.isprintable(), command)
            with Image.open(self.render(command)) as rendered:
                self.assert_same(self.canvas(), rendered)
            self.assertFalse((self.folder / "oops").exists())
            model = tomllib.loads(self.copy("copy-scene-file"))["model"][0]
            self.assertEqual(Path(model["file"]).name, file)

    def test_another_tab_takes_over_and_the_page_says_when_the_program_stops(self) -> None:
        self.write("a.toml", BALL)
        first = self.view("a.toml")
        self.drag(0.2, 0.1)
        self.find("tone-mapping").select_option("aces")
        command = self.copy()
        self.open_tab()
        expect(first.locator("#stopped")).to_contain_text("open in another tab")
        expect(self.find("tone-mapping")).to_have_value("aces")
        self.assertEqual(self.copy(), command)

        before = self.canvas()
        self.program.send_signal(signal.SIGINT)
        self.assertEqual(self.program.wait(), 130)
        expect(self.find("stopped")).to_contain_text("gridray has stopped")
        self.assert_same(self.canvas(), before)
        self.screenshot("stopped")

    def test_it_fits_wide_and_narrow_windows(self) -> None:
        self.view(str(ROOT / "scenes/cornell.toml"), "--spp=1", window=(1100, 700))
        self.page.mouse.click(*self.place(0.6, 0.55))
        expect(self.find("picked")).to_be_visible()
        self.screenshot("wide")
        self.write("flight.xyz", FLIGHT)
        self.view("flight.xyz", "--spp=2", window=(360, 740))
        self.screenshot("narrow")
        for part in ("status", "toggle-panel", "fit", "picture", "frame-number", "integrator"):
            expect(self.find(part)).to_be_in_viewport(ratio=1)
        self.find("copy-scene-file").scroll_into_view_if_needed()
        expect(self.find("copy-scene-file")).to_be_in_viewport(ratio=1)
        height = self.canvas().height
        self.find("toggle-panel").click()
        expect(self.find("picture")).not_to_have_attribute("height", str(height))
        self.assertGreater(self.canvas().height, height + 200)
