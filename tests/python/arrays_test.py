"""The module by itself: what it takes, what it refuses, and its threads and processes."""
import multiprocessing
import pickle
import subprocess
import sys
import threading
import tracemalloc
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import tap
import zescale
from images import IMAGENET, noise

IMAGE = noise((40, 60, 3))


class OnlyDLPack:
    def __init__(self, array: np.ndarray) -> None:
        self.array = array

    def __dlpack__(self, **options: Any) -> Any:
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.array.__dlpack_device__()


class ReadOnly(OnlyDLPack):
    def __dlpack__(self, **options: Any) -> Any:
        raise BufferError("it is read-only")

    def __array__(self) -> np.ndarray:
        return self.array


def thumbnail(width: int) -> zescale.Batch:
    return zescale.tensor([noise((300, 400, 3))], width=width, height=50, n_threads=2)


def run_python(script: str) -> str:
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True,
                            timeout=120)
    assert result.returncode == 0 and not result.stderr, (result.returncode, result.stderr)
    return result.stdout


class Arrays(unittest.TestCase):
    def test_strides_change_nothing(self) -> None:
        for dtype in np.uint8, np.uint16:
            for channels in 1, 2, 3, 4:
                base = noise((41, 37, channels), dtype)
                planar = np.moveaxis(noise((channels, 41, 37), dtype), 0, -1)
                odd = np.frombuffer(b"." + base.tobytes(), dtype, offset=1).reshape(base.shape)
                for number, view in enumerate([
                        base[::-1], base[:, ::-1], base[..., ::-1], base[::2, ::3], base[3:9, 5:],
                        base[:1], base[:, :1], base[..., :3], base[..., 0], base.transpose(1, 0, 2),
                        np.asfortranarray(base), np.broadcast_to(base[:1], base.shape), odd,
                        np.broadcast_to(planar[..., :1], base.shape), planar,
                        planar[::-1, 4:, ::-1], planar[:, :1], planar[:1]]):
                    for method in "bilinear", "lanczos":
                        with self.subTest(dtype=dtype, channels=channels, view=number, by=method):
                            settings = dict(width=23, height=29, fit="stretch", method=method)
                            result = zescale.resize(view, **settings)
                            self.assertEqual(result.shape, (29, 23, *view.shape[2:]))
                            assert_array_equal(result, zescale.resize(view.copy(), **settings),
                                               strict=True)

    def test_no_copy_where_strides_allow(self) -> None:
        big = np.zeros((1000, 1000, 3), np.uint8)
        for view, copied in ((big[::-1, 5:, ::-1], False), (OnlyDLPack(big), False),
                             (big.data, False), (big[:, ::-1], True)):
            tracemalloc.start()
            zescale.resize(view, width=8)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            self.assertEqual(peak > big.size // 2, copied)

    def test_other_kinds_of_array(self) -> None:
        wanted = zescale.resize(IMAGE, width=30)
        for array in OnlyDLPack(IMAGE), ReadOnly(IMAGE), IMAGE.data, Image.fromarray(IMAGE):
            assert_array_equal(zescale.resize(array, width=np.int64(30), height=None), wanted)
        assert_array_equal(zescale.resize(IMAGE, video_direction=180), IMAGE[::-1, ::-1])

    def test_other_kinds_of_value(self) -> None:
        wanted = zescale.tensor([IMAGE], width=8, height=8, upscale=False, align_y=0.25, std=2.0,
                                type="float16", mean=(0.5, 0.25, 0))
        batch = zescale.tensor([IMAGE], width="8", height=np.array(8), upscale=np.False_,
                               align_y=np.float32(0.25), std=2, type=np.dtype(np.float16),
                               mean=[np.float64(0.5), np.float32(0.25), np.int8(0)],
                               tile_whole=False, region_margin=None)
        assert_array_equal(batch.array, wanted.array, strict=True)

    def test_regions_and_boxes(self) -> None:
        regions: Any = [[(10, 20, 8, 8), (-4, 0, 20, 8)], [], np.array([[1, 2, 8, 8]])]
        batch = zescale.tensor([IMAGE, IMAGE[:5], IMAGE[::-1]], width=8, height=8, type=np.uint8,
                               regions=regions, layout="nhwc", video_direction="90r")
        array = np.asarray(batch)
        self.assertIs(array, batch.array)
        self.assertEqual([(item.source_id, item.region_id) for item in batch.items],
                         [(0, 0), (0, 1), (2, 0)])
        assert_array_equal(array[0], np.rot90(IMAGE[20:28, 10:18], -1))
        assert_array_equal(array[2], np.rot90(IMAGE[::-1][2:10, 1:9], -1))
        assert_allclose(batch.to_source(0, [[0, 0, 8, 8], [1, 2, 3, 7]]),
                        [[10, 20, 18, 28], [12, 25, 17, 27]])
        assert_allclose(batch.to_source(1, [[2, 0, 6, 8]]), [[0, 0, 16, 8]])
        self.assertEqual(batch.to_source(0, []).shape, (0, 4))
        self.assertEqual(zescale.tensor([], width=4, height=2).array.shape, (0, 3, 2, 4))

    def test_values_are_normalised(self) -> None:
        batch = zescale.tensor(IMAGE[None], width=60, height=40, mean=np.array(IMAGENET["mean"]),
                               std=list(IMAGENET["std"]))
        assert_allclose(np.asarray(batch.array)[0].transpose(1, 2, 0),
                        (IMAGE / 255 - IMAGENET["mean"]) / IMAGENET["std"], atol=1e-5)
        with self.assertWarnsRegex(RuntimeWarning, "Divide them by 255"):
            zescale.tensor([IMAGE], width=8, height=8, mean=(123.675, 116.28, 103.53))

    def test_errors_name_their_cause(self) -> None:
        def resize(image: Any = IMAGE, **settings: Any) -> Any:
            return lambda: zescale.resize(image, **settings)

        def tensor(images: Any = (IMAGE,), **settings: Any) -> Any:
            settings = {"width": 8, "height": 8, **settings}
            return lambda: zescale.tensor(images, **settings)

        batch = tensor()()
        for kind, cause, call in [
                (TypeError, "no keyword 'widht'.* max_size, .*width", resize(widht=5)),
                (TypeError, "no keyword 'widht'", resize(widht=None)),
                (TypeError, "resize.. has no keyword 'mean'", resize(mean=(0, 0, 0))),
                (TypeError, "not float32", resize(IMAGE.astype(np.float32))),
                (TypeError, "not >u2", resize(IMAGE.astype(">u2"))),
                (TypeError, "not str", resize("a.png")),
                (TypeError, "mode CMYK", resize(Image.new("CMYK", (4, 4)))),
                (ValueError, r"not \(3, 40, 60\)", resize(IMAGE.transpose(2, 0, 1))),
                (ValueError, r"not \(3,\)", resize(IMAGE[0, 0])),
                (ValueError, r"not \(\)", resize(np.array(1, np.uint8))),
                (ValueError, "image size 60x0", resize(IMAGE[:0])),
                (ValueError, "max_size must be an integer from 0, not '-1'", resize(max_size=-1)),
                (TypeError, "width must be an integer.*float 32.0", resize(width=32.0)),
                (TypeError, "width must be an integer.*float", resize(width=np.float32(32))),
                (TypeError, "width must be an integer.*bool", resize(width=True)),
                (TypeError, "width must be an integer.*object", resize(width=object())),
                (TypeError, r"width must be an integer.*\[32\]", resize(width=[32])),
                (TypeError, "width must be an integer", resize(width=np.array([32]))),
                (TypeError, "width must be an integer.*int32", resize(width=np.int32)),
                (TypeError, "align_x must be a number.*bool", resize(align_x=True)),
                (TypeError, "upscale must be true or false.*float", resize(upscale=1.0)),
                (TypeError, "fit must be contain.*list", resize(fit=["cover"])),
                (TypeError, "border_color must be.*1, 2, 3", resize(border_color=(1, 2, 3))),
                (TypeError, "mean must be one number.*None", tensor(mean=(0, None, 0))),
                (TypeError, "no keyword 'hdr_peak'", resize(hdr_peak=1000)),
                (TypeError, "no keyword 'tone_map'", tensor(tone_map="clip")),
                (TypeError, "no keyword 'dither'", resize(dither="none")),
                (TypeError, "no keyword 'size_multiple'", tensor(size_multiple=8)),
                (ValueError, "tile_width has no effect without source=", tensor(tile_width=8)),
                (ValueError, "tile_whole has no effect", tensor(tile_whole=True, regions=[[]])),
                (ValueError, "region_margin has no effect", tensor(region_margin=0.5)),
                (TypeError, r"images\[1\]: .*not float64", tensor([IMAGE, IMAGE / 2])),
                (ValueError, r"images\[1\]: .*60x0", tensor([IMAGE, IMAGE[:0]])),
                (ValueError, r"images\[1\]: .*crop-top=9", tensor([IMAGE, IMAGE[:9]], crop_top=9)),
                (ValueError, r"images\[1\]: .*crop-top=9",
                 tensor([IMAGE, IMAGE[:9]], crop_top=9, source="tiles")),
                (ValueError, "method must be nearest-neighbour, .*'cubic'", resize(method="cubic")),
                (ValueError, "method must be a name.*Pillow", resize(method=Image.LANCZOS)),
                (ValueError, "video_direction must be a name", resize(video_direction=2)),
                (ValueError, "40000x26667.*32767", resize(width=40000)),
                (ValueError, "crop-left=60", resize(crop_left=60)),
                (ValueError, "short-side=5 contradicts width=9", resize(short_side=5, width=9)),
                (RuntimeError, "no cpu device 9", resize(backend="cpu", device=9)),
                (ValueError, "both width and height", tensor(height=0)),
                (ValueError, "std must be", tensor(std=(1, 0, 1))),
                (ValueError, "mean must be one number", tensor(channels="gray", **IMAGENET)),
                (ValueError, "source=regions needs regions", tensor(source="regions")),
                (ValueError, "tiles contradicts regions", tensor(source="tiles", regions=[[]])),
                (TypeError, "put one image in a list", tensor(IMAGE)),
                (ValueError, "0 lists for 1 images", tensor(regions=[])),
                (TypeError, "regions holds", tensor(regions=[(1, 2, 3, 4)])),
                (ValueError, r"not \(1, 2, 3\)", tensor(regions=[[(1, 2, 3)]])),
                (ValueError, "region 5x5 at 60, 0", tensor(regions=[[(60, 0, 5, 5)]])),
                (IndexError, "no item 1", lambda: batch.to_source(1, [])),
                (ValueError, r"not \(4,\)", lambda: batch.to_source(0, [1, 2, 3, 4]))]:
            with self.subTest(cause), self.assertRaisesRegex(kind, cause):
                call()


class Hosts(unittest.TestCase):
    def test_threads_and_workers_agree(self) -> None:
        widths = list(range(20, 60))
        wanted = [thumbnail(width).array for width in widths]
        with ThreadPoolExecutor(4) as threads:
            busy = threads.map(thumbnail, widths * 4)
            for method in "fork", "spawn":
                with multiprocessing.get_context(method).Pool(2) as pool:
                    for batch, array in zip(pool.map_async(thumbnail, widths).get(120), wanted):
                        assert_array_equal(batch.array, array)
            for batch, array in zip(busy, wanted * 4):
                assert_array_equal(batch.array, array)
        self.assertEqual(pickle.loads(pickle.dumps(batch)).items, batch.items)

    def test_the_interpreter_runs_during_a_call(self) -> None:
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # This thread now yields only where a call lets go of the lock.
        go, ran = threading.Event(), []
        other = threading.Thread(target=lambda: ran.append(go.wait()))
        other.start()
        go.set()
        for _ in range(100_000):
            if not ran:
                zescale.resize(IMAGE, width=200)
        self.assertTrue(ran)
        other.join()

    def test_plans_are_bounded(self) -> None:
        def resident_after(widths: range) -> int:
            for width in widths:
                zescale.resize(IMAGE, width=width, height=2, fit="stretch", method="lanczos")
            return int(Path("/proc/self/statm").read_text().split()[1]) * 4096

        before = resident_after(range(4000, 4100))
        self.assertLess(resident_after(range(3000, 4000)) - before, 16 << 20)

    def test_exit_while_a_thread_scales(self) -> None:
        self.assertEqual(run_python("""if True:
            import threading, time, numpy, zescale
            def work():
                while True:
                    zescale.resize(numpy.zeros((500, 500), numpy.uint8), width=99, n_threads=2)
            threading.Thread(target=work, daemon=True).start()
            time.sleep(0.1)
            print("done")"""), "done\n")

    def test_errors_whatever_was_loaded_first(self) -> None:
        for libraries in ["libstdc++.so.6", "libunwind.so.8"], ["libunwind.so.8", "libgcc_s.so.1"]:
            self.assertIn("crop", run_python(f"""if True:
                import ctypes, sys, PIL.Image
                for name in {libraries}:
                    ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
                import numpy, zescale
                assert "libgst" not in open("/proc/self/maps").read()
                try:
                    zescale.resize(numpy.zeros((5, 5), numpy.uint8), crop_top=5)
                except ValueError as error:
                    print(error)"""))

    def test_pytorch_loader(self) -> None:
        import torch

        image = torch.from_numpy(IMAGE).permute(2, 0, 1).contiguous().permute(1, 2, 0)
        wanted = torch.from_dlpack(zescale.tensor([IMAGE] * 2, width=16, height=16, n_threads=2))
        dataset: Any = [image] * 6
        loader = torch.utils.data.DataLoader(
            dataset, batch_size=2, num_workers=2, timeout=120, collate_fn=lambda images:
            torch.from_dlpack(zescale.tensor(images, width=16, height=16, n_threads=2)))
        with self.assertRaisesRegex(TypeError, "not torch.bfloat16"):
            zescale.resize(image.bfloat16())
        self.assertEqual([torch.equal(batch, wanted) for batch in loader], [True] * 3)


if __name__ == "__main__":
    tap.main()
