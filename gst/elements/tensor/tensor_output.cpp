#include "gst/elements/tensor/tensor_output.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "gst/base/errors.hpp"
#include "gst/caps/caps.hpp"
#include "gst/memory/cuda_memory.hpp"

namespace zescale::gst {

void TensorOutput::answer_caps_query(GstQuery* query, const Settings& settings) {
  try {
    gst::answer_caps_query(query, tensor_shape(settings).caps());
  } catch (const Error&) {
    gst::answer_caps_query(query, tensor_template_caps());  // The size may yet be set.
  }
}

Owned<GstCaps> TensorOutput::choose_caps(const TensorShape& shape, bool on_card, int rate_over,
                                         int rate_under) const {
  const Owned<GstCaps> both = shape.caps();
  gst_caps_set_simple(both.get(), "framerate", GST_TYPE_FRACTION, rate_over, rate_under, nullptr);
  const Owned<GstCaps> wanted(gst_pad_peer_query_caps(pad_, nullptr));
  const auto is_wanted = [&](const Owned<GstCaps>& caps) {
    return gst_caps_can_intersect(wanted.get(), caps.get()) != FALSE;
  };
  Owned<GstCaps> caps(gst_caps_copy_nth(both.get(), 0));
  Owned<GstCaps> cuda(gst_caps_copy_nth(both.get(), 1));
  if (peer_names_cuda(pad_) && ((on_card && is_wanted(cuda)) || !is_wanted(caps))) {
    caps = std::move(cuda);
  }

  const GValue* spellings =
      gst_structure_get_value(gst_caps_get_structure(caps.get(), 0), "dimensions");
  for (guint i = 0; i < gst_value_list_get_size(spellings); ++i) {
    Owned<GstCaps> fixed(gst_caps_copy(caps.get()));
    gst_caps_set_value(fixed.get(), "dimensions", gst_value_list_get_value(spellings, i));
    if (is_wanted(fixed)) return fixed;
  }
  return Owned<GstCaps>(gst_caps_fixate(caps.release()));
}

bool TensorOutput::has_caps(GstCaps* caps) const {
  const Owned<GstCaps> current(gst_pad_get_current_caps(pad_));
  return current && gst_caps_is_equal(current.get(), caps) != FALSE;
}

void TensorOutput::require_wanted(GstCaps* caps) const {
  const Owned<GstCaps> wanted(gst_pad_peer_query_caps(pad_, nullptr));
  if (gst_caps_can_intersect(wanted.get(), caps) == FALSE) refuse_for_downstream(pad_, caps);
  require_accepted(pad_, caps);
}

void TensorOutput::check(const Normalisation& normalisation) {
  const std::string& warning = normalisation.warning;
  if (std::exchange(last_warning_, warning) != warning && !warning.empty()) {
    post_warning(element_, warning);
  }
}

void TensorOutput::reset() {
  pool_.reset();
  last_warning_.clear();
}

TensorWork::TensorWork(const TensorOutput& output, bool last) : output_(output), last_(last) {
  synchronous = gst_pad_is_linked(output.pad()) == FALSE;
}

void TensorWork::add_input(std::shared_ptr<InputFrame> frame, std::shared_ptr<FrameOrigin> origin,
                           bool is_new) {
  inputs_.push_back({std::move(frame), std::move(origin), is_new});
  job.inputs.push_back(inputs_.back().frame->planes());
}

// Filler alone is no job, unless the host could write it only by fetching the whole tensor.
void TensorWork::add_target(const std::shared_ptr<Batch>& batch, std::vector<Item> items) {
  const auto given = static_cast<int>(items.size());
  Part& part =
      parts_.emplace_back(Part{batch, batch->count() - given, given, std::vector<int>(given)});
  std::iota(part.items.begin(), part.items.end(), part.first_item);
  if (!items.empty() || batch->began_on_card()) {
    job.targets.push_back(batch->target(std::move(items), last_));
  }
}

void TensorWork::bind_targets() {
  for (std::size_t i = 0; i < job.targets.size(); ++i) {
    job.targets[i].frame = parts_[i].batch->bind(parts_[i].first_item, last_);
  }
}

TargetFrame TensorWork::map_target(std::size_t index) {
  return parts_[index].batch->map(parts_[index].first_item);
}

bool TensorWork::drop_lost_inputs() {
  for (int input = static_cast<int>(inputs_.size()) - 1; input >= 0; --input) {
    if (!is_lost(job.inputs[input])) continue;
    lost_.push_back(inputs_[input].origin);
    for (std::size_t t = 0; t < job.targets.size(); ++t) {
      std::vector<Item>& items = job.targets[t].items;
      for (auto i = std::ssize(items) - 1; i >= 0; --i) {
        if (items[i].input > input) {
          --items[i].input;
        } else if (items[i].input == input) {
          items.erase(items.begin() + i);
          parts_[t].items.erase(parts_[t].items.begin() + i);
        }
      }
    }
    job.inputs.erase(job.inputs.begin() + input);
    if (!job.kinds.empty()) job.kinds.erase(job.kinds.begin() + input);
    inputs_.erase(inputs_.begin() + input);
  }
  return true;
}

void TensorWork::note_written(const Part& part, const Target& target) const {
  std::vector<Batch::Written> written;
  written.reserve(part.items.size());
  for (int i = 0; i < std::ssize(part.items); ++i) {
    written.push_back({part.items[i], part.first_item + i, inputs_[target.items[i].input].origin});
  }
  report(part.batch->note_written(target, std::move(written), part.given));
}

void TensorWork::report(const Origins& lost) const {
  for (const auto& origin : lost) {
    if (!std::exchange(origin->dropped, true)) output_.hooks_.report_loss(origin->pad.get());
  }
}

GstFlowReturn TensorWork::deliver() {
  report(lost_);
  for (std::size_t i = 0; i < job.targets.size(); ++i) note_written(parts_[i], job.targets[i]);
  const auto new_frames = std::ranges::count_if(inputs_, &Source::is_new);
  inputs_.clear();
  output_.hooks_.count_frames(static_cast<int>(new_frames));
  GstFlowReturn flow = GST_FLOW_OK;
  for (const Part& part : parts_) {
    if (job.targets.empty()) report(part.batch->zero_rest());
    if (last_ && !stops_stream(flow)) flow = push(*part.batch);
  }
  return flow;
}

GstFlowReturn TensorWork::push(Batch& batch) const {
  if (!batch.is_complete()) {
    post_warning(output_.element_, "A batch was dropped: not all of its items could be made");
    return GST_FLOW_OK;
  }
  // The caps follow from the properties alone, so a change of downstream can only refuse them.
  if (gst_pad_check_reconfigure(output_.pad()) != FALSE) {
    if (const Owned<GstCaps> caps{gst_pad_get_current_caps(output_.pad())}) {
      output_.require_wanted(caps.get());
    }
  }
  Owned<GstBuffer> tensor = batch.finish();
  return tensor ? output_.hooks_.push(tensor.release()) : GST_FLOW_OK;
}

}  // namespace zescale::gst
