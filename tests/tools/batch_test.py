"""zescale --output-dir."""
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
from PIL import Image

import tap
from clips import H264, ClipTest, moving
from command import SCALE


def make(name: str, level: int = 0, size: tuple[int, int] = (64, 32)) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size, level).save(name)


def listing(folder: str) -> list[str]:
    return sorted(str(path.relative_to(folder))
                  for path in Path(folder).rglob("*") if path.is_file())


class Batch(ClipTest):
    def test_options_that_change_nothing_get_a_warning(self) -> None:
        self.ffmpeg(f"{moving()} {H264} in.mp4")
        for extension, warnings in ("jpg", 0), ("png", 1), ("mkv", 2):
            said = self.warnings("--output-dir", "out", "in.mp4", "--at=0.5", "--quality=50",
                                 "--format", extension)
            self.assertEqual(said.count("changes nothing"), warnings)

    def test_folders_and_formats(self) -> None:
        for name in "a.jpg", "b.PNG", "c.tif", "deep/d.webp", ".hidden.png":
            make(f"in/{name}")
        Path("in/notes.txt").write_text("no picture")
        self.ffmpeg(f"{moving()} {H264} in/e.mkv {H264} in/f.avi")
        result = self.scale("--output-dir", "new/out", "in", "width=32")
        self.assertEqual(listing("new/out"),
                         ["a.jpg", "b.PNG", "c.png", "deep/d.webp", "e.mkv", "f.mp4"])
        self.assertEqual(Image.open("new/out/deep/d.webp").size, (32, 16))
        self.assertEqual(self.tracks("new/out/f.mp4")[0]["nb_read_frames"], "10")
        self.assertIn("Wrote 6 of 6", result.stdout)
        for part in "[1/6]", "[6/6]", "'in/notes.txt': it is skipped":
            self.assertIn(part, result.stderr)

        self.scale("in", "--format", "webp", "--output-dir=posters", "width=32")
        self.assertEqual([Image.open(f"posters/{name}").format for name in listing("posters")],
                         ["WEBP"] * 6)
        for arguments, packages in (["in/a.jpg"], 0), (["in", "--format=jpg"], 3), (["in"], 4):
            said = self.scale("--list-packages", "--output-dir", "none", *arguments).stdout
            self.assertEqual(len(said.split()), packages)
        self.assertFalse(Path("none").exists())

    def test_names_never_collide(self) -> None:
        names = ["a/x.png", "b/x.png", "b/x.bmp", "b/X.tif", "b/x-2.png"]
        for level, name in enumerate(names):
            make(name, level)
        self.scale("--output-dir", "out", "--format", "png", *names)
        self.assertEqual({name: Image.open(f"out/{name}").convert("L").getpixel((0, 0))
                          for name in listing("out")},
                         {"x.png": 0, "x-3.png": 1, "x-4.png": 2, "X-5.png": 3, "x-2.png": 4})

    def test_no_input_is_overwritten(self) -> None:
        make("in/a.png", 1)
        make("in/a.bmp", 2)
        os.symlink("in", "link")
        before = self.contents()
        self.scale("--output-dir", "link", "in", "width=8")
        self.assertLessEqual(before.items(), self.contents().items())
        self.assertEqual(listing("in"), ["a-2.png", "a-3.png", "a.bmp", "a.png"])
        for _ in range(2):
            self.assertIn("Wrote 4 of 4", self.scale("--output-dir", "in/out", "in").stdout)

    def test_a_bad_file_does_not_stop_the_rest(self) -> None:
        for name in "a.png", "b.png", "d.png":
            make(f"in/{name}")
        os.truncate("in/b.png", 45)
        Path("in/c.jpg").touch()
        result = self.call(SCALE, "--output-dir", "out", "missing.png", "in", status=1)
        self.assertEqual(listing("out"), ["a.png", "d.png"])
        self.assertIn("Wrote 2 of 5", result.stdout)
        for name in "missing.png", "in/b.png", "in/c.jpg":
            self.assertRegex(result.stderr, f"Error: .*'{name}'")

    def test_bad_arguments(self) -> None:
        make("a.png")
        os.mkdir("empty")
        self.refuse(2, "at least one input", "--output-dir", "out")
        self.refuse(2, ".webp", "--output-dir", "out", "--format", "gif", "a.png")
        self.refuse(2, "lanczos", "--output-dir", "out", "a.png", "method=best")
        self.refuse(1, "no picture or video", "--output-dir", "out", "empty")
        self.refuse(1, "Cannot make the folder", "--output-dir", "a.png/out", "a.png")

    def test_signals(self) -> None:
        """A worker's death costs one file, and the command's own ends the workers."""
        self.ffmpeg(f"{moving(300, '64x48')} {H264} long.mp4")
        make("a.png")
        one_core = {min(os.sched_getaffinity(0))}
        for victim, status, written in ("command", -signal.SIGKILL, []), ("worker", 1, ["a.png"]):
            with subprocess.Popen([SCALE, "--output-dir", "out", "long.mp4", "a.png", "width=1280"],
                                  stderr=subprocess.PIPE, stdout=subprocess.DEVNULL,
                                  preexec_fn=lambda: os.sched_setaffinity(0, one_core)) as process:
                assert process.stderr
                self.assertIn(b"Scaling", process.stderr.readline())
                time.sleep(0.1)
                worker = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
                os.kill(process.pid if victim == "command" else int(worker), signal.SIGKILL)
                said = process.stderr.read()  # It ends when no worker is left.
                self.assertEqual(process.wait(), status)
            self.assertEqual(b"Cannot scale 'long.mp4'" in said, victim == "worker")
            self.assertEqual(listing("out"), written)

    def test_a_jpeg_that_its_decoder_shrinks(self) -> None:
        noise = np.random.default_rng(1).integers(0, 256, (60, 80, 3), np.uint8)
        exif = Image.Exif()
        exif[0x112] = 6
        Image.fromarray(noise).resize((1600, 1200), Image.BICUBIC).save("a.jpg",
                                                                        exif=exif.tobytes())
        for settings, most in [("max-size=128", 4), ("height=100", 4), ("short-side=90", 4),
                               ("width=100 height=30 fit=cover", 4), ("width=300 height=30", 4),
                               ("width=600 height=30 fit=stretch", 0),
                               ("width=64 crop-left=400", 0),
                               ("max-size=128 method=lanczos", 0)]:
            with self.subTest(settings=settings):
                self.scale("a.jpg", "alone.png", *settings.split())
                self.scale("--output-dir", "out", "--format", "png", "a.jpg", *settings.split())
                np.testing.assert_allclose(np.asarray(Image.open("out/a.png"), int),
                                           np.asarray(Image.open("alone.png"), int), atol=most)


if __name__ == "__main__":
    tap.main()
