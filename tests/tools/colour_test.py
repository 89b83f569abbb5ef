"""Runs the recipe of docs/colour.md as it is written, and the command on HDR video."""
import re

import numpy as np
from PIL import Image

import tap
from command import ROOT, CommandTest


class Hdr(CommandTest):
    def setUp(self) -> None:
        """One frame of PQ at 203 cd/m²."""
        super().setUp()
        np.repeat(np.array([573, 512], "<u2"), [1280 * 720, 1280 * 360]).tofile("frame")
        self.launch("filesrc location=frame ! rawvideoparse format=i420-10le width=1280 height=720 "
                    "colorimetry=bt2100-pq ! vp9enc deadline=1 min-quantizer=0 max-quantizer=0 ! "
                    "matroskamux ! filesink location=hdr.mkv")

    def expect_video(self, name: str, colorimetry: str, sample: str, luma: int) -> None:
        log = self.launch(f"filesrc location={name} ! decodebin ! filesink location=frame")
        caps = re.findall(r"filesink.*caps = (.*)", log)[-1]
        for field in "width=(int)640", "height=(int)360", f"colorimetry=(string){colorimetry}":
            self.assertIn(field, caps)
        np.testing.assert_allclose(np.fromfile("frame", sample)[:640 * 360], luma, atol=4)

    def test_recipe(self) -> None:
        recipe = (ROOT / "docs/colour.md").read_text().split("\n## Recipe\n")[1]
        self.call("bash", "-euc", recipe.split("```")[1].removeprefix("sh"))
        np.testing.assert_allclose(Image.open("poster.png"), np.full((180, 320, 3), 213), atol=2)
        self.expect_video("hdr-360.mkv", "bt2100-pq", "<u2", 573)
        probe = "ffprobe -v error -show_entries stream=color_space -of csv=p=0 hdr-360.mkv"
        self.assertEqual(self.call(*probe.split()).stdout, "bt2020nc\n")
        self.expect_video("sdr-360.mp4", "bt709", "u1", 200)

    def test_the_command_keeps_hdr(self) -> None:
        self.scale("hdr.mkv", "small.webm", "width=640")
        self.expect_video("small.webm", "bt2100-pq", "<u2", 573)


if __name__ == "__main__":
    tap.main()
