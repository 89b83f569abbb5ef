"""The zescale command on pictures, judged by Pillow."""
import os
import re
import resource
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps, JpegImagePlugin

import tap
from command import BUILD, ROOT, SCALE, CommandTest


def gradient(mode: str = "RGB", size: tuple[int, int] = (121, 77)) -> Any:
    """Smooth, unlike each of its mirror images, and reaching both black and white."""
    x, y = np.meshgrid(np.linspace(0, 255, size[0]), np.linspace(0, 255, size[1]))
    image = Image.fromarray(np.dstack([x, y, x * y / 255]).round().astype(np.uint8))
    return image.convert(mode)


def chunk(name: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def write_png16(name: str, size: tuple[int, int], colour_type: int, rows: bytes) -> None:
    header = struct.pack(">IIBBBBB", *size, 16, colour_type, 0, 0, 0)
    Path(name).write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)
                           + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b""))


class Pixels(CommandTest):
    def assert_like(self, name: str, expected: Any, most: float) -> None:
        got = Image.open(name)
        self.assertEqual(got.size, expected.size)
        error = np.asarray(got.convert(expected.mode), float) - np.asarray(expected, float)
        self.assertLessEqual(np.abs(error).max(), most)

    def test_no_arguments(self) -> None:
        report = self.call(SCALE).stdout
        self.assertEqual(Image.open("small.png").size, (512, 344))
        for part in "1272x855", "512x344", "Device:", "Kernels:", "Time:", "Throughput:":
            self.assertIn(part, report)

    def test_no_arguments_show_the_sampler_kernel(self) -> None:
        if not (BUILD / "tests/devices/libze_test_driver.so").exists():
            self.skipTest("this build has no Level Zero test driver")
        result = self.call(ROOT / "tools/on-device", "level-zero", SCALE, "backend=level-zero")
        self.assertRegex(result.stdout, "Kernels: +bilinear_image")
        self.assertNotIn("VIOLATION", result.stderr)

    def test_sizes(self) -> None:
        gradient(size=(1200, 600)).save("in.jpg")
        for settings, size in [("", (512, 256)), ("width=1000", (1000, 500)),
                               ("height=700", (1400, 700)), ("max-size=0", (1200, 600)),
                               ("width=1000 max-size=100", (100, 50)), ("width=1", (1, 1))]:
            self.scale("in.jpg", *settings.split())
            self.assertEqual(Image.open("small.png").size, size)

    def test_every_format_to_every_other(self) -> None:
        for source in "png", "jpg", "webp":
            gradient().save(f"in.{source}", quality=98)
            expected = Image.open(f"in.{source}").resize((61, 39), Image.BILINEAR)
            for target, kind, most in ("png", "PNG", 1), ("JPG", "JPEG", 6), ("webp", "WEBP", 14):
                with self.subTest(source=source, target=target):
                    self.scale(f"in.{source}", f"out.{target}", "width=61", "method=bilinear2")
                    self.assertEqual(Image.open(f"out.{target}").format, kind)
                    self.assert_like(f"out.{target}", expected, most)
                    self.scale(f"in.{source}", f"out.{target}", "width=1")
                    self.assertEqual(Image.open(f"out.{target}").size, (1, 1))

    def test_kinds_of_source(self) -> None:
        kinds: list[tuple[str, str, dict[str, Any], str]] = [
            ("1", "png", {}, "L"), ("L", "png", {}, "L"), ("LA", "png", {}, "RGBA"),
            ("P", "png", {}, "RGB"), ("P", "png", {"transparency": 0}, "RGBA"),
            ("RGB", "png", {"transparency": (0, 0, 0)}, "RGBA"), ("L", "jpg", {}, "L"),
            ("CMYK", "jpg", {}, "RGB"), ("RGB", "jpg", {"progressive": True}, "RGB")]
        for mode, extension, options, result in kinds:
            with self.subTest(mode=mode, extension=extension, options=options):
                gradient(mode).save(f"in.{extension}", **options)
                self.scale(f"in.{extension}", "width=242", "method=nearest-neighbour")
                self.assertEqual(Image.open("small.png").mode, result)
                source = Image.open(f"in.{extension}").convert(result)
                self.assert_like("small.png", source.resize((242, 154), Image.NEAREST), 0)

    def test_16_bits(self) -> None:
        for colour_type, pixel, rgb in [(0, "1234", (18, 18, 18)),
                                        (2, "12345678fedc", (18, 86, 254)),
                                        (6, "12345678fedcffff", (18, 86, 254))]:
            write_png16("in.png", (3, 3), colour_type, (b"\0" + bytes.fromhex(pixel) * 3) * 3)
            self.scale("in.png", "width=1")
            written = Path("small.png").read_bytes()
            self.assertEqual(written[24:26], bytes([16, colour_type]))
            row = zlib.decompressobj().decompress(written[written.index(b"IDAT") + 4:])
            self.assertEqual(row[1:].hex(), pixel)
            self.assertIn("8 bits", self.scale("in.png", "out.jpg", "width=1").stderr)
            self.assert_like("out.jpg", Image.new("RGB", (1, 1), rgb), 2)

    def test_orientation(self) -> None:
        for extension, orientations in ("jpg", range(1, 9)), ("png", [6]), ("webp", [8]):
            for orientation in orientations:
                with self.subTest(extension=extension, orientation=orientation):
                    exif = Image.Exif()
                    exif[0x112] = orientation
                    setattr(exif, "endian", "<>"[orientation % 2])
                    gradient().save(f"in.{extension}", exif=exif.tobytes())
                    self.scale(f"in.{extension}")
                    upright = ImageOps.exif_transpose(Image.open(f"in.{extension}"))
                    self.assertEqual(upright.width, 77 if orientation > 4 else 121)
                    self.assert_like("small.png", upright, 0)

    def test_damaged_exif_is_ignored(self) -> None:
        for exif in b"MM\0*\xff\xff\xff\xff", b"II*\0\x08\0\0\0\xff\xff\x12\x01", b"M":
            gradient().save("in.jpg", exif=b"Exif\0\0" + exif)
            self.scale("in.jpg")
            self.assertEqual(Image.open("small.png").size, (121, 77))

    def test_alpha(self) -> None:
        stripes = np.tile(np.array([[255, 0, 0, 255], [0, 255, 0, 0]], np.uint8), (32, 16, 1))
        for source in "png", "webp":
            Image.fromarray(stripes).save(f"in.{source}", lossless=True)
            for target, most in ("png", 0), ("webp", 3):
                self.scale(f"in.{source}", f"out.{target}", "width=16", "method=bilinear")
                expected = Image.new("RGBA", (16, 16), (255, 0, 0, 128))
                self.assert_like(f"out.{target}", expected, most)
        said = self.scale("in.png", "out.jpg", "width=16", "method=bilinear").stderr
        self.assertIn("white", said)
        self.assert_like("out.jpg", Image.new("RGB", (16, 16), (255, 127, 127)), 2)

    def test_borders_widen_the_format(self) -> None:
        Image.new("L", (20, 10), 200).save("in.png")
        for colour, corner in ("0", (0, 0, 0, 0)), ("0xffff0000", (255, 0, 0, 255)):
            self.scale("in.png", "width=8", "height=8", f"border-color={colour}")
            result = Image.open("small.png").convert("RGBA")
            self.assertEqual(result.getpixel((0, 0)), corner)
            self.assertEqual(result.getpixel((4, 4)), (200, 200, 200, 255))

    def test_profile_is_kept(self) -> None:
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        gradient().save("0.jpg", icc_profile=profile)
        for source, target in ("0.jpg", "1.png"), ("1.png", "2.webp"), ("2.webp", "3.jpg"):
            self.scale(source, target, "width=50")
        self.assertEqual(Image.open("3.jpg").info["icc_profile"], profile)

    def test_quality(self) -> None:
        noise = np.random.default_rng(1).integers(0, 256, (64, 64), np.uint8)
        Image.fromarray(noise).convert("RGB").save("in.png")
        for quality, option in (92, ""), (30, "--quality 30"), (100, "--quality=100"):
            self.scale("in.png", "out.jpg", *option.split())
            Image.open("in.png").save("pillow.jpg", quality=quality)
            self.assertEqual(Image.open("out.jpg").quantization,
                             Image.open("pillow.jpg").quantization)
            self.assertEqual(JpegImagePlugin.get_sampling(Image.open("out.jpg")), 0)
            self.scale("in.png", "out.webp", *option.split())
            Image.open("in.png").save("pillow.webp", quality=quality)
            self.assert_like("out.webp", Image.open("pillow.webp"), 0)
        self.assertIn("changes nothing", self.scale("in.png", "out.png", "--quality", "5").stderr)

    def test_a_photo_does_not_alias(self) -> None:
        x, y = np.meshgrid(np.arange(4000.0), np.arange(3000.0), sparse=True)
        rings = 127.5 + 100 * np.cos((x * x + y * y) * np.pi / 8000)
        Image.fromarray(rings.round().astype(np.uint8)).save("in.jpg", quality=95)
        self.scale("in.jpg", "max-size=320")
        self.assert_like("small.png", Image.open("in.jpg").resize((320, 240), Image.LANCZOS), 2)


