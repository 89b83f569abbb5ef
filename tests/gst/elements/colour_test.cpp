// HDR and wide gamut through the elements: what is converted, what the caps say, and the peak.

#include "tests/gst/branch.hpp"
#include "tests/gst/elements/tensor.hpp"

namespace zescale::test {
namespace {

constexpr const char* to_sdr = "video/x-raw,format=NV12,colorimetry=bt709";
constexpr const char* display_p3 = "2:3:7:11";

std::string mastered_at(int ten_thousandths) {
  return ",mastering-display-info=(string)34000:16000:13250:34500:7500:3000:15635:16450:" +
         std::to_string(ten_thousandths) + ":50";
}

std::string lit_to(int peak) {
  return ",content-light-level=(string)" + std::to_string(peak) + ":50";
}

Frame flat(const std::string& format, const std::string& colorimetry,
           std::array<int, channel_count> colour) {
  return Frame(video_caps(format, 32, 16, ",colorimetry=" + colorimetry)).fill(colour);
}

// All three are 203 cd/m².
Frame pq_white(const std::string& fields = {}) {
  return flat("P010_10LE", "bt2100-pq" + fields, {573, 512, 512});
}
Frame hlg_white(const std::string& fields = {}) {
  return flat("P010_10LE", "bt2100-hlg" + fields, {721, 512, 512});
}
Frame sdr_white() { return flat("NV12", "bt709", {235, 128, 128}); }

// "200 128 128 bt709", and then any HDR fields.
std::string summary(const Frame& frame) {
  std::string text;
  for (int c = 0; c < colour_channel_count && frame.view().format.channels[c].present(); ++c) {
    text += std::to_string(frame.at(c, 0, 0)) + " ";
  }
  text += frame.field("colorimetry");
  for (const char* name : {"content-light-level", "mastering-display-info"}) {
    if (frame.field(name) != "absent") text += " " + frame.field(name);
  }
  return text;
}

std::string result(const Frame& frame, const std::string& downstream,
                   const std::string& properties = {}) {
  return summary(scaled(frame, "dither=none " + properties, "video/x-raw," + downstream));
}

ELEMENT_TEST(colour_hdr_becomes_sdr_where_only_that_is_accepted) {
  const Frame pq = pq_white(lit_to(1000) + mastered_at(10'000'000));
  expect_equal(result(pq, "format=NV12,colorimetry=bt709", "width=8"), "200 128 128 bt709");
  expect_equal(result(pq, "colorimetry={bt601,bt2020,bt709}"), "802 512 512 bt709");
  expect_equal(result(hlg_white(), "format=I420,colorimetry=bt709"), "180 128 128 bt709");
  expect_equal(
      result(flat("P010_10LE", "bt2100-pq", {198, 439, 772}), "format=I420,colorimetry=bt709"),
      "61 136 223 bt709");
  expect_equal(result(pq_white(), "format=NV12,colorimetry=bt709", "tone-map=clip"),
               "235 128 128 bt709");
}

ELEMENT_TEST(colour_hdr_becomes_sdr_in_8_bits) {
  const Frame pq = pq_white(lit_to(1000));
  expect_equal(result(pq, "format=NV12"), "200 128 128 bt709");
  expect_equal(result(pq, "format=RGB"), "213 213 213 sRGB");
  expect_equal(result(pq, "format=GRAY8"), "215 1:3:5:1");
  expect_equal(result(pq, "format=NV12", "primaries-mode=none"), "200 128 128 2:3:5:7");
}

ELEMENT_TEST(colour_hdr_stays_where_it_can) {
  const Frame pq = pq_white(lit_to(1000));
  const std::string kept = "573 512 512 bt2100-pq 1000:50";
  expect_equal(result(pq, "format=I420_10LE", "width=8 hdr-peak=400"), kept);
  expect_equal(result(pq, "colorimetry=bt709;video/x-raw,colorimetry=bt2100-pq"), kept);
  expect_equal(result(pq, "colorimetry=bt709;video/x-raw,colorimetry=bt2100-hlg"),
               "721 512 512 bt2100-hlg");
  const std::string narrow = "143 128 128 bt2100-pq 1000:50";
  expect_equal(result(pq, "format=NV12,colorimetry={bt709,bt2100-pq}"), narrow);
  expect_equal(result(pq, "format=NV12", "gamma-mode=none"), narrow);
  expect_equal(result(pq, "format=NV12", "gamma-mode=remap"), narrow);
  expect_equal(result(flat("NV12", "bt2100-hlg", {180, 128, 128}), "format=I420"),
               "180 128 128 bt2100-hlg");
  expect_equal(result(sdr_white(), "colorimetry=bt2100-pq;video/x-raw,colorimetry=bt709"),
               "235 128 128 bt709");
}

ELEMENT_TEST(colour_hdr_fields_describe_the_output) {
  const std::string to_pq = "format=P010_10LE,colorimetry=bt2100-pq";
  expect_equal(
      result(sdr_white(), to_pq),
      "573 512 512 bt2100-pq 203:0 32000:16500:15000:30000:7500:3000:15635:16450:2030000:0");
  expect_equal(
      result(hlg_white(lit_to(300)), to_pq),
      "573 512 512 bt2100-pq 1000:0 35400:14600:8500:39850:6550:2300:15635:16450:10000000:0");
  expect_equal(result(sdr_white(), "format=P010_10LE,colorimetry=bt2100-hlg"),
               "721 512 512 bt2100-hlg");
  expect_equal(result(pq_white(lit_to(1000)), "colorimetry=bt2100-hlg"), "721 512 512 bt2100-hlg");
  expect_equal(result(pq_white(lit_to(1000) + mastered_at(10'000'000)), "colorimetry=2:6:14:11"),
               "573 512 512 2:6:14:11 34000:16000:13250:34500:7500:3000:15635:16450:10000000:50");
  // So nothing is compressed on the way back.
  expect_equal(result(scaled(sdr_white(), "", "video/x-raw," + to_pq), "format=NV12"),
               "235 128 128 bt709");
}

ELEMENT_TEST(colour_sdr_gets_10_bits_where_it_becomes_hdr) {
  const auto depth = [](const std::string& downstream, const std::string& properties) {
    return scaled(sdr_white(), properties, "video/x-raw," + downstream).info().finfo->depth[0];
  };
  EXPECT(result(sdr_white(), "colorimetry=bt2100-pq").starts_with("573 512 512 bt2100-pq"));
  expect_equal(result(sdr_white(), "format={I420,I420_12LE,I420_10LE},colorimetry=bt2100-hlg"),
               "721 512 512 bt2100-hlg");
  expect_equal(depth("format={I420,NV12},colorimetry=bt2100-pq", ""), 8);
  expect_equal(depth("colorimetry=bt2100-pq", "gamma-mode=none"), 8);
  expect_equal(depth("colorimetry={bt2100-pq,bt709}", ""), 8);
}

ELEMENT_TEST(colour_gamma_mode_none_only_relabels) {
  expect_equal(result(sdr_white(), "format=P010_10LE,colorimetry=bt2100-pq", "gamma-mode=none"),
               "940 512 512 bt2100-pq");
  expect_equal(result(pq_white(lit_to(1000)), "colorimetry=bt709", "gamma-mode=none"),
               "573 512 512 bt709");
}

ELEMENT_TEST(colour_modes_decide_what_sdr_is_converted) {
  const auto changes = [](const char* from, const char* to, const std::string& properties) {
    const Frame input = flat("RGB", from, {200, 100, 20});
    const Frame output =
        scaled(input, properties, std::string("video/x-raw,format=RGB,colorimetry=") + to);
    return !same_pixels(input, output);
  };
  constexpr const char* camera = "1:1:5:1";
  constexpr const char* ntsc = "1:1:7:4";
  EXPECT(!changes(camera, "sRGB", "") && changes(camera, "sRGB", "gamma-mode=remap"));
  EXPECT(!changes(camera, "1:1:16:1", "gamma-mode=remap"));  // BT.601's curve is BT.709's.
  EXPECT(!changes(ntsc, "sRGB", "") && !changes(ntsc, "1:1:7:5", "primaries-mode=fast"));
  EXPECT(changes(ntsc, "sRGB", "primaries-mode=fast gamma-mode=none"));
  EXPECT(changes(ntsc, "sRGB", "primaries-mode=merge-only"));
  for (const char* wide : {"1:1:7:7", "1:1:7:8", "1:1:7:10", "1:1:7:11"}) {
    EXPECT(changes(wide, "sRGB", "") && changes("sRGB", wide, ""));
    EXPECT(!changes(wide, "sRGB", "primaries-mode=none") &&
           !changes(wide, "sRGB", "gamma-mode=none"));
  }
  // What is unknown is no reason to convert, but it is not HDR.
  EXPECT(!changes("1:1:7:11", "1:1:0:0", "") && !changes("1:1:0:0", camera, "gamma-mode=remap"));
  EXPECT(changes("1:1:0:0", "1:1:14:7", "") && changes("1:1:14:7", "1:1:0:0", ""));
}

ELEMENT_TEST(colour_display_p3_is_converted) {
  // The nearest to sRGB's red that Display P3 has in 8 bits.
  expect_equal(result(flat("RGB", "1:1:7:11", {234, 51, 35}), "colorimetry=sRGB"), "255 1 0 sRGB");
  const Frame video = flat("I420", display_p3, {120, 100, 170});
  expect_equal(result(video, "format=RGB,colorimetry=sRGB", "primaries-mode=none"),
               "196 105 62 sRGB");
  expect_equal(result(video, "format=RGB,colorimetry=sRGB"), "210 98 49 sRGB");
}

ELEMENT_TEST(colour_what_is_converted_to_srgb_becomes_rgb) {
  const Frame video = flat("I420", display_p3, {120, 100, 170});
  expect_equal(result(video, "colorimetry=sRGB"), "210 98 49 sRGB");
  expect_equal(result(video, "colorimetry=sRGB;video/x-raw,format=I420,colorimetry=sRGB"),
               "210 98 49 sRGB");
  expect_equal(result(pq_white(), "format={NV12,RGB},colorimetry=sRGB"), "213 213 213 sRGB");
  // With no conversion, or no RGB, it stays YUV. The curve is sRGB's all the same.
  expect_equal(result(sdr_white(), "colorimetry=sRGB"), "235 128 128 sRGB");
  expect_equal(result(flat("I420", display_p3, {33, 128, 128}), "format=I420,colorimetry=sRGB"),
               "33 128 128 sRGB");
}

ELEMENT_TEST(colour_hdr_with_no_matrix_has_that_of_bt2020) {
  for (const char* colorimetry : {"(string)2:0:14:7", "(string)0:0:14:0"}) {
    expect_equal(
        result(flat("P010_10LE", colorimetry, {198, 439, 772}), "format=I420,colorimetry=bt709"),
        "61 136 223 bt709");
  }
}

ELEMENT_TEST(colour_peak_follows_the_caps_from_frame_to_frame) {
  Rig rig("width=8 dither=none", to_sdr);
  const auto expect_peak = [&](const Frame& frame, int peak, int white) {
    const std::string caps = take_string(gst_caps_to_string(frame.caps()));
    expect_equal(summary(rig.run(frame)), std::to_string(white) + " 128 128 bt709", caps);
    expect_equal(rig.stat("hdr-peak"), guint64(peak), caps);
  };
  expect_peak(pq_white(), 1000, 200);
  expect_peak(pq_white(mastered_at(40'000'000)), 4000, 174);
  expect_peak(pq_white(mastered_at(40'000'000) + lit_to(1000)), 1000, 200);
  expect_peak(pq_white(mastered_at(40'000'000) + lit_to(10001)), 4000, 174);
  expect_peak(pq_white(mastered_at(1000) + lit_to(1000)), 1000, 200);
  expect_peak(pq_white(mastered_at(1000)), 1000, 200);
  expect_peak(pq_white(lit_to(100)), 203, 235);
  expect_peak(pq_white(lit_to(99) + mastered_at(100'010'000)), 1000, 200);
  expect_peak(pq_white(",content-light-level=(string)bright,mastering-display-info=(int)7"), 1000,
              200);
  expect_peak(hlg_white(lit_to(4000)), 400, 180);
  expect_peak(sdr_white(), 0, 235);
  rig.set("hdr-peak=4000");
  expect_peak(pq_white(lit_to(1000)), 4000, 174);
  rig.set("hdr-peak=1000");
  expect_peak(pq_white(lit_to(1000)), 1000, 200);
  expect_peak(hlg_white(), 1000, 200);
  Rig("hdr-peak=99", to_sdr).expect_refusal(pq_white(), {"hdr-peak", "100 to 10000", "99"});
}

ELEMENT_TEST(colour_frames_in_flight_keep_their_peak) {
  Rig rig("dither=none frames-in-flight=4", to_sdr);
  for (const int peak : {1000, 1000, 4000, 1000}) rig.push(pq_white(lit_to(peak)));
  for (const int white : {200, 200, 174, 200}) EXPECT(rig.pull().is_flat(0, white));
}

ELEMENT_TEST(colour_mode_changes_while_playing) {
  Rig rig("dither=none", "video/x-raw,format=NV12");
  expect_equal(summary(rig.run(pq_white())), "200 128 128 bt709");
  rig.set("gamma-mode=none");
  expect_equal(summary(rig.run(pq_white())), "143 128 128 bt2100-pq");
  // The caps stay, and the frames begin or cease to pass through.
  Rig same("gamma-mode=none", "video/x-raw,colorimetry=bt2100-hlg");
  for (const auto& [mode, white] : {std::pair{"none", 573}, {"auto", 721}, {"none", 573}}) {
    same.set(std::string("gamma-mode=") + mode);
    EXPECT(same.run(pq_white()).is_flat(0, white));
  }
}

ELEMENT_TEST(colour_for_an_encoder_takes_the_quick_way, needs_cpu) {
  Rig rig("width=16", to_sdr);
  rig.run(pq_white());
  const std::string kernels = rig.stat_text("kernels");
  expect(kernels.starts_with("colour-420, halve,"), kernels);
}

ELEMENT_TEST(colour_in_a_format_that_is_not_native) {
  const Frame big_endian = scaled(pq_white(), "", "video/x-raw,format=I420_10BE");
  expect_equal(
      summary(scaled(scaled(big_endian, "dither=none", "video/x-raw,format=Y41B"), "", to_sdr)),
      "200 128 128 bt709");
}

ELEMENT_TEST(colour_ladder_has_hdr_and_sdr_rungs) {
  Rig rig("dither=none", "", "zeladder");
  Branch hdr(rig, "width=16");
  Branch sdr(rig, "width=16", "video/x-raw,format=NV12");
  Branch hlg(rig, "", "video/x-raw,colorimetry=bt2100-hlg");
  for (const auto& [peak, white] : {std::pair{1000, "200"}, {4000, "174"}}) {
    expect_equal(rig.push(pq_white(lit_to(peak))), GST_FLOW_OK);
    expect_equal(summary(hdr.pull()), "573 512 512 bt2100-pq " + std::to_string(peak) + ":50");
    expect_equal(summary(sdr.pull()), std::string(white) + " 128 128 bt709");
    expect_equal(summary(hlg.pull()), "721 512 512 bt2100-hlg");
    expect_equal(rig.stat("hdr-peak"), guint64(peak));
  }
}

ELEMENT_TEST(colour_tensors_are_srgb) {
  TensorRig batches("width=8 height=4 batch-size=4");
  for (const Frame& frame :
       {pq_white(), pq_white(lit_to(4000)), hlg_white(), flat("NV12", "bt709", {126, 128, 128})}) {
    expect_equal(batches.push(frame), GST_FLOW_OK);
  }
  expect_equal(batches.take().levels(), "213 180 187 128 ");
  expect_equal(TensorRig("width=8 height=4 gamma-mode=none").make(pq_white()).levels(), "148 ");
  const Frame red = flat("RGB", "1:1:7:11", {234, 51, 35});
  expect_equal(TensorRig("width=8 height=4 type=uint8").make(red).at(0, 0, 0, 0), 255.0);
}

}  // namespace
}  // namespace zescale::test
