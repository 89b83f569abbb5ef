"""Arrays get the elements' bytes, on the back end that ZESCALE_TEST_BACKEND names."""
import gc
import os
import unittest
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import samples
import tap
import zescale
from images import IMAGENET, noise

BACKEND = os.environ.get("ZESCALE_TEST_BACKEND", "cpu")
RESIZES: list[dict[str, Any]] = [
    dict(width=31, method="lanczos"),
    dict(width=120, height=50, border_color=0x80ff2010, align_x=0.25),
    dict(short_side=30, width=24, height=24, method="bilinear2", video_direction="90r"),
    dict(max_size=40, size_multiple=8, crop_left=3, gamma_decode=True, method="area"),
    dict(width=20, height=44, fit="cover", method="nearest-neighbour"),
    dict(method="mitchell"),
]
TENSORS: list[dict[str, Any]] = [
    dict(width=24, height=24, short_side=28, method="bilinear2", **IMAGENET),
    dict(width=40, height=20, layout="nhwc", type="float16", channels="bgr", **IMAGENET),
    dict(width=64, height=32, max_size=32, type="uint8", video_direction="ur-ll", crop_top=5),
    dict(width=9, height=7, type="int8", channels="gray", mean=0.502, std=0.00392),
    dict(width=9, height=7, layout="nhwc", channels="gray"),
]
# Each case on a device first passes a self-test, with kernels to compile.
if BACKEND != "cpu":
    del RESIZES[2:], TENSORS[2:]


class Elements(unittest.TestCase):
    def test_resize_is_zescale(self) -> None:
        for shape, dtype in (((), np.uint8), ((), np.uint16), ((3,), np.uint8), ((4,), np.uint8),
                             ((4,), np.uint16)):
            image = noise((47, 61, *shape), dtype)
            planar = np.moveaxis(np.moveaxis(image, -1, 0).copy(), 0, -1)
            for settings in RESIZES:
                with self.subTest(shape=shape, dtype=dtype, **settings):
                    wanted = samples.scaled(image, backend=BACKEND, **settings)
                    for array in image, planar, image[..., ::-1].copy()[..., ::-1]:
                        assert_array_equal(zescale.resize(array, backend=BACKEND, **settings),
                                           wanted, strict=True)

    def test_shapes_that_no_format_has_are_those_of_rgba(self) -> None:
        """Within the tolerance of each, since other loops make them."""
        for dtype, channels, taken in ((np.uint16, 3, [0, 1, 2]), (np.uint8, 2, [0, 3]),
                                       (np.uint16, 2, [0, 3])):
            image = noise((47, 61, channels), dtype)
            rgba = (image[..., [0, 0, 0, 1]] if channels == 2
                    else np.dstack([image, np.full((47, 61), 65535, dtype)]))
            settings = dict(width=31, method="bilinear2", backend=BACKEND)
            with self.subTest(dtype=dtype, channels=channels):
                assert_allclose(zescale.resize(image, **settings).astype(int),
                                samples.scaled(rgba, **settings)[..., taken], atol=1)

    def test_tensor_is_zetensor(self) -> None:
        for shape in (47, 61, 3), (47, 61):
            images = [noise(shape, seed=seed) for seed in range(2)]
            for settings in TENSORS:
                with self.subTest(shape=shape, **settings):
                    settings = dict(settings, backend=BACKEND)
                    sample = samples.pull("zetensor", images, dict(settings, batch_size=3))
                    streamed = zescale.Batch.from_sample(sample)
                    batch = zescale.tensor(images, **settings)
                    self.assertEqual(np.asarray(streamed.array).tobytes(), samples.bytes_of(sample))
                    assert_array_equal(batch.array, np.asarray(streamed.array)[:2], strict=True)
                    self.assertEqual([item[3:] for item in batch.items],
                                     [item[3:] for item in streamed.items])
                    self.assertEqual([(item.source_id, item.pts) for item in streamed.items],
                                     [(0, 0), (0, 10**9)])

    def test_regions_and_tiles_are_zetensors(self) -> None:
        image = noise((47, 61, 3))
        common: dict[str, Any] = dict(width=24, height=20, method="catrom", crop_left=2,
                                      video_direction="90l", backend=BACKEND)
        cases: list[Any] = [
            ([(10, 20, 16, 8), (-5, 40, 30, 30)], dict(region_margin=0.25)),
            (None, dict(source="tiles")),
            (None, dict(source="tiles", tile_width=40, tile_height=30, tile_overlap=0.5,
                        tile_whole=True))]
        for regions, more in cases:
            with self.subTest(regions=regions, **more):
                batch = zescale.tensor([image], regions=regions and [regions], **common, **more)
                streamed = zescale.Batch.from_sample(samples.pull(
                    "zetensor", [image], dict(common, batch_size=16, **more), regions=regions))
                self.assertGreater(batch.count, 1)
                assert_array_equal(batch.array, streamed.array[:streamed.count], strict=True)
                self.assertEqual([item[3:] for item in batch.items],
                                 [item[3:] for item in streamed.items])

    def test_a_batch_is_the_buffer_and_holds_it(self) -> None:
        image = noise((8, 8, 3))
        sample = samples.pull("zetensor", [image],
                              dict(width=8, height=8, type="uint8", layout="nhwc", backend="cpu"))
        array = np.asarray(zescale.Batch.from_sample(sample).array)
        self.assertTrue(np.shares_memory(array, np.from_dlpack(zescale.Batch.from_sample(sample))))
        buffer = sample.get_buffer()
        del sample
        gc.collect()
        assert_array_equal(array[0], image)
        held = buffer.mini_object.refcount
        del array
        self.assertEqual(buffer.mini_object.refcount, held - 1)

    def test_dimensions_of_another_rank(self) -> None:
        for dimensions in "5:4:3", "5:4:3:1:1:1":
            sample = samples.pull("zetensor", [noise((4, 4))], dict(width=5, height=4),
                                  f"other/tensors,dimensions=(string){dimensions}")
            self.assertEqual(zescale.Batch.from_sample(sample).array.shape, (1, 3, 4, 5))

    def test_other_samples_are_refused(self) -> None:
        with self.assertRaisesRegex(TypeError, "Gst.Sample, not NoneType"):
            zescale.Batch.from_sample(None)
        video = samples.pull("identity", [noise((4, 4))], {})
        with self.assertRaisesRegex(ValueError, "not a tensor.*GRAY8"):
            zescale.Batch.from_sample(video)
        small, large = (samples.pull("zetensor", [noise((4, 4))], dict(width=side, height=side))
                        for side in (4, 8))
        for buffer, cause in (video, "no ZeTensorMeta"), (small, "192 bytes are too few"):
            with self.assertRaisesRegex(ValueError, cause):
                zescale.Batch.from_sample(
                    samples.Gst.Sample.new(buffer.get_buffer(), large.get_caps(), None, None))


if __name__ == "__main__":
    tap.main()
