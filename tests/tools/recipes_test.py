"""Runs the commands of the README and docs/recipes.md as written, and checks what they make."""
import os
import re
from pathlib import Path

import numpy as np
from PIL import Image

import tap
from command import BUILD, ROOT, CommandTest

EXAMPLES = BUILD / "docs/examples"
RECIPES = {
    re.sub(r"\W+", "_", section.splitlines()[0].lower()):
    "".join(re.findall(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    for section in (ROOT / "docs/recipes.md").read_text().split("\n## ")[1:]}


class Recipes(CommandTest):
    def follow(self, *under: str) -> str:
        """Runs the recipe that the calling test is named after."""
        os.symlink(BUILD, "build")
        os.symlink(ROOT / "tools", "tools")
        os.symlink(ROOT / "docs", "docs")
        commands = RECIPES[self.id().split(".test_")[1]]
        return self.call(*under, "bash", "-euc", "PATH=$PWD/build/tools:$PATH\n" + commands).stdout

    def make_clip(self) -> None:
        """Three 1280x720 frames of blue, with a white box from (400, 200) to (700, 560)."""
        frame = Image.new("RGB", (1280, 720), "blue")
        frame.paste("white", (400, 200, 700, 560))
        frame.save("frame.png")
        self.launch("filesrc location=frame.png ! pngdec ! videoconvert ! imagefreeze "
                    "num-buffers=3 ! video/x-raw,format=I420,colorimetry=bt709 ! x264enc "
                    "speed-preset=ultrafast pass=quant quantizer=4 ! mp4mux ! "
                    "filesink location=clip.mp4")

    def test_every_recipe_has_a_test(self) -> None:
        for name, commands in RECIPES.items():
            self.assertTrue(commands and hasattr(self, f"test_{name}"), name)

    def test_the_readme_s_four_ways(self) -> None:
        self.make_clip()
        os.mkdir("photos")
        Image.new("RGB", (1000, 750), "red").save("photos/a.jpg")
        section = (ROOT / "README.md").read_text().split("\n## Four ways")[1].split("\n## ")[0]
        commands = re.findall(r"^```sh\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
        self.call("bash", "-euc", "".join(commands),
                  env=dict(os.environ, PATH=f"{BUILD / 'tools'}:{os.environ['PATH']}"))
        self.assertEqual(Image.open("thumbnails/a.jpg").size, (320, 240))
        self.assertEqual(Image.open("poster.jpg").size, (512, 288))
        for name, size in ("480.mp4", "854,480"), ("360.mp4", "640,360"):
            probe = f"ffprobe -v error -show_entries stream=width,height,nb_frames -of csv {name}"
            self.assertEqual(self.call(*probe.split()).stdout, f"stream,{size},3\n")
        batches = np.fromfile("batches.f32", np.float32).reshape(3, 2, 3, 640, 640)
        # Row 100 is border in 16:9, and the white bar in 4:3.
        np.testing.assert_allclose(batches[..., 100, 20], [[[0] * 3, [1] * 3]] * 3, atol=0.01)
        frames = np.fromfile("frames.rgb", np.uint8).reshape(3, 360, 640, 3)
        np.testing.assert_allclose(frames[2, [190, 9], 275], [(255, 255, 255), (0, 0, 255)], atol=4)

    def test_a_thumbnail(self) -> None:
        self.make_clip()
        Image.new("RGB", (1000, 750), (200, 100, 50)).save("photo.jpg", quality=95)
        self.follow()
        thumbnail = np.array(Image.open("thumbnail.png").convert("RGB"))
        np.testing.assert_allclose(thumbnail, np.full((192, 256, 3), (200, 100, 50)), atol=3)
        poster = np.array(Image.open("poster.jpg"))
        np.testing.assert_allclose(poster[[90, 9], 140], [(255, 255, 255), (0, 0, 255)], atol=4)
        square = np.array(Image.open("square.png").convert("RGB"))
        self.assertEqual(square.shape, (128, 128, 3))
        # Of the middle 720 columns, the box covers 120 to 420: 21.3 to 74.7 here.
        self.assertEqual(np.flatnonzero(square[64, :, 0] > 127).tolist(), list(range(21, 75)))
        np.testing.assert_allclose(square[0, 0], (0, 0, 255), atol=4)

    def test_a_letterbox_for_a_detector(self) -> None:
        self.make_clip()
        self.assertEqual(self.follow(), "400.0 200.0 700.0 560.0\n" * 3)
        self.assertIn("missing.mp4", self.call(EXAMPLES / "letterbox", "missing.mp4",
                                               status=1).stderr)

    def test_a_ladder(self) -> None:
        self.make_clip()
        self.follow()
        for width, height in (854, 480), (640, 360):
            self.launch(f"filesrc location={height}.mp4 ! decodebin ! videoconvert ! "
                        "video/x-raw,format=RGBA ! filesink location=frames")
            frames = np.fromfile("frames", np.uint8).reshape(3, height, width, 4)
            white = np.flatnonzero(frames[2, height // 2, :, 0] > 127)
            np.testing.assert_allclose((white[0], white[-1] + 1),
                                       np.array([400, 700]) * width / 1280, atol=1)

    def test_an_hls_ladder(self) -> None:
        # Five seconds of white, which go from 852x480 to 400x300 after two.
        self.launch("concat name=parts ! x264enc speed-preset=ultrafast ! mpegtsmux name=mux ! "
                    "filesink location=clip.ts audiotestsrc num-buffers=50 samplesperbuffer=4410 ! "
                    "avenc_aac ! aacparse ! mux. " + " ".join(
                        f"videotestsrc pattern=white num-buffers={frames} ! "
                        f"video/x-raw,format=I420,{size},framerate=10/1 ! parts."
                        for frames, size in [(20, "width=852,height=480"),
                                             (30, "width=400,height=300")]))
        self.follow()
        master = re.findall(r"BANDWIDTH=[1-9]\d+,RESOLUTION=(\d+)x(\d+)\n(.+)",
                            Path("hls/master.m3u8").read_text())
        self.assertEqual(master, [("852", "480", "720.m3u8"), ("638", "360", "360.m3u8")])
        for width, height, playlist in master:
            segments = re.findall(r"^[^#\n]+$", Path("hls", playlist).read_text(), re.MULTILINE)
            self.assertEqual(len(segments), 2)
            Path("all.ts").write_bytes(b"".join(Path("hls", s).read_bytes() for s in segments))
            self.call(*"ffmpeg -y -i all.ts -fps_mode passthrough -pix_fmt rgba -f rawvideo frames "
                      "-ac 1 -f s16le sound".split())
            frames = np.fromfile("frames", np.uint8).reshape(50, int(height), int(width), 4)
            white = (frames[:, int(height) // 2, :, 0] > 127).sum(axis=1)
            self.assertEqual(white.tolist(), [int(width)] * 20 + [400] * 30)
            self.assertAlmostEqual(np.fromfile("sound", np.int16).size / 48000, 5, delta=0.15)

    def test_a_video_wall(self) -> None:
        colours = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)]
        sizes = [(1280, 720), (320, 240), (360, 640), (100, 100)]
        for number, (colour, (width, height)) in enumerate(zip(colours, sizes)):
            self.launch("videotestsrc num-buffers=3 pattern=solid-color "
                        f"foreground-color=0xff{bytes(colour).hex()} ! video/x-raw,format=I420,"
                        f"width={width},height={height},colorimetry=bt709 ! x264enc ! mp4mux ! "
                        f"filesink location={number}.mp4")
        self.follow()
        self.launch("filesrc location=wall.mp4 ! decodebin ! videoconvert ! "
                    "video/x-raw,format=RGB ! filesink location=frames")
        cells = np.fromfile("frames", np.uint8).reshape(3, 2, 180, 2, 320, 3)[2, :, 6:-6, :, 6:-6]
        for number, colour in enumerate(colours):
            self.assertLess(np.abs(cells[number // 2, :, number % 2] - np.array(colour)).max(), 12)

    def test_a_live_resize(self) -> None:
        self.assertEqual(self.follow(), "640x360\n320x180\n960x540\n")

    def test_10_bit_hdr(self) -> None:
        # 601 is no multiple of 4, so it would not survive a step through 8 bits.
        np.repeat(np.array([601, 512], "<u2"), [1280 * 720, 1280 * 360]).tofile("frame")
        self.launch("filesrc location=frame ! rawvideoparse format=i420-10le width=1280 height=720 "
                    "colorimetry=bt2100-pq ! vp9enc deadline=1 min-quantizer=0 max-quantizer=0 ! "
                    "matroskamux ! filesink location=hdr.mkv")
        self.follow()
        log = self.launch("filesrc location=hdr-360.mkv ! decodebin ! filesink location=frame")
        caps = re.findall(r"filesink.*caps = (.*)", log)[-1]
        for field in "I420_10LE", "width=(int)640", "height=(int)360", "bt2100-pq":
            self.assertIn(field, caps)
        np.testing.assert_allclose(np.fromfile("frame", "<u2")[:640 * 360], 601, atol=4)
        probe = "ffprobe -v error -show_entries stream=color_space -of csv=p=0 hdr-360.mkv"
        self.assertEqual(self.call(*probe.split()).stdout, "bt2020nc\n")
        self.assertEqual((np.fromfile("hdr-360.p010", "<u2") >> 6).tolist(),
                         [601] * (640 * 360) + [512] * (640 * 180))

    def test_choosing_a_gpu(self) -> None:
        if not (BUILD / "tests/devices/libze_test_driver.so").exists():
            self.skipTest("this build has no Level Zero test driver")
        self.make_clip()
        self.assertIn("level-zero", self.follow(str(ROOT / "tools/on-device"), "level-zero"))
        frames = np.fromfile("frames.yuv", np.uint8).reshape(3, 270, 320)
        np.testing.assert_allclose(frames[:, 50:140, 100:175], 235, atol=2)

    def test_tiled_frames_from_intel_s_decoder(self) -> None:
        if not (BUILD / "tests/devices/libze_test_driver.so").exists():
            self.skipTest("this build has no Level Zero test driver")
        self.make_clip()
        os.mkdir("va")
        os.symlink(BUILD / "tests/gst/libgstvastandin.so", "va/libgstvastandin.so")
        device = ["env", "GST_PLUGIN_PATH=va", "GST_REGISTRY=registry",
                  str(ROOT / "tools/on-device"), "level-zero"]
        self.assertRegex(self.follow(*device),
                         r"\nplain +system memory +3 +0 .*\ntiled +NV12:0x0100000000000009 +3 +3 "
                         r".*\nLargest difference in the first 3 frames: [01] of 255\n$")
        failures: list[tuple[list[str], list[str], str]] = [
            (["ZESCALE_TEST_WRONG_TILES=1"], ["clip.mp4"], "leave tiled-input off"),
            (["ZESCALE_TEST_DEVICE=no-dma-buf"], ["clip.mp4"], "not all read in place"),
            ([], ["clip.mp4", "--decoder", "avdec_h264"], "takes a VA decoder"),
            ([], ["clip.mp4", "--decoder", "a ! b"], "no element named a ! b"),
            ([], ["missing.mp4"], "missing.mp4")]
        for settings, arguments, words in failures:
            said = self.call("env", *settings, *device, "tools/compare-tiled.py", "--width", "64",
                             *arguments, status=1).stderr
            self.assertIn(words, said)

    def test_help_version_and_wrong_arguments(self) -> None:
        programs = [path for path in EXAMPLES.iterdir() if path.is_file()]
        self.assertGreaterEqual(len(programs), 2)
        for program in programs:
            self.assertIn(f"Usage: {program.name}", self.call(program, "--help").stdout)
            self.assertRegex(self.call(program, "--version").stdout, r"^zescale \d")
            self.call(program, "--no-such-option", status=2)


if __name__ == "__main__":
    tap.main()
