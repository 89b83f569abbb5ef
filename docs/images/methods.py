#!/usr/bin/python3
"""Makes methods.png: a zone plate and fine text, shrunk by zescale with each method.

Needs python3-pil, python3-numpy and fonts-dejavu-core. From the project's root:
    GST_PLUGIN_PATH=build/gst docs/images/methods.py
"""

import subprocess
import tempfile
from pathlib import Path

import numpy
from PIL import Image, ImageDraw, ImageFont  # type: ignore

METHODS = ["nearest-neighbour", "bilinear", "4-tap", "area", "bilinear2", "hermite",
           "catrom", "mitchell", "spline", "lanczos", "sinc"]
SOURCE = (660, 528)
TILE = (200, 160)
PLATE_ROWS = 330
COLUMNS = 4
GAP = 8
LABEL = 22


def source_picture() -> Image.Image:
    width = SOURCE[0]
    y, x = numpy.mgrid[:PLATE_ROWS, :width]
    # The frequency grows with the radius, up to 0.4 cycles a pixel at the right edge.
    plate = 128 + 110 * numpy.cos(0.4 * numpy.pi * (x * x + y * y) / width)
    picture = Image.new("L", SOURCE, 255)
    picture.paste(Image.fromarray(plate.round().astype(numpy.uint8)))
    top = PLATE_ROWS + 10
    for size in (44, 36, 30, 24, 20):
        font = ImageFont.truetype("DejaVuSerif.ttf", size)
        text = "Pack my box with five dozen liquor jugs, 0123456789, and seal it"
        ImageDraw.Draw(picture).text((6, top), text, 0, font)
        top += size + 6
    return picture


def shrink(picture: Image.Image, method: str) -> Image.Image:
    pipeline = (f"fdsrc ! rawvideoparse format=gray8 width={SOURCE[0]} height={SOURCE[1]} ! "
                f"zescale method={method} width={TILE[0]} height={TILE[1]} ! fdsink")
    with tempfile.TemporaryFile() as raw:
        raw.write(picture.tobytes())
        raw.seek(0)
        scaled = subprocess.check_output(["gst-launch-1.0", "-q", *pipeline.split()], stdin=raw)
    return Image.frombytes("L", TILE, scaled)


def main() -> None:
    source = source_picture()
    tiles = {"source, a part at full size": source.crop((0, 230, TILE[0], 230 + TILE[1]))}
    tiles.update({method: shrink(source, method) for method in METHODS})
    across, down = TILE[0] + GAP, LABEL + TILE[1] + GAP
    sheet = Image.new("L", (COLUMNS * across + GAP, -(-len(tiles) // COLUMNS) * down), 232)
    font = ImageFont.truetype("DejaVuSans.ttf", 13)
    for number, (label, tile) in enumerate(tiles.items()):
        x, y = GAP + number % COLUMNS * across, number // COLUMNS * down
        ImageDraw.Draw(sheet).text((x, y + 4), label, 0, font)
        sheet.paste(tile, (x, y + LABEL))
    sheet.save(Path(__file__).with_suffix(".png"), optimize=True)


if __name__ == "__main__":
    main()
