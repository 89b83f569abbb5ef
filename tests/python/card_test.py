"""PyTorch and CuPy on a real card. CI has none, so docs/hardware.md says how to run this."""
import unittest
from typing import Any

import cupy
import numpy as np
import torch
from numpy.testing import assert_array_equal

import samples
import tap
import zescale
from images import IMAGENET, noise

ON_CARD = "other/tensors(memory:CUDAMemory)"
IMAGE = noise((1080, 1920, 3))
RESIZE: dict[str, Any] = dict(width=640, method="lanczos")
TENSOR: dict[str, Any] = dict(width=640, height=640, method="bilinear2", **IMAGENET)


def keep_busy() -> None:
    """Holds the current stream up for about 50 ms, so that a missing wait gives wrong bytes."""
    torch.cuda._sleep(100_000_000)


class Card(unittest.TestCase):
    def test_a_batch_reaches_both_with_no_copy(self) -> None:
        wanted = zescale.tensor([IMAGE], backend="cuda", **TENSOR).array
        for element in "zetensor", "zebatch":
            batch = zescale.Batch.from_sample(samples.pull(element, [IMAGE], TENSOR, ON_CARD,
                                                           prepare=zescale.share_cuda_context))
            address = batch.array.__cuda_array_interface__["data"][0]
            tensor = torch.from_dlpack(batch)
            self.assertEqual(tensor.data_ptr(), address)
            assert_array_equal(tensor.cpu(), wanted)
            for array in cupy.from_dlpack(batch), cupy.asarray(batch.array):
                self.assertEqual(array.data.ptr, address)
                assert_array_equal(array.get(), wanted)

    def test_a_tensor_is_read_after_its_stream_has_written_it(self) -> None:
        wanted = zescale.resize(IMAGE, backend="cuda", **RESIZE)
        source = torch.from_numpy(IMAGE).cuda()
        for stream in torch.cuda.default_stream(), torch.cuda.Stream():
            with torch.cuda.stream(stream):
                for _ in range(3):  # The first call compiles, and would be late anyway.
                    image = torch.zeros_like(source)
                    keep_busy()
                    image.copy_(source)
                    result = zescale.resize(image, **RESIZE)
                    assert_array_equal(torch.from_dlpack(result).cpu(), wanted)

    def test_a_result_outlasts_the_reads_that_are_queued(self) -> None:
        wanted = zescale.resize(IMAGE, backend="cuda", **RESIZE)
        source = torch.from_numpy(IMAGE).cuda()
        black = torch.zeros_like(source)
        with torch.cuda.stream(torch.cuda.Stream()):
            result = torch.from_dlpack(zescale.resize(source, **RESIZE))
            keep_busy()
            copy = result.clone()
            del result
            with torch.cuda.stream(torch.cuda.Stream()):
                zescale.resize(black, **RESIZE)
            assert_array_equal(copy.cpu(), wanted)

    def test_cupy_arrays_and_views(self) -> None:
        image = cupy.asarray(IMAGE)
        views: list[Any] = [np.s_[:], np.s_[100:900, 33:1500]]
        for view in views:
            result = cupy.from_dlpack(zescale.resize(image[view], **RESIZE))
            assert_array_equal(result.get(), zescale.resize(IMAGE[view], backend="cuda", **RESIZE))


if __name__ == "__main__":
    tap.main()
