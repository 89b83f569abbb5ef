"""What the zescale command makes of other formats, colour spaces and damaged pictures."""
import io
import os
import struct
import subprocess
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import tap
from command import SCALE, CommandTest
from picture_test import chunk, gradient

CMYK_PROFILE = "/usr/share/color/icc/ghostscript/default_cmyk.icc"


def error(name: str, expected: Any) -> Any:
    return np.abs(np.asarray(Image.open(name).convert(expected.mode), int) - np.asarray(expected))


def save_png(image: Any, **chunks: bytes) -> None:
    file = io.BytesIO()
    image.save(file, "PNG")
    extra = b"".join(chunk(name.encode(), data) for name, data in chunks.items())
    Path("in.png").write_bytes(file.getvalue()[:33] + extra + file.getvalue()[33:])


class Formats(CommandTest):
    def test_lossless(self) -> None:
        kinds: list[tuple[str, str, dict[str, Any]]] = [
            ("RGB", "tif", {}), ("RGBA", "tif", {"compression": "tiff_lzw"}), ("L", "tif", {}),
            ("1", "tif", {"compression": "group4"}), ("P", "tif", {}), ("CMYK", "tif", {}),
            ("P", "gif", {}), ("RGB", "bmp", {}), ("P", "bmp", {}), ("L", "bmp", {})]
        for mode, extension, options in kinds:
            with self.subTest(mode=mode, extension=extension):
                gradient(mode).save(f"in.{extension}", **options)
                said = self.scale(f"in.{extension}").stderr
                self.assertEqual("Warning" in said, mode == "CMYK", said)
                source = Image.open(f"in.{extension}").convert("RGBA")
                self.assertEqual(error("small.png", source).max(), 0)

    def test_tiff_orientation(self) -> None:
        gradient().save("in.tif", tiffinfo={0x112: 6})
        self.scale("in.tif")
        self.assertEqual(error("small.png", gradient().transpose(Image.ROTATE_270)).max(), 0)

    def test_heic_and_avif(self) -> None:
        source = gradient(size=(128, 80))
        source.save("in.png")
        for name, options in ("in.heic", ""), ("in.avif", "--avif -p speed=8"):
            with self.subTest(name=name):
                self.call("heif-enc", "-q", "90", *options.split(), "-o", name, "in.png")
                self.assertEqual(self.scale(name).stderr, "")
                self.assertLess(error("small.png", source).mean(), 2)

    def test_lost_frames_get_a_warning(self) -> None:
        first, second = Image.new("RGB", (32, 16), "red"), Image.new("RGB", (32, 16), "blue")
        for name in "in.png", "in.gif", "in.webp", "in.tif":
            with self.subTest(name=name):
                first.save(name, save_all=True, append_images=[second], lossless=True)
                self.assertIn("only one picture", self.scale(name).stderr)
                self.assertEqual(error("small.png", first).max(), 0)

    def test_lost_metadata_gets_a_warning(self) -> None:
        exif, text = Image.Exif(), PngImagePlugin.PngInfo()
        exif[0x112] = 3
        gradient().save("plain.jpg", exif=exif.tobytes())
        self.assertEqual(self.scale("plain.jpg").stderr, "")
        exif[0x13b] = "An author"
        text.add_text("Author", "An author")
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
        gradient().save("in.jpg", exif=exif.tobytes(), icc_profile=profile)
        gradient().save("in.png", pnginfo=text)
        for name in "in.png", "in.jpg":
            self.assertIn("metadata", self.scale(name, "out.jpg").stderr)
            self.assertNotIn(b"An author", Path("out.jpg").read_bytes())
        shown = ImageOps.exif_transpose(Image.open("out.jpg"))
        self.assertLess(np.abs(np.asarray(shown, int) - gradient().rotate(180)).mean(), 2)

    def test_resolution(self) -> None:
        for name in "in.png", "in.tif", "in.jpg":
            for dpi in (300, 300), (204, 98):
                gradient().save(name, dpi=dpi)
                self.assertEqual("not square" in self.scale(name).stderr, dpi[0] != dpi[1])
                self.assertEqual(Image.open("small.png").info, {})


