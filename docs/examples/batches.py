#!/usr/bin/python3
"""Takes a video as normalised batches into NumPy, and maps a detector's boxes back to the source.

Prints, for each frame, its time and the box around its white pixels.
"""
import argparse
import sys
from typing import Any, Iterator, Optional

import gi
import numpy as np

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])
Box = tuple[float, float, float, float]
Item = dict[str, float]


def batches(path: str) -> Iterator[tuple[np.ndarray, list[Item]]]:
    """Yields each batch, shaped (N, 3, H, W), with its meta's items. Pictures past those are 0."""
    pipeline = Gst.parse_launch(
        "filesrc name=file ! decodebin ! zetensor name=tensor width=320 height=320 batch-size=4 "
        "method=bilinear2 video-direction=auto ! appsink name=sink sync=false max-buffers=2")
    # Set as a property, so that no file name can change the pipeline.
    pipeline.get_by_name("file").set_property("location", path)
    for name, values in ("mean", MEAN), ("std", STD):
        pipeline.get_by_name("tensor").set_property(name, ",".join(map(str, values)))
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            sample = sink.emit("try-pull-sample", Gst.SECOND // 10)
            if failure := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                sys.exit(f"{path}: {failure.parse_error()[0].message}")
            if sample is not None:
                yield unpack(sample)
            elif sink.get_property("eos"):
                return
    finally:
        pipeline.set_state(Gst.State.NULL)


def unpack(sample: Any) -> tuple[np.ndarray, list[Item]]:
    caps = sample.get_caps().get_structure(0)
    shape = [int(extent) for extent in reversed(caps.get_string("dimensions").split(":"))]
    buffer = sample.get_buffer()
    values = np.frombuffer(buffer.extract_dup(0, buffer.get_size()), caps.get_string("types"))
    meta = buffer.get_custom_meta("ZeTensorMeta").get_structure()
    # PyGObject does not keep `meta` alive for the structures inside it, so copy their fields now.
    items = [as_dict(meta.get_value(f"item-{i}")) for i in range(meta.get_value("count"))]
    return values.reshape(shape), items


def as_dict(structure: Any) -> Item:
    names = map(structure.nth_field_name, range(structure.n_fields()))
    return {name: structure.get_value(name) for name in names}


def detect(picture: np.ndarray) -> Optional[Box]:
    """Stands where a model would: it sees one normalised picture, and finds what is white."""
    rows, columns = np.nonzero((picture.transpose(1, 2, 0) * STD + MEAN).min(axis=2) > 0.5)
    if rows.size == 0:
        return None
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def to_source(box: Box, item: Item) -> Box:
    matrix = np.array([[item[name] for name in row]
                       for row in (("xx", "xy", "x0"), ("yx", "yy", "y0"))])
    xs, ys = matrix @ [[box[0], box[2]], [box[1], box[3]], [1, 1]]
    # A turn or a flip exchanges the corners.
    return xs.min(), ys.min(), xs.max(), ys.max()


def main() -> None:
    Gst.init(None)
    plugin = Gst.Registry.get().find_plugin("zescale")
    version = plugin.get_version() if plugin else "is not installed"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--version", action="version", version=f"zescale {version}")
    parser.add_argument("file")
    path = parser.parse_args().file
    for batch, items in batches(path):
        for picture, item in zip(batch, items):
            box = detect(picture)
            found = " ".join(f"{side:.0f}" for side in to_source(box, item)) if box else "nothing"
            print(f"{item['pts'] / Gst.SECOND:.1f} s: {found}")


if __name__ == "__main__":
    main()
