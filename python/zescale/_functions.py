"""resize() and tensor()."""
import operator
import warnings
from typing import Any, Callable, Iterable, Optional, Sequence, TypeVar

import numpy as np

from . import _native
from ._arrays import HOST, as_image, empty
from ._batch import Batch, Item

Regions = Iterable[Sequence[int]]
_Result = TypeVar("_Result")
_LARGEST = 2**31 - 1
# Pillow's LANCZOS would be taken for bilinear, and its ROTATE_90 for 180.
_NUMBERED_ELSEWHERE = {"method": "lanczos", "video_direction": "90r"}


def resize(image: Any, **settings: Any) -> Any:
    """Scales an image as the zescale element does, and returns a new array in C order.

    `image` is H×W or H×W×C, of uint8 or uint16, with any strides. Its channels are gray, gray and
    alpha, RGB or RGBA. A CUDA array gives a CudaArray, and is read after the work on the caller's
    stream; any other gives a NumPy array.

    The keywords are the element's properties, such as `width`, `height`, `max_size`, `short_side`,
    `fit`, `method`, `video_direction`, `backend` and `n_threads`. None leaves one at its default.

    Raises TypeError for a wrong keyword or type, ValueError for a wrong value, shape or size, and
    RuntimeError if a device that was named is missing or fails.
    """
    parsed = _parse(settings, False)
    source = as_image(image)
    result, target = empty(_native.resized_shape(parsed, source),
                           np.uint8 if source.sample_bytes == 1 else np.uint16, source.device)
    _warn(_native.resize(parsed, source, target))
    return result


def tensor(images: Iterable[Any], *, regions: Optional[Iterable[Regions]] = None,
           **settings: Any) -> Batch:
    """Makes a model's input of images of any sizes, as the zetensor element does.

    Each image is as for resize(), and becomes one item. With `regions`, which holds a list of
    (x, y, width, height) for each image, each of those becomes an item instead; with
    `source="tiles"`, each tile does. The batch is on the card if any image is.

    The keywords are resize()'s but for `size_multiple`, with `width` and `height` required, and
    `layout`, `type`, `channels`, `mean`, `std`, `dither`, `region_margin` and the tiles'. It raises
    what resize() does, with the number of the image that is at fault.
    """
    parsed = _parse(settings, True)
    _refuse_unused(parsed, settings, regions is not None)
    shape, dtype = _native.describe_item(parsed)
    if getattr(images, "ndim", 4) != 4 or not isinstance(images, Iterable):
        raise TypeError("images is a list of images, or an N×H×W×C array: put one image in a list")
    sources = [_for_image(number, as_image, image) for number, image in enumerate(images)]
    devices = {source.device for source in sources} - {HOST}
    if len(devices) > 1:
        raise ValueError(f"the images lie on different CUDA devices: {sorted(devices)}")
    parts = _parts(parsed, sources, regions)
    array, target = empty((sum(map(len, parts)), *shape), dtype, max(devices, default=HOST))
    is_whole = regions is None and parsed.source == "frames"
    items: list[Item] = []
    for number, (source, own) in enumerate(zip(sources, parts)):
        if not own:
            continue
        message, made = _for_image(number, _native.fill_items, parsed, source,
                                   [] if is_whole else [rect for _, rect in own], target,
                                   len(items))
        _warn(message)
        items += (Item(number, None, None, part[0], *fields) for part, fields in zip(own, made))
    return Batch(array, tuple(items))


def _parse(settings: dict[str, Any], is_tensor: bool) -> _native.Settings:
    values = {name: _plain(value) for name, value in settings.items()}
    dtype = values.get("type")
    if isinstance(dtype, (type, np.dtype)):
        values["type"] = dtype.__name__ if isinstance(dtype, type) else str(dtype)
    for name, example in _NUMBERED_ELSEWHERE.items():
        if type(values.get(name)) is int and values[name] != 180:
            raise ValueError(f"{name} must be a name such as {example!r}, not "
                             f"{settings[name]!r}: Pillow's and OpenCV's numbers are not zescale's")
    return _native.Settings(values, is_tensor)


def _plain(value: Any) -> Any:
    """The value in Python's own types, if it is of another library's."""
    if value is None or type(value) in (int, str, float, bool):
        return value
    if isinstance(value, int):
        return getattr(value, "value_nick", None) or int(value)  # An element's own enum has a nick.
    if isinstance(value, (tuple, list)):
        return [_plain(each) for each in value]
    return value.tolist() if hasattr(value, "tolist") and not isinstance(value, type) else value


def _refuse_unused(settings: _native.Settings, names: Iterable[str], has_regions: bool) -> None:
    for name in names:
        if name.startswith("tile_") and settings.source != "tiles":
            needs = 'source="tiles"'
        elif name == "region_margin" and not has_regions:
            needs = "regions"
        else:
            continue
        if not settings.is_default(name):
            raise ValueError(f"{name} has no effect without {needs}")


def _for_image(number: int, call: Callable[..., _Result], *arguments: Any) -> _Result:
    """Says in an error which image it is about."""
    try:
        return call(*arguments)
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"images[{number}]: {error}").with_traceback(error.__traceback__) from None


def _parts(settings: _native.Settings, sources: list[_native.Image],
           regions: Optional[Iterable[Regions]]) -> list[list[tuple[int, Sequence[int]]]]:
    """The id and the rectangle of each item, image by image."""
    source = settings.source
    if source == ("regions" if regions is None else "tiles"):
        raise ValueError(f"source={source} {'needs' if regions is None else 'contradicts'} regions")
    if regions is not None:
        return [list(enumerate(rects)) for rects in _rectangles(regions, len(sources))]
    return [_for_image(number, _native.list_tiles, settings, image) if source == "tiles"
            else [(-1, ())] for number, image in enumerate(sources)]


def _rectangles(regions: Iterable[Regions], count: int) -> list[list[list[int]]]:
    form = "regions holds a list of (x, y, width, height), in integers, for each image"
    try:
        rects = [[list(map(operator.index, rect)) for rect in image] for image in regions]
    except TypeError as error:
        raise TypeError(f"{form}: {error}") from None
    if len(rects) != count:
        raise ValueError(f"{form}, but it has {len(rects)} lists for {count} images")
    for rect in (rect for image in rects for rect in image):
        if len(rect) != 4 or any(abs(side) > _LARGEST for side in rect):
            raise ValueError(f"{form}, not {tuple(rect)}")
    return rects


def _warn(lines: str) -> None:
    for line in lines.splitlines():
        warnings.warn(line, RuntimeWarning, stacklevel=3)
