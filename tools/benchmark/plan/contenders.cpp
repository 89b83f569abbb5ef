// The table of contenders.
#include <array>

#include "core/error.hpp"
#include "tools/benchmark/plan/contender.hpp"

namespace zescale::bench {
namespace {

using enum Role;

constexpr auto table = std::to_array<Contender>({
    {"zescale", ours, "gst", "zescale", "zescale, zeladder or zetensor, with the offered pool"},
    {"zescale-own", ours, "gst", "zescale", "the same, with the source's own memory", true},
    {"zescale-unweighted", ours, "gst", "unweighted", "the same, with alpha-weighted=false"},
    {"zescale-tee", ours, "gst", "tee", "a zescale for each output, behind a tee"},
    {"zescale-1t", ours, "gst", "zescale", "zescale on one CPU thread", false, 1},
    {"zescale-2t", ours, "gst", "zescale", "zescale on two CPU threads", false, 2},
    {"zescale-mt", ours, "gst", "zescale", "zescale on every processor", false, all_threads},
    {"zescale-host", ours, "gst", "host", "zescale from the card to host memory"},
    {"zescale-apart", ours, "gst", "apart", "zescale's kernels with no overlap between jobs"},
    {"zescale-cold", ours, "gst", "cold", "zescale with no cache of kernels in the CUDA driver"},
    {"baseline", ours, "gst", "zescale", "zescale on the plainer workload that this is held to"},
    {"limit", bound, "memory", "limit", "a plain read and write; on a GPU, a transfer or a copy"},
    {"copy", bound, "memory", "copy", "memcpy of the frame"},
    {"decoders", bound, "gst", "decoders", "the decoders with nothing behind them"},
    {"videoscale", peer, "gst", "videoscale", "videoscale, or videoconvertscale to convert"},
    {"videoscale-mt", peer, "gst", "videoscale", "the same on every processor", false, all_threads},
    {"videoflip", peer, "gst", "videoflip", "videoflip, with videocrop and videoscale if needed"},
    {"libyuv", peer, "libyuv", "", "libyuv"},
    {"zimg", peer, "zimg", "", "zimg"},
    {"swscale", peer, "swscale", "", "FFmpeg's swscale"},
    {"opencv", peer, "opencv", "", "OpenCV, resizing before it converts"},
    {"opencv-convert-first", peer, "opencv", "convert-first", "OpenCV, converting first"},
    {"numpy", peer, "numpy", "videoscale", "videoconvertscale followed by NumPy"},
    {"cuda", peer, "gst", "cuda", "cudaconvertscale, with any upload and download"},
    {"cuda-own", peer, "gst", "cuda", "the same, with the source's own memory", true},
    {"cuda-host", peer, "gst", "cuda-host", "cudaconvertscale ! cudadownload, from the card"},
    {"cuda-serial", peer, "gst", "cuda-serial", "cudaconvertscale for each output, with no queues"},
    {"npp", peer, "kernel", "npp", "NPP's nppiResize"},
    {"torch", peer, "torch", "", "PyTorch under torch.compile, converting by a matrix product"},
    {"torch-fused", peer, "torch", "", "the same, converting by sums, which the compiler can fuse"},
    {"gl", peer, "gst", "gl", "glupload ! glcolorscale ! gldownload"},
    {"gl-own", peer, "gst", "gl", "the same, with the source's own memory", true},
});

}  // namespace

std::span<const Contender> contenders() { return table; }

const Contender& find_contender(std::string_view name) {
  for (const Contender& contender : table) {
    if (contender.name == name) return contender;
  }
  throw Error(ErrorKind::invalid, "there is no contender " + std::string(name));
}

}  // namespace zescale::bench
