#include "tools/benchmark/pipeline/recipes.hpp"

#include "core/thread_pool.hpp"
#include "tools/benchmark/pipeline/handles.hpp"
#include "tools/benchmark/plan/text.hpp"
#include "tools/benchmark/worker/runner.hpp"

namespace zescale::bench {
namespace {

constexpr const char* cuda_video = "video/x-raw(memory:CUDAMemory)";

// On the CPU one thread unless the contender says otherwise; on a GPU it is automatic.
int threads(const Trial& trial) {
  const int wanted = trial.contender->cpu_threads;
  if (wanted == all_threads) return ThreadPool::processors();
  if (wanted != 0) return wanted;
  return trial.on_gpu() && trial.contender->role == Role::ours ? 0 : 1;
}

std::string backend_properties(const Trial& trial) {
  return printed(" backend=%s device=%d n-threads=%d", trial.backend.c_str(), trial.device,
                 threads(trial));
}

std::string margins(const Workload& workload, const char* prefix) {
  const Rect& crop = workload.crop;
  if (crop.empty()) return "";
  return printed(" %sleft=%d %stop=%d %sright=%d %sbottom=%d", prefix, crop.x, prefix, crop.y,
                 prefix, workload.input.width - crop.right(), prefix,
                 workload.input.height - crop.bottom());
}

std::string scaling_properties(const Trial& trial) {
  const Workload& workload = *trial.workload;
  std::string text = backend_properties(trial) + margins(workload, "crop-") +
                     printed(" method=%s fit=%s", method_name(workload.method),
                             workload.letterbox ? "contain" : "stretch");
  if (workload.is_turned()) text += printed(" video-direction=%s", workload.direction.name);
  if (workload.box) text += " post-filter=box";
  if (workload.gamma_decode) text += " gamma-decode=true";
  if (workload.like_libyuv) text += " dither=none";
  if (trial.contender->recipe == "unweighted") text += " alpha-weighted=false";
  return text;
}

std::string zetensor(const Trial& trial, const Output& output) {
  const auto triple = [](const auto& v) { return printed("\"%g,%g,%g\"", v[0], v[1], v[2]); };
  return "zetensor" + scaling_properties(trial) + " mean=" + triple(output.mean) +
         " std=" + triple(output.deviation) + (trial.workload->half ? " type=float16" : "") +
         printed(" width=%d height=%d batch-size=%d source=%s", output.frame.size.width,
                 output.frame.size.height, output.batch,
                 trial.workload->regions > 0 ? "regions" : "frames");
}

std::string videoscale(const Trial& trial) {
  const Workload& workload = *trial.workload;
  return printed("%s method=%s envelope=%.0f dither=none add-borders=%s n-threads=%d",
                 workload.from == workload.to ? "videoscale" : "videoconvertscale",
                 method_name(workload.method), Filter{}.envelope,
                 workload.letterbox ? "true" : "false", threads(trial));
}

std::string videoflip(const Trial& trial) {
  const Workload& workload = *trial.workload;
  std::string flip = printed("videoflip video-direction=%s", workload.direction.name);
  if (workload.crop.empty()) return flip;
  return "videocrop" + margins(workload, "") + " ! " + flip + " ! " + videoscale(trial);
}

// `trunk` runs once, and `branch` for each output.
struct Recipe {
  std::string trunk;
  std::string branch;
};

Recipe our_recipe(const Trial& trial, const Plan& plan) {
  const std::string_view name = trial.contender->recipe;
  require_support(!matches("apart,cold", name) && (name != "host" || trial.workload->needs_cuda()));
  if (trial.workload->is_tensor()) return {"", zetensor(trial, plan.outputs[0])};
  if (trial.workload->is_ladder() && name != "tee") {
    return {"zeladder" + backend_properties(trial), ""};
  }
  return {"", "zescale" + scaling_properties(trial)};
}

Recipe peer_recipe(const Trial& trial) {
  const std::string cuda_scaler = "cudaconvertscale add-borders=false";
  const Workload& workload = *trial.workload;
  const std::string_view name = trial.contender->recipe;
  if (workload.decodes() && name == "decoders") return {};
  if (workload.needs_cuda()) {
    require_support(name.starts_with("cuda"));
    return {"", trial.ends_on_card() ? cuda_scaler : cuda_scaler + " ! cudadownload"};
  }
  require_support(workload.is_tensor() == (trial.contender->worker == "numpy") &&
                  workload.regions == 0 && workload.is_turned() == (name == "videoflip"));
  if (name == "videoflip") return {"", videoflip(trial)};
  require_support(workload.only_scales() && !workload.gamma_decode);
  if (name == "videoscale") return {"", videoscale(trial)};
  require_support(workload.method == Method::bilinear && !workload.letterbox);
  if (name == "cuda") return {"cudaupload", cuda_scaler + " ! cudadownload"};
  require_support(name == "gl" && workload.from == "RGBA");
  return {"glupload", "glcolorscale ! gldownload"};
}

}  // namespace

std::string decoder_description(const std::string& decoder, const std::string& name,
                                const std::string& cuda_caps) {
  const Ref<GstElementFactory> factory(gst_element_factory_find(decoder.c_str()));
  if (!factory) throw Error(ErrorKind::unavailable, "there is no element " + decoder);
  const std::string element = GST_OBJECT_NAME(factory.get());
  const Ref<GstCaps> caps(gst_caps_from_string(cuda_video));
  if (cuda_caps.empty() ||
      gst_element_factory_can_src_any_caps(factory.get(), caps.get()) != FALSE) {
    return element + " name=" + name;
  }
  return element + " ! zescale backend=cuda name=" + name + " ! " + cuda_caps;
}

std::string video_caps(const FrameSpec& spec, bool on_card) {
  std::string caps =
      printed("%s,format=%s,width=%d,height=%d,pixel-aspect-ratio=1/1",
              on_card ? cuda_video : "video/x-raw", std::string(spec.format.name).c_str(),
              spec.size.width, spec.size.height);
  if (spec.format.family == Family::gray) return caps;
  if (spec.format.family == Family::rgb) return caps + ",colorimetry=sRGB";
  // Only the matrix is BT.601's, so that nobody has primaries to convert.
  const char* sdr = spec.colour.matrix == Matrix::bt601 ? "2:4:5:1" : "bt709";
  return caps + ",colorimetry=" + (spec.colour.transfer == Transfer::pq ? "bt2100-pq" : sdr) +
         ",chroma-site=" + (spec.colour.cosited_x ? "mpeg2" : "jpeg");
}

FrameSpec pipeline_output(const Trial& trial, const Output& output) {
  FrameSpec spec = output.frame;
  if (spec.format.is_float() && trial.contender->role != Role::ours) {
    spec.format = *find_format("RGB");
  }
  return spec;
}

std::string pipeline_description(const Trial& trial) {
  const Plan plan = trial.workload->plan();
  const Recipe recipe =
      trial.contender->role == Role::ours ? our_recipe(trial, plan) : peer_recipe(trial);
  const bool ladder = trial.workload->is_ladder();
  std::string text = "capsfilter name=in";
  if (trial.workload->decodes()) {
    text += " ! " +
            decoder_description(trial.decoders.element, "decoder", video_caps(plan.input, true));
  }
  if (!recipe.trunk.empty()) text += " ! " + recipe.trunk;
  if (ladder) text += recipe.branch.empty() ? " name=fork" : " ! tee name=fork";
  for (std::size_t i = 0; i < plan.outputs.size(); ++i) {
    if (ladder) text += printed(" fork.src_%zu", i);
    // Without queues a tee's branches take turns, which is right only for one CPU thread.
    if (ladder && trial.on_gpu() && !recipe.branch.empty() &&
        trial.contender->recipe != "cuda-serial") {
      text += " ! queue max-size-buffers=2 max-size-bytes=0 max-size-time=0";
    }
    if (!recipe.branch.empty()) text += " ! " + recipe.branch;
    const FrameSpec spec = pipeline_output(trial, plan.outputs[i]);
    text += printed(" ! capsfilter name=out%zu", i);
    if (spec.format.is_float()) continue;
    const bool scales = trial.contender->role != Role::bound;
    text += " caps=\"" + (scales ? video_caps(spec, trial.ends_on_card()) : cuda_video) + "\"";
  }
  return text;
}

}  // namespace zescale::bench
