"""A viewer and a browser for each test, in a folder of their own."""

import base64
import io
import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar

from PIL import Image, ImageChops
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GRIDRAY_BIN", ROOT / "target/debug/gridray")).resolve()
SCREENSHOTS = ROOT / "target/screenshots"
PATIENCE_MS = 60_000

Vector = list[float]


class ViewerCase(unittest.TestCase):
    """Fails if the page logs an error, or asks for anything but the viewer's own address."""

    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        chromium = os.environ.get("GRIDRAY_CHROMIUM") or shutil.which("chromium")
        if not chromium:
            raise RuntimeError("these tests need chromium on the path, or in GRIDRAY_CHROMIUM")
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        cls.addClassCleanup(cls.browser.close)
        expect.set_options(timeout=PATIENCE_MS)

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.problems: list[str] = []

    def tearDown(self) -> None:
        self.assertEqual(self.problems, [])

    def write(self, name: str, text: str) -> None:
        """Replaces the file at once, as editors do."""
        (self.folder / "draft").write_text(text)
        (self.folder / "draft").replace(self.folder / name)

    def view(self, *words: str, window: tuple[int, int] = (760, 440), touch: bool = False) -> Page:
        """Starts the program, opens its address, and waits for the finished picture."""
        command = [str(PROGRAM), "view", "--port=0", "--no-open", "--device=cpu", *words]
        self.program = self.enterContext(
            subprocess.Popen(
                command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            )
        )
        self.addCleanup(self.program.kill)
        assert self.program.stdout and self.program.stderr
        self.address = self.program.stdout.readline().strip()
        if not self.address:
            self.fail(self.program.stderr.read())
        self.context = self.browser.new_context(
            viewport={"width": window[0], "height": window[1]},
            permissions=["clipboard-read", "clipboard-write"],
            has_touch=touch,
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.addCleanup(self.context.close)
        return self.open_tab()

    def open_tab(self) -> Page:
        def check_address(url: str) -> None:
            if not url.replace("ws:", "http:").startswith((self.address, "blob:")):
                self.problems.append(f"a request for {url}")

        def check_message(kind: str, text: str) -> None:
            # A page whose program has stopped keeps trying to reach it.
            if kind == "error" and self.program.poll() is None:
                self.problems.append(text)

        self.page = self.context.new_page()
        self.page.on("request", lambda request: check_address(request.url))
        self.page.on("websocket", lambda socket: check_address(socket.url))
        self.page.on("console", lambda message: check_message(message.type, message.text))
        self.page.on("pageerror", lambda error: self.problems.append(str(error)))
        self.page.goto(self.address)
        self.settle()
        return self.page

    def find(self, name: str) -> Locator:
        return self.page.locator(f"#{name}")

    def settle(self) -> None:
        """Waits until the picture is the finished one for all that the page has asked."""
        expect(self.find("picture")).to_have_attribute("aria-busy", "false")

    def enter(self, field: str, text: str) -> None:
        self.find(field).fill(text)
        self.find(field).press("Enter")
        self.find(field).blur()

    def place(self, x: float, y: float) -> tuple[float, float]:
        """The point of the window that lies at a place in the picture, from 0 to 1."""
        box = self.find("picture").bounding_box()
        assert box
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, right: float, down: float, key: str = "", pans: bool = False) -> None:
        """Drags from the picture's middle by so many of its heights."""
        (x, y), (_, top) = self.place(0.5, 0.5), self.place(0, 0)
        self.page.mouse.move(x, y)
        if key:
            self.page.keyboard.down(key)
        self.page.mouse.down(button="right" if pans else "left")
        self.page.mouse.move(x + right * 2 * (y - top), y + down * 2 * (y - top), steps=4)
        self.page.mouse.up(button="right" if pans else "left")
        if key:
            self.page.keyboard.up(key)

    def copy(self, button: str = "copy-command") -> str:
        self.settle()
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.find(button).click()
        expect(self.find(button)).to_have_text("Copied")
        self.find(button).blur()
        return str(self.page.evaluate("navigator.clipboard.readText()"))

    def flags(self) -> dict[str, str]:
        """Those of the command that the page shows for its finished picture."""
        self.settle()
        words = shlex.split(self.find("command").inner_text())[3:]
        return dict(word.removeprefix("--").partition("=")[::2] for word in words)

    def camera(self) -> dict[str, Vector]:
        own = ("from", "at", "up", "fov", "orthographic")
        flags = self.flags().items()
        return {name: list(map(float, text.split(","))) for name, text in flags if name in own}

    def canvas(self) -> Image.Image:
        self.settle()
        address = self.find("picture").evaluate("canvas => canvas.toDataURL()")
        return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))

    def render(self, command: str, output: str = "rendered.png") -> Path:
        """Has a shell run a command line of gridray."""
        script = f'gridray() {{ "$0" "$@"; }}; {command} -o {output}'
        done = subprocess.run(["bash", "-c", script, PROGRAM], cwd=self.folder, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        return self.folder / output

    def assert_same(self, a: Image.Image, b: Image.Image) -> None:
        self.assertEqual(a.size, b.size)
        self.assertIsNone(ImageChops.difference(a.convert("RGB"), b.convert("RGB")).getbbox())

    def assert_shows(self, command: str) -> None:
        """The canvas has the very pixels that the command saves, and they show something."""
        with Image.open(self.render(command)) as rendered:
            self.assert_same(self.canvas(), rendered)
            self.assertGreater(len(rendered.getcolors(1 << 24) or []), 20)

    def screenshot(self, name: str) -> None:
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png")
