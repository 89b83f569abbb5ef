// Seeded combinations of everything.
#include "tests/conformance/suite.hpp"

namespace zescale::conformance {
namespace {

Format any_format(Random& random) {
  return random.one_in(6) ? random.pick(stand_in_formats()) : random.pick(native_formats());
}

FrameSpec any_frame(Random& random, const Format& format) {
  FrameSpec frame = spec(format, any_size(random, random.one_in(10) ? 200 : 48));
  frame.colour.matrix = random.pick(std::array{Matrix::bt601, Matrix::bt709, Matrix::bt2020});
  if (!format.is_float() && random.one_in(5))
    frame.colour.range = random.pick(std::array{Range::full, Range::limited});
  return frame;
}

Output any_output(Random& random, const Plan& plan) {
  Output output;
  output.frame =
      any_frame(random, random.one_in(6) ? random.pick(tensor_formats()) : any_format(random));
  if (random.one_in(3)) {
    output.frame.format = plan.input.format;
    output.frame.colour = plan.input.colour;
  }
  if (random.one_in(2)) output.orientation = random.pick(all_orientations());
  output.placement.source = random.one_in(4) ? any_rect(random, plan.window) : plan.window;
  // An axis that keeps its size is copied.
  const Rect& source = output.placement.source;
  const bool turned = output.orientation.transpose;
  if (random.one_in(6)) output.frame.size.width = turned ? source.height : source.width;
  if (random.one_in(6)) output.frame.size.height = turned ? source.width : source.height;
  output.placement.picture =
      random.one_in(3) ? any_picture(random, output.frame) : whole(output.frame.size);
  output.filter = {random.one_in(4) ? Method::bilinear : random.pick(all_methods),
                   random.between(1, max_envelope)};
  output.box = random.one_in(6);
  output.alpha_weighted = !random.one_in(5);
  output.gamma_decode = random.one_in(6);
  output.dither = !random.one_in(4);
  if (random.one_in(8)) output.batch = random.between(2, 3);
  return output;
}

Plan any_plan(Random& random) {
  Plan plan;
  plan.input = any_frame(random, any_format(random));
  plan.window = whole(plan.input.size);
  if (random.one_in(3)) plan.window = any_rect(random, plan.window);
  if (random.one_in(4)) plan.scan = random.pick(std::array{Scan::interleaved, Scan::alternate});
  plan.moving = random.one_in(6);
  if (random.one_in(10)) plan.input_batch = 2;
  plan.outputs.resize(random.one_in(8) ? 2 : 1);
  for (Output& output : plan.outputs) output = any_output(random, plan);
  pick_sites(random, plan);
  return plan;
}

void combinations(Cases& cases) {
  for (int i = 0; i < 1000; ++i) {
    const Plan plan = any_plan(cases.random);
    cases.check(plan, {cases.random.one_in(4) ? Pattern::extremes : Pattern::noise,
                       cases.random.pick(std::array{Alpha::opaque, Alpha::noise, Alpha::zero,
                                                    Alpha::one_hole, Alpha::patches})});
  }
}

}  // namespace

void add_random_tests(const Suite& suite) { suite.add("/random/combinations", combinations); }

}  // namespace zescale::conformance
