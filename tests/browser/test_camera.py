"""Each way to move the camera, against the geometry that it should have."""

import math

from playwright.sync_api import expect
from viewer_case import Vector, ViewerCase

# The camera starts on the z axis, 10 from a ball, and sees 2 * 10 * tan(fov / 2) = 4 there.
SCENE = f"""
render = {{ integrator = "whitted", spp = 1 }}
camera = {{ from = [0, 0, 10], at = [0, 0, 0], fov = {math.degrees(2 * math.atan(0.2))} }}
sphere = [
    {{ name = "ball", center = [0, 0, 0], radius = 1 }},
    {{ name = "moon", center = [0, 1.5, 0], radius = 0.25 }},
]
"""


class CameraTest(ViewerCase):
    def start(self, touch: bool = False) -> None:
        self.write("a.toml", SCENE)
        self.view("a.toml", touch=touch)

    def assert_at(self, **expected: Vector) -> None:
        """Checks the camera, with `eye` for its `from`, and then resets it."""
        camera = self.camera()
        for name, vector in expected.items():
            own = camera["from" if name == "eye" else name]
            self.assertLess(math.dist(own, vector), 0.02, f"{name}: {camera}")
        self.page.keyboard.press("r")
        expect(self.find("command")).to_contain_text("--from=0,0,10 --at=0,0,0 --up=0,1,0 --fov")

    def test_the_mouse_orbits_pans_zooms_rolls_and_looks(self) -> None:
        self.start()
        self.drag(0.5, 0)
        self.assert_at(eye=[-10, 0, 0], at=[0, 0, 0], up=[0, 1, 0])
        self.drag(0, 0.5)
        self.assert_at(eye=[0, 10, 0], at=[0, 0, 0], up=[0, 0, -1])
        self.drag(0, 0.375)
        self.drag(0, 0.375)
        self.assert_at(eye=[0, 7.07, -7.07], up=[0, -1, 0])
        self.drag(0.25, 0.125, pans=True)
        self.assert_at(eye=[-1, 0.5, 10], at=[-1, 0.5, 0])
        self.drag(-0.25, 0, key="Shift")
        self.assert_at(eye=[1, 0, 10], at=[1, 0, 0])
        self.drag(0.5, 0, key="Control")
        self.assert_at(eye=[0, 0, 10], up=[-1, 0, 0])
        self.drag(0.25, 0, key="Alt")
        self.assert_at(eye=[0, 0, 10], at=[-1, 0, 0.05])
        self.page.mouse.wheel(0, -700 * math.log(2))
        expect(self.find("command")).not_to_contain_text("--from=0,0,10 ")
        self.assert_at(eye=[0, 0, 5], at=[0, 0, 0])

    def test_a_trackpad_and_two_fingers_zoom_and_pan(self) -> None:
        self.start(touch=True)
        height = self.place(0, 1)[1] - self.place(0, 0)[1]
        self.find("picture").dispatch_event("wheel", {"deltaY": -20, "ctrlKey": True})
        self.assert_at(eye=[0, 0, 10 * math.exp(-0.2)])
        self.find("picture").dispatch_event("wheel", {"deltaX": height / 4, "shiftKey": True})
        self.assert_at(eye=[1, 0, 10], at=[1, 0, 0])

        device, (x, y) = self.context.new_cdp_session(self.page), self.place(0.5, 0.5)
        for kind, apart in [("touchStart", 199), ("touchMove", 399)]:
            points = [{"x": x + side * apart / 2, "y": y, "id": side + 1} for side in (-1, 1)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(self.find("command")).not_to_contain_text("--from=0,0,10 ")
        self.assertAlmostEqual(self.camera()["from"][2], 5, delta=0.02)

    def test_keys_move_it_unless_a_field_has_them(self) -> None:
        self.start()
        press = self.page.keyboard.press
        for _ in range(6):
            press("ArrowLeft")
        self.assert_at(eye=[5, 0, 8.66])
        press("Shift+ArrowDown")
        self.assert_at(at=[0, 0.12, 0])
        press("+")
        self.assert_at(eye=[0, 0, 10 / 1.15])
        press("o")
        press("-")
        self.assert_at(eye=[0, 0, 10], orthographic=[4 * 1.15])
        for key, axis, sign in [("w", 2, -1), ("a", 0, -1), ("e", 1, 1)]:
            press(key, delay=100)
            camera = self.camera()
            self.assertGreater(sign * camera["at"][axis], 0, key)
            self.assert_at(eye=[*camera["at"][:2], camera["at"][2] + 10])
        self.find("spp").press("ArrowLeft")
        self.find("spp").blur()
        self.assert_at(eye=[0, 0, 10])

    def test_fit_shows_all_from_the_same_side(self) -> None:
        self.write("a.toml", SCENE.replace("radius = 0.25", "radius = 1"))
        self.view("a.toml")
        self.drag(0.5, 0)
        self.drag(0, 0.5, pans=True)
        self.find("fit").click()
        expect(self.find("command")).to_contain_text("--at=0,0.75,0 ")
        eye = self.camera()["from"]
        self.assertTrue(eye[0] < 0 and math.dist(eye[1:], [0.75, 0]) < 0.01, eye)
        picture = self.canvas().convert("RGB")
        column = [picture.getpixel((picture.width // 2, y)) for y in range(picture.height)]
        covered = sum(color != column[0] for color in column) / len(column)
        self.assertTrue(column[0] == column[-1] and covered > 0.65, covered)

    def test_a_click_names_the_object_and_two_centre_it(self) -> None:
        self.start()
        self.page.mouse.click(*self.place(0.5, 0.125))
        expect(self.find("picked-title")).to_have_text("moon")
        expect(self.find("picked-details")).to_contain_text("Object1Face0")
        self.page.mouse.click(*self.place(0.1, 0.1))
        expect(self.find("picked")).to_be_hidden()
        self.page.mouse.dblclick(*self.place(0.5, 0.125))
        expect(self.find("command")).not_to_contain_text("--at=0,0,0 ")
        self.assert_at(eye=[0, 1.463, 10], at=[0, 1.463, 0.247])
