// A GPU needs frames in ordinary memory copied first. For light work that copy costs more than the
// CPU back end's whole job, so the GPU would be both slower and costlier.
#pragma once

#include "core/job.hpp"

namespace zescale {

class StagingRule {
 public:
  // Sources often take the offered pool only after their first frames.
  static constexpr int patience = 60;

  explicit StagingRule(const Plan& plan);

  // Sees each job in turn. Whether the CPU should take over.
  bool operator()(const Job& job);

 private:
  bool applies_;
  int staged_in_a_row_ = 0;
};

}  // namespace zescale