class Files(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        gradient().save("in.png")

    def test_any_name(self) -> None:
        for stem in ["a b", "it's \"so\"", "a ! b", "%d%s%n", "-rf", "--help", "width=3", "$(x)`y`",
                     "a\nb\\", os.fsdecode(b"caf\xe9"), "n" * 250]:
            with self.subTest(stem=stem):
                gradient().save(f"{stem}.png")
                self.scale(f"{stem}.png", f"{stem}.jpg", "width=10")
                self.assertEqual(Image.open(f"{stem}.jpg").size, (10, 6))
        for name in "-x", "a=b", "picture.mp4":
            gradient().save(name, "PNG")
            self.scale(name)

    def test_input_is_never_overwritten(self) -> None:
        os.symlink("in.png", "small.png")
        os.link("in.png", "hard.png")
        os.symlink(".", "here")
        for names in ["in.png"], ["in.png", "in.png"], ["in.png", "hard.png"], \
                ["small.png", "in.png"], ["in.png", "here/in.png"]:
            self.refuse(2, "the input itself", *names)

    def test_output_keeps_its_link_and_mode(self) -> None:
        Path("real.png").touch(0o600)
        os.symlink("real.png", "link.png")
        self.scale("in.png", "link.png")
        self.assertTrue(Path("link.png").is_symlink())
        self.assertEqual(Image.open("real.png").size, (121, 77))
        self.assertEqual(os.stat("real.png").st_mode & 0o777, 0o600)

    def test_bad_input(self) -> None:
        Path("small.png").write_text("an earlier result")
        Path("empty.png").touch()
        Path("text.png").write_text("not a picture")
        write_png16("huge.png", (30000, 30000), 6, b"")
        self.refuse(1, "No such file", "missing.png")
        self.refuse(1, "empty", "empty.png")
        self.refuse(1, "not a regular file", ".")
        self.refuse(1, "not a JPEG, PNG or WebP", "text.png", "small.png")
        self.refuse(1, "2^28", "huge.png")
        for name in "cut.png", "cut.jpg", "cut.webp":
            gradient().save(name, quality=95)
            os.truncate(name, os.path.getsize(name) * 3 // 4)
            self.refuse(1, f"Cannot scale '{name}'", name)

    def test_bad_output(self) -> None:
        os.mkdir("folder.png")
        self.scale("in.png")
        self.refuse(1, "No such file", "in.png", "missing/out.png")
        self.refuse(1, "not a regular file", "in.png", "folder.png")
        self.refuse(1, "16383", "in.png", "out.webp", "width=20000", "height=1")
        self.refuse(1, "too large", "in.png", "width=500",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))

    def test_help_lists_the_properties_of_the_element(self) -> None:
        listed = re.findall(r"^  ([a-z-]+): \w", self.call(SCALE, "--help").stdout, re.MULTILINE)
        element = re.findall(r"^  ([a-z-]+) *: .*\n +flags: readable, writable",
                             self.call("gst-inspect-1.0", "zescale").stdout, re.MULTILINE)
        self.assertEqual(set(listed), set(element) - {"name", "parent"})
        self.scale("in.png", "keep_size=true", "frames-in-flight=2", "video-direction=custom")

    def test_help_gives_the_defaults(self) -> None:
        text = self.call(SCALE, "--help").stdout
        for name, value in ("method", "lanczos"), ("max-size", "512"), ("fit", "contain"):
            self.assertRegex(text, rf"\n  {name}: .* \[{value}")

    def test_the_man_page_has_every_option(self) -> None:
        page = (ROOT / "tools/zescale/zescale.1").read_text().replace("\\-", "-")
        self.assertEqual(set(re.findall(r"--\w[\w-]*", page)),
                         set(re.findall(r"--\w[\w-]*", self.call(SCALE, "--help").stdout)))

    def test_bad_arguments(self) -> None:
        self.refuse(2, ".webp", "in.png", "out.gif")
        self.refuse(2, "is a picture", "in.png", "out.mp4")
        self.refuse(2, "too many", "in.png", "a.png", "b.png")
        self.refuse(2, "no option", "--wat")
        self.refuse(2, "100 to 10000", "in.png", "hdr-peak=50")
        self.refuse(2, "short-side", "in.png", "short-side=20", "width=10")
        self.refuse(2, "--output-dir", "in.png", "--format", "jpg")
        for value in "0", "101", "high":
            self.refuse(2, "from 1 to 100", "in.png", "out.jpg", "--quality", value)
        for setting in "widht=3", "stats=x", "name=x":
            self.refuse(2, "no property", "in.png", setting)
        for value in "-1", "10px", "", "1 ! fakesink":
            self.refuse(2, "an integer from 0,", "in.png", f"width={value}")
        self.refuse(2, "from 1 to 5,", "in.png", "envelope=6")
        self.refuse(1, "32767", "in.png", "width=40000")
        self.refuse(2, "lanczos", "in.png", "method=best")
        self.refuse(2, "0xAARRGGBB", "in.png", "border-color=#ff0000")
        self.refuse(1, "device 7", "in.png", "width=9", "device=7")
        self.refuse(1, "crop", "in.png", "crop-left=200")


if __name__ == "__main__":
    tap.main()
