"""Runs the ladder and tensor examples and the commands on their pages, as a user would."""
import os
import re
import sys

import numpy as np

import tap
from command import BUILD, ROOT, SCALE, CommandTest

FRAMES = 6


def page_commands(name: str) -> str:
    page = (ROOT / "docs" / name).read_text()
    return "".join(re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


class Examples(CommandTest):
    def pipe(self, pipeline: str, **options: object) -> None:
        self.call("gst-launch-1.0", *pipeline.split(), **options)

    def make_clip(self) -> None:
        """1280x720 H.264, black but for a white box of 200x120 that moves right from (400, 240)."""
        frames = np.full((FRAMES, 1080, 1280), 128, np.uint8)
        frames[:, :720] = 16
        for number, frame in enumerate(frames):
            frame[240:360, 400 + 40 * number:600 + 40 * number] = 235
        frames.tofile("frames")
        self.pipe("filesrc location=frames ! rawvideoparse width=1280 height=720 framerate=10/1 ! "
                  "x264enc speed-preset=ultrafast pass=quant quantizer=4 ! mp4mux ! "
                  "filesink location=clip.mp4")

    def check_rendition(self, path: str, width: int, height: int) -> None:
        # Four bytes a pixel, so that no row is padded.
        self.pipe(f"filesrc location={path} ! decodebin ! videoconvert ! video/x-raw,format=AYUV ! "
                  "filesink location=decoded")
        frames = np.fromfile("decoded", np.uint8).reshape(FRAMES, height, width, 4)
        for number, frame in enumerate(frames):
            rows, columns = np.nonzero(frame[..., 1] > 125)
            box = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            wanted = np.array([400 + 40 * number, 240, 600 + 40 * number, 360]) * height / 720
            np.testing.assert_allclose(box, wanted, atol=1)

    def test_ladder_encodes_three_rungs(self) -> None:
        self.make_clip()
        ladder = BUILD / "docs/examples/ladder"
        os.rename("clip.mp4", "a clip ! b.mp4")
        self.call(ladder, "a clip ! b.mp4", "out")
        for width, height in (1280, 720), (854, 480), (640, 360):
            self.check_rendition(f"out-{height}.mp4", width, height)
        self.assertIn("missing.mp4", self.call(ladder, "missing.mp4", "x", status=1).stderr)

    def test_batches_reach_numpy_and_boxes_map_back(self) -> None:
        self.make_clip()
        script = ROOT / "docs/examples/batches.py"
        self.assertEqual(
            self.call(sys.executable, script, "clip.mp4").stdout.splitlines(),
            [f"0.{n} s: {400 + 40 * n} 240 {600 + 40 * n} 360" for n in range(FRAMES)])
        self.assertRegex(self.call(sys.executable, script, "--version").stdout, r"^zescale \d")
        self.assertIn("none.mp4", self.call(sys.executable, script, "none.mp4", status=1).stderr)

    def test_the_pages_commands(self) -> None:
        self.make_clip()
        self.call("bash", "-euc", page_commands("zeladder.md") + page_commands("zetensor.md"))
        self.check_rendition("360.mp4", 640, 360)
        batch = np.fromfile("batches.f32", np.float32).reshape(8, 3, 224, 224)
        np.testing.assert_allclose(batch[0, 0, 100, 85], (1 - 0.485) / 0.229, atol=0.04)
        self.assertFalse(batch[FRAMES:].any())

    def test_numbers_ignore_the_locale(self) -> None:
        self.call("localedef", "-i", "de_DE", "-f", "ISO-8859-1", "./comma")
        comma = dict(os.environ, LOCPATH=os.getcwd(), LC_ALL="comma")
        self.assertEqual(self.call("locale", "decimal_point", env=comma).stdout, ",\n")
        self.pipe("videotestsrc num-buffers=1 pattern=white ! video/x-raw,format=RGB ! zetensor "
                  "width=4 height=3 mean=0.5,0.25,0.75 std=0.5,0.25,0.125 ! filesink location=out",
                  env=comma)
        np.testing.assert_allclose(np.fromfile("out", np.float32), np.repeat([1, 3, 2], 12), 1e-5)

    def test_flags_match_the_list(self) -> None:
        listed = (ROOT / "tests/gst/zescale.names").read_text().splitlines()
        for program in BUILD / "tools/zescale-info", SCALE:
            self.call(program, "--version")
            told = re.findall(r"--\w[\w-]*", self.call(program, "--help").stdout)
            flags = sorted({"--help", "--version", *told})
            self.assertIn(" ".join(["flags", program.name, *flags]), listed)


if __name__ == "__main__":
    tap.main()
