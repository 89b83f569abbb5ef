"""What a scaled video keeps of its source: FFmpeg counts frames, seconds, tracks and levels."""
import os
from pathlib import Path

import numpy as np

import tap
from clips import BT709, H264, TONE, ClipTest, flat, moving, write_bitmap_subtitle

# tools/run does not install gstreamer1.0-plugins-bad, whose parsers change what decoders are told.
WITHOUT_BAD = dict(os.environ, GST_PLUGIN_FEATURE_RANK=",".join(
    name + ":0" for name in ("h264parse", "h265parse", "vp9parse", "mpegvideoparse", "dtsdec",
                             "vp8alphadecodebin", "vp9alphadecodebin")))

PQ = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc"
HLG = PQ.replace("smpte2084", "arib-std-b67")
HEVC_AT_4000 = ("-c:v libx265 -preset ultrafast -x265-params log-level=none:master-display="
                "G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(40000000,50):"
                "max-cll=3000,400")


class Frames(ClipTest):
    def test_every_frame_is_kept(self) -> None:
        for rate in 10, 60:
            self.ffmpeg(f"{moving(30 / rate, rate=rate)} {H264} -bf 2 in.mp4")
            for name in "out.webm", "out.mkv", "out.mov":
                with self.subTest(rate=rate, name=name):
                    self.assertEqual(self.warnings("in.mp4", name), "")
                    self.assertEqual(self.tracks(name)[0]["nb_read_frames"], "30")

    def test_variable_rate_keeps_its_times(self) -> None:
        def times(name: str) -> list[float]:
            found = self.probe(name, "-show_entries", "frame=pts_time:format=duration")
            return [float(frame["pts_time"]) for frame in found["frames"]] + [
                float(found["format"]["duration"])]

        for source in "in.mp4", "in.mkv":
            self.ffmpeg(f"{moving(3, rate=25)} -vf select=lt(n\\,25)+not(mod(n\\,12)) -vsync vfr "
                        f"{H264} {source}")
            expected = times(source)
            for name in "out.mp4", "out.mkv", "out.webm":
                with self.subTest(source=source, name=name):
                    self.assertEqual(self.warnings(source, name), "")
                    np.testing.assert_allclose(times(name), expected, atol=0.005)

    def test_a_trimmed_mp4_keeps_its_end(self) -> None:
        self.ffmpeg(f"{moving(3)} -f lavfi -i sine=d=3 {H264} -g 20 whole.mp4")
        self.ffmpeg("-ss 1.3 -i whole.mp4 -c copy in.mp4")  # An edit list hides the first 1.3 s.
        self.assertEqual(self.warnings("in.mp4"), "")
        video, sound = self.tracks("small.mp4")
        self.assertEqual(video["nb_read_frames"], "17")
        self.assertAlmostEqual(float(sound["duration"]), 1.7, delta=0.03)
        self.scale("in.mp4", "out.png", "--at", "1.6")

    def test_only_a_missing_end_gets_that_warning(self) -> None:
        self.ffmpeg(f"{moving()} {H264} -output_ts_offset 100 late.mkv")
        self.assertEqual(self.warnings("late.mkv"), "")
        self.ffmpeg(f"{moving(4)} -c:v mjpeg -pix_fmt yuvj420p in.avi")
        self.assertEqual(self.warnings("in.avi"), "")
        os.truncate("in.avi", os.path.getsize("in.avi") // 2)
        self.assertIn("of the file's 4.0 s", self.warnings("in.avi"))

    def times(self, name: str) -> list[float]:
        frames = self.probe(name, "-select_streams", "v", "-show_entries", "frame=pts_time")
        return [float(frame["pts_time"]) for frame in frames["frames"]]

    def test_b_frames_in_avi_keep_their_times(self) -> None:
        for codec in "mpeg4", "mpeg2video":
            self.ffmpeg(f"{moving(3)} -c:v {codec} -bf 2 in.avi")
            self.assertEqual(self.warnings("in.avi"), "")
            np.testing.assert_allclose(self.times("small.mp4"), np.arange(30) / 10, atol=0.002)

    def test_b_frames_in_a_program_stream_keep_their_times(self) -> None:
        for name in "in.mpg", "in.vob":
            self.ffmpeg(f"{moving(2, '320x240', 25)} -bf 2 {name}")
            self.assertEqual(self.warnings(name), "")
            np.testing.assert_allclose(self.times("small.mp4"), np.arange(50) / 25, atol=0.002)

    def test_joined_streams_follow_each_other(self) -> None:
        self.ffmpeg(f"{moving()} {H264} part.ts")
        Path("in.ts").write_bytes(Path("part.ts").read_bytes() * 2)
        for name in "out.mp4", "out.mkv":
            self.scale("in.ts", name)
            np.testing.assert_allclose(self.times(name), np.arange(20) / 10, atol=0.002)

    def test_the_length_takes_in_sound_that_starts_late(self) -> None:
        self.ffmpeg(f"{moving(3)} -itsoffset 1 -f lavfi -i sine=d=3 {H264} in.mkv")
        for name in "out.mkv", "out.webm", "out.mp4":
            self.scale("in.mkv", name)
            self.assertAlmostEqual(float(self.probe(name, "-show_format")["format"]["duration"]),
                                   4, delta=0.05)

    def test_frames_lost_to_damage_get_a_warning(self) -> None:
        for name in "in.mp4", "in.mkv", "in.ts", "in.avi", "in.flv":
            with self.subTest(name=name):
                self.ffmpeg(f"{moving(6, rate=25)} {H264} -g 25 -bf 2 {name}")
                self.assertEqual(self.warnings(name), "")
                data = bytearray(Path(name).read_bytes())
                start, end = len(data) // 3, len(data) // 2
                data[start:end] = bytes(end - start)
                Path(name).write_bytes(data)
                self.assertRegex(self.warnings(name), "damaged|cut short|CONTINUITY")
                self.assertLess(len(self.times("small.mp4")), 150)

    def test_frames_that_are_never_shown_are_no_damage(self) -> None:
        for number in 1, 2:
            self.ffmpeg(f"{moving(4, rate=25)} -vf select=lt(n\\,75)+not(mod(n\\,12)) -vsync vfr "
                        f"-c:v libvpx -auto-alt-ref 1 -lag-in-frames 16 -pass {number} in.webm")
        self.assertEqual(self.warnings("in.webm"), "")

    def test_an_odd_size_that_nobody_named_is_explained(self) -> None:
        self.ffmpeg(f"{moving(0.2)} {H264} in.mp4")
        self.refuse(1, "would be 101x56", "in.mp4", "size-multiple=1", "max-size=101")

    def test_a_thin_picture_in_mp4_gets_a_warning(self) -> None:
        self.ffmpeg(f"{moving(0.2, '640x8')} {H264} in.mkv")
        self.assertIn("no side under 16", self.warnings("in.mkv"))
        self.assertEqual(self.warnings("in.mkv", "out.webm"), "")

    def test_a_change_in_mid_stream_gives_one_size(self) -> None:
        parts = [("640x360", 10, "yuv420p"), ("426x240", 10, "yuv420p"), ("240x320", 20, "yuv444p")]
        with open("in.h264", "wb") as joined:
            for size, rate, layout in parts:
                self.ffmpeg(f"{moving(4 / rate, size, rate)} {H264} -pix_fmt {layout} part.h264")
                joined.write(Path("part.h264").read_bytes())
        self.ffmpeg("-r 10 -i in.h264 -c copy in.mp4")
        for name in "out.mkv", "out.mp4", "out.webm":
            with self.subTest(name=name):
                self.scale("in.mp4", name)
                frames = self.probe(name, "-show_entries", "frame=width,height")["frames"]
                self.assertEqual([(frame["width"], frame["height"]) for frame in frames],
                                 [(512, 288)] * 12)

    def test_every_source_becomes_even_420(self) -> None:
        for codec, layout, loss in [("prores_ks", "yuv422p10le", "10 bits become 8"),
                                    ("png", "rgb24", "4:2:0"), ("libx264", "yuv444p", "4:2:0")]:
            self.ffmpeg(f"{moving(0.2)} -c:v {codec} -pix_fmt {layout} in.mov")
            for name, setting, size in [("out.mp4", "height=480", (854, 480)),
                                        ("out.webm", "max-size=101", (100, 56))]:
                with self.subTest(codec=codec, name=name):
                    self.assertIn(loss, self.warnings("in.mov", name, setting))
                    track = self.tracks(name)[0]
                    self.assertEqual((track["width"], track["height"], track["pix_fmt"]),
                                     (*size, "yuv420p"))

    def test_interlaced_becomes_progressive(self) -> None:
        # The top field is light, and the bottom one dark.
        fields = "geq=lum=if(mod(Y\\,2)\\,60\\,180):cb=128:cr=128"
        for order, top, first in ("tff", 1, 191), ("bff", 0, 51):
            with self.subTest(order=order):
                self.ffmpeg(f"-f lavfi -i color=s=720x576:r=25:d=0.12 -vf "
                            f"{fields},setfield={order} "
                            f"-flags +ilme+ildct -top {top} -c:v mpeg2video -q:v 2 in.mkv")
                self.assertIn("progressive", self.warnings("in.mkv", "out.mp4", "height=576"))
                frames = self.probe("out.mp4", "-show_entries", "frame=interlaced_frame")["frames"]
                self.assertEqual([frame["interlaced_frame"] for frame in frames], [0, 0, 0])
                np.testing.assert_allclose(self.pixels("out.mp4"), first, atol=3)
        self.assertIn("stay interlaced", self.warnings("in.mkv", "out.mp4", "deinterlace=off"))


class Colour(ClipTest):
    def test_full_range(self) -> None:
        for name, codec, tags in [
                ("h264.mp4", H264, BT709), ("h264.mkv", H264, BT709), ("untagged.mov", H264, ""),
                ("hevc.mp4", "-c:v libx265 -x265-params log-level=none", BT709),
                ("vp9.mp4", "-c:v libvpx-vp9", BT709), ("jpeg.avi", "-c:v mjpeg -q:v 1", "")]:
            matrix = "bt709" if tags else "bt601"
            self.ffmpeg(f"{flat('0x141414')} -vf scale=out_range=pc:out_color_matrix={matrix},"
                        f"format=yuv420p -color_range pc {tags} {codec} {name}")
            for output, environment in ("out.mp4", None), ("out.webm", WITHOUT_BAD):
                with self.subTest(name=name, output=output):
                    self.assertEqual(self.warnings(name, output, "width=80", env=environment), "")
                    np.testing.assert_allclose(self.pixels(output), 20, atol=1)

    def test_colours_that_only_the_container_names(self) -> None:
        self.ffmpeg(f"{flat('0x20c040')} -vf "
                    f"scale=out_color_matrix=bt709:out_range=pc,format=yuv420p,setrange=unknown "
                    f"{H264} "
                    "plain.mp4")
        self.ffmpeg(f"-i plain.mp4 -c copy {BT709} -color_range pc -movflags +write_colr in.mp4")
        self.scale("in.mp4")
        np.testing.assert_allclose(self.pixels("small.mp4")[9], (0x20, 0xc0, 0x40), atol=3)

    def encode(self, name: str, colour: str, matrix: str, tags: str, codec: str = H264) -> None:
        depth = "10le" if matrix == "bt2020" else ""
        self.ffmpeg(f"{flat(colour)} -vf scale=out_color_matrix={matrix},format=yuv420p{depth} "
                    f"-color_range tv {tags} {codec} {name}")

    def test_webm_keeps_the_matrix(self) -> None:
        for matrix, tags in [("bt2020", PQ), ("bt2020", HLG),
                             ("bt709", BT709 + " -color_primaries smpte432"),
                             ("bt709", BT709 + " -color_trc iec61966-2-1")]:
            with self.subTest(tags=tags):
                self.encode("in.mkv", "0x20c040", matrix, tags)
                self.scale("in.mkv", "out.webm", "width=80")
                np.testing.assert_allclose(self.pixels("out.webm")[9], (0x20, 0xc0, 0x40), atol=3)
                for key in "color_space", "color_transfer", "color_primaries":
                    self.assertEqual(self.tracks("out.webm")[0][key], self.tracks("in.mkv")[0][key])

    def test_hdr_with_no_matrix_has_that_of_bt2020(self) -> None:
        for name in "in.mkv", "in.mp4":
            for transfer in "arib-std-b67", "bt2020-10":
                self.encode(name, "0x20c040", "bt2020",
                            f"-color_primaries bt2020 -color_trc {transfer} -colorspace unknown")
                self.scale(name)
                self.assertEqual(self.tracks("small.mp4")[0]["color_space"], "bt2020nc")
                np.testing.assert_allclose(self.pixels("small.mp4")[9], (0x20, 0xc0, 0x40), atol=3)

    def test_hdr_that_only_an_mp4_s_header_names(self) -> None:
        self.encode("hevc.mp4", "0x949494", "bt2020", PQ, HEVC_AT_4000)
        self.scale("hevc.mp4", "vp9.webm")
        self.ffmpeg("-i vp9.webm -c copy vp9.mp4")
        self.assertEqual(self.warnings("vp9.mp4", "out.mkv"), "")
        for key in "color_transfer", "side_data_list":
            self.assertEqual(self.tracks("out.mkv")[0][key], self.tracks("vp9.webm")[0][key])
        for name in "hevc", "vp9":
            self.scale(f"{name}.mp4", f"{name}.png")
        np.testing.assert_allclose(self.pixels("vp9.png"), self.pixels("hevc.png"), atol=1)

    def test_sdr_video_of_hdr(self) -> None:
        # 203 cd/m² becomes luma 180 from HLG, and 200 from PQ.
        for tags, white, gray in (HLG, "0xbfbfbf", 191), (PQ, "0x949494", 214):
            self.encode("in.mkv", white, "bt2020", tags)
            for name in "out.mp4", "out.webm":
                self.assertNotIn("HDR", self.warnings("in.mkv", name, "--sdr", "tone-map=bt2390"))
                track = self.tracks(name)[0]
                self.assertEqual([track[key] for key in ("pix_fmt", "color_transfer",
                                                         "color_primaries", "color_space")],
                                 ["yuv420p", "bt709", "bt709", "bt709"])
                np.testing.assert_allclose(self.pixels(name), gray, atol=2)
            for setting in "tone-map=clip", "hdr-peak=500":
                self.assertIn("stays HDR", self.warnings("in.mkv", setting))

    def test_a_change_of_dynamic_range_gets_a_warning(self) -> None:
        for first, second, kept in (BT709, PQ, "SDR"), (HLG, BT709, "HDR"):
            self.encode("1.ts", "gray", "bt709", first)
            self.encode("2.ts", "gray", "bt709", second + " -output_ts_offset 0.2")
            Path("in.ts").write_bytes(Path("1.ts").read_bytes() + Path("2.ts").read_bytes())
            self.assertIn(f"all of it becomes {kept}", self.warnings("in.ts"))
            self.assertNotIn("dynamic range", self.warnings("in.ts", "--sdr"))

    def test_hdr_metadata(self) -> None:
        self.ffmpeg(f"{moving(0.2)} -pix_fmt yuv420p10le {PQ} {HEVC_AT_4000} in.mp4")
        for name, environment in ("out.mp4", None), ("out.mkv", WITHOUT_BAD), ("out.webm", None):
            with self.subTest(name=name):
                said = self.warnings("in.mp4", name, "width=80", env=environment)
                track = self.tracks(name)[0]
                self.assertEqual((track["pix_fmt"], track["color_transfer"]),
                                 ("yuv420p10le", "smpte2084"))
                # ffprobe 5.1 shows only the container's. H.264's is read from its headers.
                data = {key: value for part in track.get("side_data_list", [])
                        for key, value in part.items()}
                if name == "out.mp4":
                    self.assertIn("kept only in the H.264 stream", said)
                    self.assertNotIn("max_luminance", data)
                else:
                    self.assertEqual(said, "")
                    self.assertEqual([data[key] for key in ("max_luminance", "min_luminance",
                                                            "red_x", "max_content")],
                                     ["4000/1", "1/200", "17/25", 3000])
                if name == "out.webm":
                    continue
                trace = f"ffmpeg -i {name} -c copy -bsf trace_headers -f null -"
                headers = self.call(*trace.split())
                for field, value in [("max_display_mastering_luminance", 40000000),
                                     (r"display_primaries_x\[2\]", 34000),
                                     ("max_content_light_level", 3000)]:
                    self.assertRegex(headers.stderr, rf"{field} .* = {value}\n")

    def test_dolby_vision_gets_a_warning(self) -> None:
        self.ffmpeg(f"{moving(0.2)} {H264} -metadata title=12345678 in.mp4")
        self.assertEqual(self.warnings("in.mp4"), "")
        # The title's box is as long as Dolby Vision's, and takes its name.
        Path("in.mp4").write_bytes(Path("in.mp4").read_bytes().replace(b"\xa9nam", b"dvvC"))
        self.assertIn("Dolby Vision", self.warnings("in.mp4"))

    def test_lost_alpha_gets_a_warning(self) -> None:
        self.ffmpeg(f"{moving(0.2)} -vf format=yuva420p -c:v libvpx -auto-alt-ref 0 in.webm")
        self.ffmpeg(f"{moving(0.2)} -pix_fmt rgba -c:v png in.mov")
        for name, environment in ("in.webm", None), ("in.webm", WITHOUT_BAD), ("in.mov", None):
            self.assertIn("alpha is left out", self.warnings(name, "out.webm", env=environment))


class Tracks(ClipTest):
    def kinds(self, name: str) -> list[str]:
        return [track["codec_name"] for track in self.tracks(name)]

    def assert_tone(self, name: str, seconds: float) -> None:
        self.ffmpeg(f"-i {name} -ac 1 -ar 48000 -f s16le sound")
        samples = np.fromfile("sound", np.int16)
        self.assertAlmostEqual(len(samples) / 48000, seconds, delta=0.07)
        pitch = int(np.abs(np.fft.rfft(samples)).argmax()) * 48000 / len(samples)
        self.assertAlmostEqual(pitch, 440, delta=5)

    def test_sound_is_copied_only_where_that_works(self) -> None:
        for source, codec, name, written in [
                ("a.mkv", "flac", "out.mkv", "flac"), ("b.mp4", "flac", "out.mkv", "opus"),
                ("c.ts", "libopus", "out.mkv", "opus"), ("d.ogv", "libopus", "out.mp4", "aac"),
                ("e.avi", "adpcm_ima_wav", "out.mov", "aac"),
                ("f.mov", "pcm_f32le", "out.mp4", "aac"), ("g.mov", "pcm_f32be", "out.mp4", "aac")]:
            with self.subTest(source=source):
                self.ffmpeg(f"{moving()} {TONE} -strict -2 -c:a {codec} {source}")
                self.assertEqual("is encoded as" in self.warnings(source, name), written != "flac")
                self.assertEqual(self.kinds(name), ["h264", written])
                self.assert_tone(name, 1)

    def test_a_broadcast_that_goes_from_stereo_to_surround(self) -> None:
        for channels, start in (2, 1), (6, 2.03):
            self.ffmpeg(f"{moving()} {TONE} {H264} -c:a ac3 -ac {channels} "
                        f"-output_ts_offset {start} {channels}.ts")
        Path("in.ts").write_bytes(Path("2.ts").read_bytes() + Path("6.ts").read_bytes())
        for name in "out.mp4", "out.mkv":
            self.assertIn("is encoded as", self.warnings("in.ts", name))
            self.assertEqual(self.tracks(name)[0]["nb_read_frames"], "20")
            self.assert_tone(name, 2)

    def test_an_empty_sound_track_is_left_out(self) -> None:
        for codec in "libvorbis", "aac":
            self.ffmpeg(f"{moving()} {TONE} -map 0 -map 1 -map 1 {H264} -c:a:0 {codec} -c:a:1 aac "
                        "-filter:a:0 atrim=end=0 in.mkv")
            self.assertEqual(self.warnings("in.mkv"),
                             "Warning: a sound track gave no sound, and is left out.")
            self.assertEqual(self.kinds("small.mp4"), ["h264", "aac"])
            self.assert_tone("small.mp4", 1)

    def test_sound_that_starts_late_is_not_lost_in_silence(self) -> None:
        for name in "in.flv", "in.vob":
            self.ffmpeg(f"{moving(12, '64x48')} -itsoffset 11 -f lavfi -i sine=d=1 {name}")
            said = self.warnings(name)
            self.assertEqual("a sound track is left out" in said,
                             self.kinds("small.mp4") == ["h264"])

    def test_joined_files_with_other_tracks_are_refused(self) -> None:
        for first_pid in 256, 512:
            self.ffmpeg(f"{moving()} {H264} -mpegts_start_pid {first_pid} "
                        f"-mpegts_pmt_start_pid {first_pid + 4096} {first_pid}.ts")
        Path("in.ts").write_bytes(Path("256.ts").read_bytes() + Path("512.ts").read_bytes())
        self.refuse(1, "Its tracks change after", "in.ts")

    def test_a_cover_is_kept_or_gets_a_warning(self) -> None:
        self.ffmpeg(f"{moving(0.1)} cover.jpg")
        self.ffmpeg(f"{moving()} -i cover.jpg -map 0 -map 1 {H264} -c:v:1 copy "
                    "-disposition:v:1 attached_pic in.mp4")
        for name in "out.mp4", "out.mkv":
            said = self.warnings("in.mp4", name)
            self.assertEqual("cover" in said, self.kinds(name) == ["h264"])

    def test_sound_that_nothing_decodes(self) -> None:
        self.ffmpeg(f"{moving()} {TONE} -map 0 -map 1 -map 1 {H264} -c:a:0 aac -c:a:1 pcm_s16le "
                    "in.mov")
        Path("in.mov").write_bytes(Path("in.mov").read_bytes().replace(b"sowt", b"apac"))
        self.assertRegex(self.warnings("in.mov"), "^Warning: a sound track .* is left out[^\n]*$")
        self.assertEqual(self.kinds("small.mp4"), ["h264", "aac"])

    def test_video_that_nothing_decodes(self) -> None:
        self.ffmpeg(f"{moving()} -c:v mjpeg in.mov -map 0 -map 0 -c:v:0 mjpeg -c:v:1 png two.mov")
        for name in "in.mov", "two.mov":
            Path(name).write_bytes(Path(name).read_bytes().replace(b"jpeg", b"wxyz"))
        for output in "out.mp4", "out.png":
            self.refuse(1, "No usable GStreamer plugin here reads video/", "in.mov", output)
        self.assertIn("nothing here decodes it", self.warnings("two.mov"))

    def test_surround_sound_is_kept(self) -> None:
        for source, codec in ("in.mkv", "dca"), ("in.mp4", "dca"), ("e.mkv", "eac3"):
            self.ffmpeg(f"{moving()} {TONE} {H264} -c:a {codec} -strict -2 -ac 6 {source}")
            for name in "out.mp4", "out.mkv", "out.webm":
                environment = WITHOUT_BAD if name == "out.mp4" else None
                with self.subTest(source=source, name=name):
                    said = self.warnings(source, name, env=environment)
                    sound = self.tracks(name)[1]
                    self.assertEqual(sound["channels"], 6)
                    self.assertEqual("is encoded as" in said,
                                     sound["codec_name"] in ("aac", "opus"))
                    self.ffmpeg(f"-i {name} -ac 1 -ar 48000 -f s16le sound")
                    samples = np.fromfile("sound", np.int16)
                    self.assertAlmostEqual(len(samples), 48000, delta=3000)
                    self.assertGreater(samples.std(), 500)

    def test_every_channel_keeps_its_place(self) -> None:
        # Each channel has a pitch of its own. `kept` names the loudest in each of the output's.
        lfe = -1
        for layout, channels, source, written, kept in [
                ("3.0", 3, "in.mov", "3.0", [0, 1, 2]), ("quad", 4, "in.mov", "quad", [0, 1, 2, 3]),
                ("4.0", 4, "in.mov", "quad", [0, 1, 3, 3]),
                ("5.0", 5, "in.mov", "5.1", [0, 1, 2, lfe, 3, 4]),
                ("5.1", 6, "in.mov", "5.1", [0, 1, 2, lfe, 4, 5]),
                ("5.1(side)", 6, "in.avi", "5.1", [0, 1, 2, lfe, 4, 5]),
                ("7.1", 8, "in.mkv", "5.1", [0, 1, 2, lfe, 4, 5])]:
            tones = "|".join(f"sin({channel + 1}*200*2*PI*t)/8" for channel in range(channels))
            self.ffmpeg(f"{moving()} -f lavfi -i aevalsrc={tones}:c={layout}:s=48000:d=1 {H264} "
                        f"-c:a pcm_s24le {source}")
            for name in ["out.webm"] + ["out.mp4"] * (layout != "5.0"):
                with self.subTest(layout=layout, name=name):
                    said = self.warnings(source, name)
                    self.assertEqual("is mixed" in said, written not in layout)
                    self.assertEqual(self.tracks(name)[1]["channel_layout"], written)
                    self.ffmpeg(f"-i {name} -f s16le sound")
                    samples = np.fromfile("sound", np.int16).reshape(-1, len(kept))[:24000]
                    pitches = np.abs(np.fft.rfft(samples, axis=0)).argmax(axis=0) * 2
                    self.assertEqual([lfe if place == lfe else round(pitch / 200) - 1
                                      for place, pitch in zip(kept, pitches)], kept)

    def test_sound_with_no_layout(self) -> None:
        for channels, source, name in (10, "in.mov", "out.mp4"), (16, "in.mkv", "out.mkv"):
            tones = "|".join(["sin(440*2*PI*t)/8"] * channels)
            self.ffmpeg(f"{moving()} -f lavfi -i aevalsrc={tones}:d=1 {H264} -c:a pcm_s16le "
                        f"{source}")
            self.assertIn("is mixed", self.warnings(source, name))
            self.assertEqual(self.tracks(name)[1]["channels"], 6)
            self.assert_tone(name, 1)

    def test_metadata_is_kept_or_gets_a_warning(self) -> None:
        for source in "in.mp4", "in.mov", "in.mkv":
            self.ffmpeg(f"{moving()} {TONE} -map 0 -map 1 -map 1 {H264} -c:a aac "
                        "-metadata creation_time=2020-01-02T03:04:05Z "
                        "-metadata location=+48.85+002.35/ -metadata:s:a:1 title=Comment "
                        f"-disposition:a:0 0 -disposition:a:1 default {source}")
            for name in "out.mp4", "out.mov", "out.mkv", "out.webm":
                with self.subTest(source=source, name=name):
                    said = self.warnings(source, name)
                    self.assertEqual(
                        self.probe(name, "-show_format")["format"]["tags"]["creation_time"],
                        "2020-01-02T03:04:05.000000Z")
                    self.assertIn("the place", said)
                    self.assertIn("default sound track", said)
                    self.assertEqual("titles" in said,
                                     "Comment" not in self.tracks(name)[2]["tags"].values())

    def test_sound_that_the_demuxer_hides(self) -> None:
        self.ffmpeg(f"{moving()} {TONE} {H264} -c:a dca -strict -2 in.ts")
        said = self.warnings("in.ts")
        self.assertEqual("a sound track is left out" in said, self.kinds("small.mp4") == ["h264"])

    def test_subtitles_are_left_out_with_a_true_warning(self) -> None:
        Path("text.srt").write_text("1\n00:00:00,100 --> 00:00:00,500\nHello\n")
        write_bitmap_subtitle("early.sup", 0)
        write_bitmap_subtitle("late.sup", 2.5)
        for name, subtitle, codec, order in [
                ("a.mp4", "early.sup", "dvdsub", "-map 0 -map 1"),
                ("b.mp4", "late.sup", "dvdsub", "-map 1 -map 0"),
                ("c.mkv", "early.sup", "dvdsub", "-map 1 -map 0"),
                ("d.mkv", "late.sup", "copy", "-map 0 -map 1"),
                ("e.mkv", "early.sup", "dvbsub", "-map 0 -map 1"),
                ("f.mp4", "text.srt", "mov_text", "-map 0 -map 1"),
                ("g.mkv", "text.srt", "ass", "-map 0 -map 1")]:
            with self.subTest(name=name):
                self.ffmpeg(f"-copyts {moving(3)} -fix_sub_duration -i {subtitle} {order} {H264} "
                            f"-c:s {codec} {name}")
                self.assertRegex(self.warnings(name), "^Warning: a subtitle track.* left out.*$")
                self.assertEqual([(track["width"], track["nb_read_frames"])
                                  for track in self.tracks("small.mp4")], [(160, "30")])

    def test_second_video_track(self) -> None:
        self.ffmpeg(f"{moving()} {moving(size='64x48')} -map 0 -map 1 {H264} in.mkv")
        self.assertIn("further video track", self.warnings("in.mkv"))
        self.assertEqual([track["width"] for track in self.tracks("small.mp4")], [160])

    def test_the_default_video_track_is_taken(self) -> None:
        for name in "in.mkv", "in.mp4":
            self.ffmpeg(f"{moving(2)} {moving(size='64x48')} -map 0 -map 1 {H264} "
                        f"-disposition:v:0 0 -disposition:v:1 default {name}")
            self.assertRegex(self.warnings(name), "^Warning: a further video track.*$")
            self.scale(name, "out.png")
            for output in "small.mp4", "out.png":
                self.assertEqual([track["width"] for track in self.tracks(output)], [64])

    def test_a_short_track_is_kept(self) -> None:
        for lengths in (0.5, 3), (3, 0.5):
            self.ffmpeg(f"{moving(lengths[0])} -f lavfi -i sine=d={lengths[1]} {H264} in.mp4")
            self.assertEqual(self.warnings("in.mp4"), "")
            np.testing.assert_allclose([float(track["duration"])
                                        for track in self.tracks("small.mp4")],
                                       lengths, atol=0.05)

    def test_chapters(self) -> None:
        Path("chapters").write_text(
            ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=A\n")
        for source in "in.mkv", "in.mp4":
            self.ffmpeg(f"{moving()} -i chapters {H264} {source}")
            for name in "out.mkv", "out.mp4":
                with self.subTest(source=source, name=name):
                    said = self.warnings(source, name)
                    kept = self.probe(name, "-show_chapters")["chapters"]
                    self.assertEqual("left out" in said, not kept, said)


if __name__ == "__main__":
    tap.main()
