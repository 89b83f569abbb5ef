// The table of workloads.
#include <algorithm>
#include <iterator>

#include "core/error.hpp"
#include "tools/benchmark/plan/formats.hpp"
#include "tools/benchmark/plan/text.hpp"
#include "tools/benchmark/plan/workload.hpp"

namespace zescale::bench {
namespace {

constexpr Size dci{4096, 2160};
constexpr Size uhd{3840, 2160};
constexpr Size full_hd{1920, 1080};
constexpr Size upright{1080, 1920};
constexpr Size hd{1280, 720};

// clang-format off
std::vector<Workload> scaling() {
  const std::string peers = "zescale,limit,videoscale,libyuv,swscale,opencv";
  const std::string rgba = peers + ",zescale-unweighted";
  const std::string bus = "zescale,limit";
  const std::string all_gpu = bus + ",zescale-own,cuda,cuda-own,gl";
  return {
    {.name = "W1", .from = "RGBA", .input = {1272, 855}, .to = "RGBA", .outputs = {{512, 344}},
     .on_cpu = rgba, .on_gpu = all_gpu},
    {.name = "W2", .from = "RGBA", .input = full_hd, .to = "RGBA", .outputs = {hd},
     .on_cpu = rgba, .on_gpu = all_gpu + ",zescale-unweighted"},
    {.name = "W3", .from = "RGBA", .input = uhd, .to = "RGBA", .outputs = {full_hd},
     .on_cpu = rgba, .on_gpu = all_gpu},
    {.name = "W4", .from = "RGBA", .input = hd, .to = "RGBA", .outputs = {full_hd},
     .on_cpu = rgba + ",zimg", .on_gpu = bus},
    {.name = "W5", .from = "NV12", .input = full_hd, .to = "NV12", .outputs = {hd},
     .on_cpu = peers, .on_gpu = bus + ",cuda"},
    {.name = "W6", .from = "I420", .input = uhd, .to = "I420", .outputs = {full_hd},
     .on_cpu = peers, .on_gpu = bus},
    {.name = "W7", .from = "NV12", .input = full_hd, .to = "RGB", .outputs = {{640, 360}},
     .on_cpu = peers, .on_gpu = bus + ",cuda"},
    {.name = "W8", .from = "P010_10LE", .input = uhd, .to = "P010_10LE", .outputs = {full_hd},
     .on_cpu = peers, .on_gpu = bus},
    {.name = "odd-rgba-down", .from = "RGBA", .input = {1913, 1077}, .to = "RGBA",
     .outputs = {{1111, 623}}, .on_cpu = peers},
    {.name = "odd-rgba-up", .from = "RGBA", .input = {1001, 563}, .to = "RGBA",
     .outputs = {{1699, 957}}, .on_cpu = peers + ",zimg"},
    {.name = "odd-i420-down", .from = "I420", .input = full_hd, .to = "I420",
     .outputs = {{1114, 626}}, .on_cpu = peers},
    {.name = "odd-i420-up", .from = "I420", .input = hd, .to = "I420",
     .outputs = {{1698, 954}}, .on_cpu = peers + ",zimg"},
    {.name = "dci-half", .from = "RGBA", .input = dci, .to = "RGBA", .outputs = {{2048, 1080}},
     .on_cpu = peers},
    {.name = "dci-1080p", .from = "RGBA", .input = dci, .to = "RGBA", .outputs = {full_hd},
     .on_cpu = peers},
    {.name = "nv12-4k", .from = "NV12", .input = uhd, .to = "NV12", .outputs = {full_hd}},
    {.name = "alpha", .from = "RGBA", .input = full_hd, .to = "RGBA", .outputs = {hd},
     .noisy_alpha = true, .baseline = "W2", .on_cpu = "zescale,baseline,videoscale"},
    {.name = "gamma", .from = "RGBA", .input = full_hd, .to = "RGBA", .outputs = {hd},
     .gamma_decode = true, .baseline = "W2", .on_cpu = "zescale,baseline"},
  };
}

std::vector<Workload> geometry() {
  const std::string pair = "zescale,baseline";
  const std::string flips = "zescale,copy,videoflip";
  std::vector<Workload> all = {
    {.name = "letterbox", .from = "NV12", .input = full_hd, .to = "RGB", .outputs = {{640, 640}},
     .letterbox = true, .baseline = "W7", .on_cpu = pair + ",videoscale", .on_gpu = pair},
    {.name = "crop-turn-scale", .from = "NV12", .input = full_hd, .to = "NV12",
     .outputs = {{540, 864}}, .crop = {160, 40, 1600, 1000},
     .direction = {"90r", {false, true, true}}, .baseline = "W5",
     .on_cpu = "zescale,videoflip", .on_gpu = pair},
    {.name = "box", .from = "NV12", .input = full_hd, .to = "NV12", .outputs = {hd}, .box = true,
     .baseline = "W5", .on_cpu = pair, .on_gpu = pair},
  };
  const std::vector<Direction> directions = {
    {"horiz", {true, false, false}}, {"vert", {false, true, false}},
    {"90r", {false, true, true}}, {"90l", {true, false, true}}};
  for (const auto& [format, suffix] : {std::pair{"NV12", "-nv12"}, std::pair{"RGBA", "-rgba"}}) {
    // With nothing to do the element passes its input on, so the unturned copy drops two rows.
    const std::string copy = std::string("unturned") + suffix;
    all.push_back({.name = copy, .from = format, .input = full_hd, .to = format,
                   .outputs = {{1920, 1078}}, .crop = {0, 0, 1920, 1078}});
    for (const Direction& direction : directions) {
      const bool turns = direction.orientation.transpose;
      all.push_back({.name = std::string(turns ? "turn-" : "flip-") + direction.name + suffix, .from = format,
                     .input = full_hd, .to = format, .outputs = {turns ? upright : full_hd},
                     .direction = direction, .baseline = copy, .on_cpu = flips, .on_gpu = pair});
    }
  }
  return all;
}

std::vector<Workload> streams_and_batches() {
  const std::string threads = "zescale-1t,zescale-2t,zescale-mt,videoscale-mt";
  return {
    {.name = "threads", .from = "RGBA", .input = full_hd, .to = "RGBA", .outputs = {hd},
     .threaded = true, .on_cpu = threads, .on_gpu = threads},
    {.name = "live", .from = "RGBA", .input = full_hd, .to = "RGBA", .outputs = {hd},
     .live_streams = 8, .on_cpu = "zescale,videoscale", .on_gpu = "zescale"},
    {.name = "narrow", .from = "P010_10LE", .input = uhd, .to = "NV12", .outputs = {full_hd}},
    {.name = "tone-map", .from = "P010_10LE", .input = uhd, .to = "NV12", .outputs = {full_hd},
     .tone_maps = true, .baseline = "narrow", .on_cpu = "zescale,baseline",
     .on_gpu = "zescale,baseline"},
    {.name = "ladder", .from = "NV12", .input = uhd, .to = "NV12",
     .outputs = {full_hd, hd, {854, 480}, {640, 360}},
     .on_cpu = "zescale,limit,zescale-tee,videoscale", .on_gpu = "zescale,limit,zescale-tee,cuda"},
    {.name = "tensor", .from = "NV12", .input = full_hd, .to = "tensor", .outputs = {{640, 640}},
     .letterbox = true, .batch = 8, .on_cpu = "zescale,limit,numpy,opencv,opencv-convert-first",
     .on_gpu = "zescale,limit"},
    {.name = "batch16", .from = "NV12", .input = full_hd, .to = "tensor", .outputs = {{640, 640}},
     .letterbox = true, .batch = 16, .half = true},
    {.name = "regions", .from = "NV12", .input = full_hd, .to = "tensor", .outputs = {{224, 224}},
     .regions = 32, .on_cpu = "zescale,limit", .on_gpu = "zescale,limit"},
  };
}
// clang-format on

// Formats as the names of workloads have them.
std::string short_name(const std::string& format) {
  return format == "P010_10LE" ? "P010" : format;
}

Workload from_full_hd(const std::string& prefix, const std::string& from, const std::string& to,
                      Size size) {
  return {.name = prefix + "-" + short_name(from) + "-" + short_name(to),
          .from = from,
          .input = full_hd,
          .to = to,
          .outputs = {size},
          .on_cpu = "zescale,videoscale"};
}

// Where libyuv repeats chroma and does not blend it, so does zescale.
std::vector<Workload> conversions() {
  constexpr const char* blended =
      "I420 NV12,NV12 I420,YUY2 I420,UYVY I420,YUY2 NV12,BGRx I420,BGRx NV12,RGBx NV12,BGR I420,"
      "I420 BGRx,BGRA RGBA,BGRx BGR,RGB BGRx,I420_10LE I420,I420_10LE P010_10LE,"
      "P010_10LE I420_10LE,P010_10LE BGRx";
  constexpr const char* repeated = "I420 BGRx,NV12 BGRx,NV12 RGB,UYVY BGRx,I420 UYVY";
  std::vector<Workload> all;
  for (const bool cached : {false, true}) {
    for (const char* list : {blended, repeated}) {
      for (const std::string& pair : items(list)) {
        const std::size_t space = pair.find(' ');
        Workload& workload = all.emplace_back(from_full_hd(
            cached ? "cached" : "convert", pair.substr(0, space), pair.substr(space + 1), full_hd));
        workload.like_libyuv = true;
        workload.cached = cached;
        workload.on_cpu = cached ? "zescale,libyuv" : "zescale,limit,libyuv,videoscale";
        if (list == blended) continue;
        workload.name += "-nearest";
        workload.method = Method::nearest;
      }
    }
  }
  return all;
}

std::vector<Workload> deep_formats() {
  std::vector<Workload> all;
  for (const auto& [from, to] : {std::pair{"v210", "I420"},
                                 {"v210", "I422_10LE"},
                                 {"I422_10LE", "v210"},
                                 {"Y210", "P010_10LE"},
                                 {"Y410", "P010_10LE"},
                                 {"RGB10A2_LE", "P010_10LE"},
                                 {"BGR10A2_LE", "BGRA"},
                                 {"I420_12LE", "I420"}}) {
    all.push_back(from_full_hd("deep", from, to, full_hd));
  }
  for (const char* format : {"v210", "Y210", "Y410", "RGB10A2_LE", "r210", "I420_12LE"}) {
    all.push_back(from_full_hd("", format, format, hd));
    all.back().name = std::string("scale-") + format;
  }
  return all;
}

Workload with_bilinear2(Workload workload) {
  workload.name += "-bilinear2";
  workload.method = Method::bilinear2;
  workload.on_cpu = "zescale,videoscale,zimg,swscale";
  workload.on_gpu = "";
  return workload;
}

Workload with_lanczos(Workload workload, bool on_gpu) {
  workload.baseline = workload.name;
  workload.name += "-lanczos";
  workload.method = Method::lanczos;
  workload.on_cpu = "zescale,videoscale,zimg,swscale";
  if (workload.from == "RGBA") workload.on_cpu += ",zescale-unweighted";
  workload.on_gpu = on_gpu ? "zescale,baseline" : "";
  return workload;
}

// Those of `plain` that have these names, by another route and under a prefix.
std::vector<Workload> rerouted(const std::vector<Workload>& plain, std::string_view names,
                               Route route, const std::string& prefix, const char* contenders) {
  std::vector<Workload> all;
  for (const Workload& original : plain) {
    if (!matches(names, original.name)) continue;
    Workload& workload = all.emplace_back(original);
    workload.name = prefix + original.name;
    workload.route = route;
    workload.first_use = prefix == "first-";
    workload.baseline = original.tone_maps ? prefix + original.baseline : "";
    workload.on_cpu = "";
    workload.on_gpu = original.name == "narrow" ? "" : contenders;
    if (original.tone_maps) workload.on_gpu += ",baseline";
  }
  return all;
}

std::vector<Workload> on_the_card(std::vector<Workload> plain) {
  const auto named = [&](const char* name) {
    return *std::ranges::find(plain, name, &Workload::name);
  };
  plain.push_back(with_lanczos(named("nv12-4k"), false));
  plain.push_back(with_bilinear2(named("batch16")));
  for (const auto& [name, size] : {std::pair{"1080p", full_hd}, {"4k", uhd}}) {
    plain.push_back(
        {.name = name, .from = "NV12", .input = size, .to = "NV12", .outputs = {{640, 360}}});
  }
  std::vector<Workload> all;
  const auto add = [&](const char* names, Route route, const char* prefix, const char* who) {
    std::ranges::move(rerouted(plain, names, route, prefix, who), std::back_inserter(all));
  };
  add("W2,W3,W2-lanczos,W3-lanczos", Route::kernel, "kernel-", "zescale,zescale-apart,limit,npp");
  add("W5*,W7,W8,nv12-4k*,ladder,narrow,tone-map", Route::kernel, "kernel-",
      "zescale,zescale-apart,limit");
  add("batch16*", Route::kernel, "kernel-", "zescale,limit,torch,torch-fused");
  add("W2,W5-lanczos,narrow,tone-map,batch16", Route::kernel, "first-", "zescale,zescale-cold");
  add("W2,W3,W5,nv12-4k", Route::card, "card-", "zescale,cuda");
  add("ladder", Route::card, "card-", "zescale,cuda,cuda-serial");
  add("1080p,4k", Route::decoder, "decode-", "zescale,zescale-host,decoders,cuda,cuda-host");
  return all;
}

std::vector<Workload> all_workloads() {
  constexpr int numbered = 8;
  constexpr int lanczos_on_gpu = 3;
  std::vector<Workload> all = scaling();
  for (int i = 0; i < numbered; ++i) all.push_back(with_lanczos(all[i], i < lanczos_on_gpu));
  for (const int number : {2, 5, 8}) all.push_back(with_bilinear2(all[number - 1]));
  for (const auto& more : {conversions(), deep_formats(), geometry(), streams_and_batches()}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  std::ranges::move(on_the_card(all), std::back_inserter(all));
  return all;
}

// A format to itself at the same size is left out, since the elements only pass it on.
std::vector<Workload> all_sweeps() {
  std::vector<Workload> all;
  for (const std::string& from : all_format_names()) {
    std::vector<std::string> targets{"I420", "RGBA"};
    if (from != "I420" && from != "RGBA") targets.push_back(from);
    for (const std::string& to : targets) {
      if (to != from) all.push_back(from_full_hd("sweep", from, to, full_hd));
      all.push_back(from_full_hd("sweep", from, to, hd));
      all.back().name += "-720p";
    }
  }
  for (Workload& workload : all) workload.checked = false;
  return all;
}

}  // namespace

std::span<const Workload> sweep_workloads() {
  static const std::vector<Workload> all = all_sweeps();
  return all;
}

std::span<const Workload> workloads() {
  static const std::vector<Workload> all = all_workloads();
  return all;
}

const Workload& find_workload(std::string_view name) {
  for (const Workload& workload : name.starts_with("sweep-") ? sweep_workloads() : workloads()) {
    if (workload.name == name) return workload;
  }
  throw Error(ErrorKind::invalid, "there is no workload " + std::string(name));
}

}  // namespace zescale::bench