class Colour(CommandTest):
    def test_cmyk_follows_its_profile(self) -> None:
        for name in "in.jpg", "in.tif":
            gradient("CMYK").save(name, icc_profile=Path(CMYK_PROFILE).read_bytes(), quality=98)
            self.assertIn("by its profile", self.scale(name).stderr)
            shown = ImageCms.profileToProfile(Image.open(name), CMYK_PROFILE,
                                              ImageCms.createProfile("sRGB"), outputMode="RGB")
            self.assertLess(error("small.png", shown).mean(), 1)
            self.assertNotIn("icc_profile", Image.open("small.png").info)

    def test_png_gamma(self) -> None:
        for mode, colour in ("L", 64), ("RGB", (64, 64, 64)), ("RGBA", (64, 64, 64, 64)), \
                ("LA", (64, 64)):
            for gamma, shown in (100000, 137), (55556, 81), (45455, 64):
                with self.subTest(mode=mode, gamma=gamma):
                    save_png(Image.new(mode, (4, 4), colour), gAMA=struct.pack(">I", gamma))
                    self.assertEqual("gamma" in self.scale("in.png").stderr, shown != 64)
                    self.assertEqual(Image.open("small.png").convert("RGBA").getpixel((1, 1)),
                                     (shown, shown, shown, 64 if "A" in mode else 255))
        save_png(Image.new("L", (4, 4), 64), sRGB=b"\0", gAMA=struct.pack(">I", 100000))
        self.scale("in.png")
        self.assertEqual(Image.open("small.png").getpixel((1, 1)), 64)

    def test_narrow_range_png(self) -> None:
        for mode in "L", "RGB", "RGBA":
            for stored, shown in (16, 0), (126, 128), (235, 255):
                save_png(Image.new("L", (4, 4), stored).convert(mode), cICP=bytes([1, 13, 0, 0]))
                self.scale("in.png")
                self.assertEqual(Image.open("small.png").convert("RGBA").getpixel((1, 1)),
                                 (shown, shown, shown, 255))

    def test_wide_gamut_without_a_profile(self) -> None:
        # Display P3's (200, 100, 50) is sRGB's (215, 93, 31), by the two standards' matrices.
        source = Image.new("RGB", (64, 64), (200, 100, 50))
        p3 = struct.pack(">8I", 31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000)
        for tags in {"cHRM": p3}, {"cICP": bytes([12, 13, 0, 1])}:
            save_png(source, **tags)
            self.assertIn("sRGB", self.scale("in.png").stderr)
            np.testing.assert_allclose(Image.open("small.png").getpixel((1, 1)), (215, 93, 31),
                                       atol=1)
        source.save("in.png")
        self.call(*"ffmpeg -i in.png -vf scale=out_range=pc -pix_fmt yuv444p -color_range pc "
                  "-colorspace smpte170m -color_primaries smpte432 -color_trc iec61966-2-1 -crf 0 "
                  "-cpu-used 8 in.avif".split())
        self.assertIn("sRGB", self.scale("in.avif").stderr)
        np.testing.assert_allclose(Image.open("small.png").getpixel((1, 1)), (215, 93, 31), atol=3)


class Damage(CommandTest):
    def test_jpeg_without_its_end_marker(self) -> None:
        for progressive in False, True:
            gradient().save("whole.jpg", progressive=progressive)
            whole = Path("whole.jpg").read_bytes()
            for missing in 1, 2:
                Path("in.jpg").write_bytes(whole[:-missing])
                self.scale("in.jpg")
                self.assertEqual(error("small.png", Image.open("whole.jpg")).max(), 0)
            for end in b"", b"\xff\xd9":
                Path("in.jpg").write_bytes(whole[:-20] + end)
                self.refuse(1, "Cannot scale 'in.jpg'", "in.jpg")

    def test_progressive_jpeg_cut_between_scans(self) -> None:
        for mode in "L", "RGB", "CMYK":
            gradient(mode).save("whole.jpg", progressive=True)
            whole = Path("whole.jpg").read_bytes()
            Path("in.jpg").write_bytes(whole[:-2])
            self.scale("in.jpg")
            first_scan = whole.index(b"\xff\xda")
            for end in whole.index(b"\xff\xc4", first_scan), whole.rindex(b"\xff\xda"):
                Path("in.jpg").write_bytes(whole[:end])
                self.refuse(1, "Cannot scale 'in.jpg'", "in.jpg")

    def test_other_formats_that_are_cut_short(self) -> None:
        gradient(size=(128, 80)).save("in.png")
        self.call("heif-enc", "-o", "cut.heic", "in.png")
        for name in "cut.tif", "cut.gif", "cut.bmp", "cut.heic":
            with self.subTest(name=name):
                if name != "cut.heic":
                    gradient().save(name)
                os.truncate(name, os.path.getsize(name) * 3 // 4)
                self.refuse(1, f"Cannot scale '{name}'", name)

    def test_a_claimed_size_takes_no_memory(self) -> None:
        side = 16384
        files = {}
        for interlaced in 0, 1:
            for padding in 0, 50000:
                header = struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, interlaced)
                files[f"{interlaced}-{padding}.png"] = (
                    b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header)
                    + chunk(b"IDAT", zlib.compress(bytes(padding), 0)) + chunk(b"IEND", b""))
        for name, mark, offset, size, options in [
                ("in.jpg", b"\xff\xc0", 5, ">HH", {}), ("in.gif", b",\0\0\0\0", 5, "<HH", {}),
                ("progressive.jpg", b"\xff\xc2", 5, ">HH", {"progressive": True}),
                ("in.bmp", b"BM", 18, "<II", {}), ("in.webp", b"\x9d\x01\x2a", 3, "<HH", {})]:
            gradient(size=(16, 16)).save(name, **options)
            data = bytearray(Path(name).read_bytes())
            struct.pack_into(size, data, data.index(mark) + offset, side - 1, side - 1)
            files[name] = bytes(data)
        for name, content in files.items():
            with self.subTest(name=name):
                Path(name).write_bytes(content)
                # Meson sets MALLOC_PERTURB_, with which malloc() itself fills every block.
                process = subprocess.Popen([SCALE, name, "backend=cpu"], stderr=subprocess.DEVNULL,
                                           env=dict(os.environ, MALLOC_PERTURB_="0"))
                _, status, usage = os.wait4(process.pid, 0)
                process.returncode = os.waitstatus_to_exitcode(status)
                self.assertEqual(process.returncode, 1)
                self.assertLess(usage.ru_maxrss, 200 * 1024)


if __name__ == "__main__":
    tap.main()
