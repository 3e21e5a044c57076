/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How many cameras of 1080p one process serves at 30 frames a second, each in its own pipeline.
 *
 * usage: bench-cameras FOLDER classical|h264|neural|h264-neural|mixed [MOST_CAMERAS]
 *        bench-cameras FOLDER soak CAMERAS SECONDS [ELEMENTS]
 *
 * All run flat out first, which gives a guess. From there the count goes up or down, to the most
 * cameras that keep up with frames that come as they would live. */
#include "clock.hpp"
#include "driver.hpp"
#include "gstclmemory.h"
#include "gstclobjectmeta.h"
#include "stream.hpp"

#include <filesystem>
#include <fstream>
#include <gst/app/app.h>
#include <malloc.h>
#include <memory>
#include <mutex>
#include <thread>
#include <unistd.h>

const int FRAME_RATE = 30;
const int PHASES = 3; /* cameras start this many different seconds into the clip */
const int MEASURED_FRAMES = 4 * FRAME_RATE;
const int MOST_HELD = 8; /* frames that a decoder keeps until more come */

/* Cameras keep up if, in the last second, they lag a lone one by less than this. */
const double MOST_LAG = 0.1;

static double
now ()
{
  return g_get_monotonic_time () / 1e6;
}

struct Clip {
  GstCaps *caps;
  std::vector<GstBuffer *> frames; /* a loop */
  int period = 1; /* it has a frame in one of so many ticks of the frame rate */
};

/* Cameras take them in turn. */
using Clips = std::vector<Clip>;

/* All cameras show the same pinned memory, and each uploads every frame. */
static Clip
raw_clip (const std::string &folder)
{
  const std::vector<cv::Mat> pictures = load_frames (folder, Input::NV12, FULL_HD, 48);
  GstVideoInfo info;

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_NV12, FULL_HD.width, FULL_HD.height);
  info.fps_n = FRAME_RATE;

  Clip clip = { gst_video_info_to_caps (&info), {} };

  for (const cv::Mat &picture : pictures) {
    GstMapInfo map;

    if (!gst_memory_map (
            gst_cl_memory_new (bench_context (), info.size, NULL), &map, GST_MAP_WRITE))
      throw std::runtime_error ("there is no memory for the clip");
    memcpy (map.data, picture.data, info.size);
    clip.frames.push_back (gst_buffer_new_wrapped_full (
        GST_MEMORY_FLAG_READONLY, map.data, info.size, 0, info.size, NULL, NULL));
  }
  for (size_t i = pictures.size () - 2; i > 0; i--)
    clip.frames.push_back (clip.frames[i]);
  return clip;
}

static Clip
coded_clip (const std::string &folder, int height = FULL_HD.height, int period = 1)
{
  const std::string file = folder + "/vtest-" + std::to_string (height) + ".h264";
  const std::string line = "filesrc location=\"" + file +
      "\" ! h264parse config-interval=-1 "
      "! video/x-h264,stream-format=byte-stream,alignment=au ! appsink name=sink sync=false";
  g_autoptr (GstElement) pipeline = gst_parse_launch (line.c_str (), NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  Clip clip = { nullptr, {}, period };

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  while (GstSample *sample = gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 5 * GST_SECOND)) {
    clip.caps = gst_sample_get_caps (sample);
    clip.frames.push_back (gst_sample_get_buffer (sample));
  }
  gst_element_set_state (pipeline, GST_STATE_NULL);
  if (clip.frames.empty ())
    throw std::runtime_error ("cannot read " + file);
  return clip;
}

class Camera {
public:
  Camera (const Clip &shown, const std::string &chain, int phase)
      : clip (shown), first (phase * FRAME_RATE)
  {
    const std::string line = "appsrc name=source format=time is-live=true max-bytes=0 ! " + chain +
        " ! fakesink name=sink sync=false";
    g_autoptr (GError) error = NULL;

    pipeline = gst_parse_launch (line.c_str (), &error);
    if (error)
      throw std::runtime_error (error->message);

    g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

    source = GST_APP_SRC (gst_bin_get_by_name (GST_BIN (pipeline), "source"));
    gst_app_src_set_caps (source, clip.caps);
    gst_pad_add_probe (
        GST_PAD (sink->sinkpads->data), GST_PAD_PROBE_TYPE_BUFFER, arrive, this, NULL);
    gst_bus_set_sync_handler (GST_ELEMENT_BUS (pipeline), hear, NULL, NULL);
    gst_element_set_state (pipeline, GST_STATE_PLAYING);
  }

  ~Camera ()
  {
    gst_element_set_state (pipeline, GST_STATE_NULL);
    gst_object_unref (source);
    gst_object_unref (pipeline);
  }

  void
  tick (double time)
  {
    if (ticks++ % clip.period != 0)
      return;

    GstBuffer *frame = gst_buffer_copy (clip.frames[(first + due.size ()) % clip.frames.size ()]);

    GST_BUFFER_PTS (frame) = GST_BUFFER_DTS (frame) = (ticks - 1) * GST_SECOND / FRAME_RATE;
    due.push_back (time);
    gst_app_src_push_buffer (source, frame);
  }

  /* Returns when all that can come out has. */
  void
  wait ()
  {
    for (;; g_usleep (10000)) {
      const std::lock_guard<std::mutex> guard (lock);

      if (arrived.size () == due.size () ||
          (arrived.size () + MOST_HELD >= due.size () && !arrived.empty () &&
              now () > std::max (arrived.back (), due.back ()) + 0.5))
        return;
    }
  }

  /* Over minutes, they would look like a leak. */
  void
  forget_arrived_frames ()
  {
    const std::lock_guard<std::mutex> guard (lock);

    first += arrived.size ();
    due.erase (due.begin (), due.begin () + arrived.size ());
    arrived.clear ();
    objects.clear ();
  }

  int ticks = 0;
  std::vector<double> due, arrived;
  std::vector<std::string> objects; /* of each frame */

private:
  static GstPadProbeReturn
  arrive (GstPad *, GstPadProbeInfo *probe, gpointer data)
  {
    Camera *self = (Camera *) data;
    g_autoptr (GArray) found = gst_cl_buffer_get_objects (GST_PAD_PROBE_INFO_BUFFER (probe));
    const std::lock_guard<std::mutex> guard (self->lock);
    std::string text;

    for (guint i = 0; i < found->len; i++) {
      const GstClObject &object = g_array_index (found, GstClObject, i);

      text += cv::format ("%s %d %d %d %d %d;", object.label, object.x, object.y, object.width,
          object.height, (int) object.track);
    }
    self->arrived.push_back (now ());
    self->objects.push_back (text);
    return GST_PAD_PROBE_OK;
  }

  /* Decoders share one CUDA context, as they would in one pipeline. */
  static GstBusSyncReply
  hear (GstBus *, GstMessage *message, gpointer)
  {
    static GstContext *cuda;
    const gchar *type;

    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_ERROR) {
      GError *error;
      gchar *details;

      gst_message_parse_error (message, &error, &details);
      fprintf (stderr, "bench-cameras: %s\n%s\n", error->message, GST_STR_NULL (details));
      _Exit (1);
    }
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_HAVE_CONTEXT && !cuda &&
        g_str_has_prefix (GST_MESSAGE_SRC_NAME (message), "nv"))
      gst_message_parse_have_context (message, &cuda);
    if (GST_MESSAGE_TYPE (message) == GST_MESSAGE_NEED_CONTEXT && cuda &&
        gst_message_parse_context_type (message, &type) &&
        gst_context_has_context_type (cuda, type))
      gst_element_set_context (GST_ELEMENT (GST_MESSAGE_SRC (message)), cuda);
    gst_message_unref (message);
    return GST_BUS_DROP;
  }

  const Clip &clip;
  size_t first; /* the clip's frame that is due first */
  GstElement *pipeline;
  GstAppSrc *source;
  std::mutex lock;
};

using Cameras = std::vector<std::unique_ptr<Camera>>;

struct Figures {
  double rate, cores; /* frames a second, in all */
  double latency, last_latency; /* the 99th percentile; of all frames, and of the last second's */
  std::string calls;
};

static double
percentile_99 (std::vector<double> values)
{
  std::sort (values.begin (), values.end ());
  return values[values.size () * 99 / 100];
}

/* Gives so many ticks to the first @count cameras: all at once, or evenly spread if @live. */
static Figures
play (const Cameras &cameras, int count, int ticks, bool live)
{
  const double start = now ();
  const clock_t busy = clock ();
  std::vector<double> latencies, last_latencies;
  std::vector<size_t> earlier;
  double end = start;

  for (int i = 0; i < count; i++)
    earlier.push_back (cameras[i]->due.size ());

  take_driver_calls (1);
  for (int i = 0; i < ticks * count; i++) {
    const double due = start + (live ? (double) i / count / FRAME_RATE : 0);

    std::this_thread::sleep_for (std::chrono::duration<double> (due - now ()));
    cameras[i % count]->tick (due);
  }
  for (int i = 0; i < count; i++) {
    Camera &camera = *cameras[i];

    camera.wait ();
    end = std::max (end, camera.arrived.back ());
    for (size_t n = earlier[i]; n < camera.arrived.size (); n++) {
      latencies.push_back (camera.arrived[n] - camera.due[n]);
      if (camera.due[n] + 1 > camera.due.back ())
        last_latencies.push_back (latencies.back ());
    }
  }
  return { latencies.size () / (end - start),
    (double) (clock () - busy) / CLOCKS_PER_SEC / (end - start), percentile_99 (latencies),
    percentile_99 (last_latencies), take_driver_calls (latencies.size ()) };
}

/* Decoders are opened one by one, so that the first one's context is there for the others. */
static Cameras
open_cameras (const Clips &clips, const std::string &chain, int count, int first_phase = 0)
{
  Cameras cameras;

  for (int i = 0; i < count; i++)
    cameras.push_back (std::make_unique<Camera> (
        clips[(first_phase + i) % clips.size ()], chain, (first_phase + i) % PHASES));
  play (cameras, count, 2 * FRAME_RATE, false);
  return cameras;
}

static void
check_against_runs_alone (const Clips &clips, const std::string &chain, const Cameras &cameras)
{
  size_t frames = 0, objects = 0;

  for (int phase = 0; phase < std::min<int> (PHASES, cameras.size ()); phase++) {
    const Cameras alone = open_cameras (clips, chain, 1, phase);

    play (alone, 1, cameras[phase]->ticks - alone[0]->ticks, false);
    for (size_t i = phase; i < cameras.size (); i += PHASES) {
      const std::vector<std::string> &found = cameras[i]->objects;

      for (size_t n = 0; n < std::min (found.size (), alone[0]->objects.size ()); n++, frames++) {
        if (found[n] != alone[0]->objects[n])
          throw std::runtime_error (cv::format ("WRONG: frame %zu of camera %zu", n, i));
        objects += std::count (found[n].begin (), found[n].end (), ';');
      }
    }
  }
  if (objects == 0)
    throw std::runtime_error ("WRONG: nothing was found");
  printf ("  all %zu objects in %zu frames are those of runs alone\n", objects, frames);
}

static void
measure (const Clips &clips, const std::string &chain, int most)
{
  const Cameras first = open_cameras (clips, chain, 1);
  const Figures lone = play (first, 1, FRAME_RATE, true);

  printf ("  alone: latency %.2f ms\n    a frame: %s\n", 1e3 * lone.latency, lone.calls.c_str ());

  const double before = buffer_bytes ();
  const Cameras cameras = open_cameras (clips, chain, most);
  const Figures flat = play (cameras, most, 2 * FRAME_RATE, false);

  printf ("  %d flat out: %.0f frames a second, %.1f cores, %.0f MB of buffers each\n"
          "    a frame: %s\n",
      most, flat.rate, flat.cores, (buffer_bytes () - before) / most / 1e6, flat.calls.c_str ());

  double rate_of_one = 0;

  for (const Clip &clip : clips)
    rate_of_one += (double) FRAME_RATE / clip.period / clips.size ();

  int holding = 0, failing = most + 1;

  for (int count = std::clamp ((int) (flat.rate / rate_of_one), 1, most);
       count > holding && count < failing;) {
    const Figures live = play (cameras, count, MEASURED_FRAMES, true);
    const bool holds = live.last_latency < lone.latency + MOST_LAG;
    const int step = (count + 15) / 16;

    printf ("  %d live %s: latency %.1f ms, %.1f cores\n    a frame: %s\n", count,
        holds ? "keep up" : "fall behind", 1e3 * live.latency, live.cores, live.calls.c_str ());
    (holds ? holding : failing) = count;
    count = holds ? std::min (count + step, most) : count - step;
  }
  check_against_runs_alone (clips, chain, cameras);
}

static double
resident_megabytes ()
{
  double size, resident;

  std::ifstream ("/proc/self/statm") >> size >> resident;
  return resident * sysconf (_SC_PAGESIZE) / 1e6;
}

/* Unlike the resident size, this does not grow with fragmentation. */
static double
heap_megabytes ()
{
  const struct mallinfo2 heap = mallinfo2 ();

  return (heap.uordblks + heap.hblkhd) / 1e6;
}

/* Every second, one camera is stopped and a new one takes its place. In the last quarter none is,
 * which tells growth with each camera from growth with each frame. */
static void
soak (const Clips &clips, const std::string &chain, int count, int seconds)
{
  Cameras cameras = open_cameras (clips, chain, count);
  const double start = now ();
  int replaced = 0;

  for (int round = 0; now () < start + seconds; round++) {
    const Figures live = play (cameras, count, FRAME_RATE, true);
    const auto descriptors = std::filesystem::directory_iterator ("/proc/self/fd");

    if (round % 10 == 0)
      printf ("  %3.0f s, %d cameras replaced: %.0f MB resident, %.1f MB of heap in use, "
              "%.0f MB of buffers, %td descriptors, latency %.1f ms\n",
          now () - start, replaced, resident_megabytes (), heap_megabytes (), buffer_bytes () / 1e6,
          std::distance (begin (descriptors), end (descriptors)), 1e3 * live.latency);
    for (const std::unique_ptr<Camera> &camera : cameras)
      camera->forget_arrived_frames ();
    if (now () < start + 0.75 * seconds) {
      const int place = replaced++ % count;

      cameras[place] = std::make_unique<Camera> (clips[place % clips.size ()], chain, 0);
    }
  }
}

static std::string
classical_chain (const std::string &folder)
{
  std::ofstream (folder + "/lens.json")
      << R"({"camera_matrix": [[1400, 0, 960], [0, 1400, 540], [0, 0, 1]],
             "distortion_coefficients": [-0.25, 0, 0, 0, 0]})";
  return "clremap calibration=\"" + folder +
      "/lens.json\" ! clgmg init-frames=" + std::to_string (LEARNING_FRAMES) +
      " ! clhog moving=0.3 ! cllktrack follow=person";
}

int
main (int argc, char **argv)
try {
  if (argc < 3)
    throw std::runtime_error ("usage: FOLDER CHAIN [MOST_CAMERAS]");
  gst_init (NULL, NULL);
  setlinebuf (stdout);
  /* When that decoder fails, it says why only in the log. */
  gst_debug_set_threshold_for_name ("nvdec", GST_LEVEL_WARNING);

  const std::string folder = argv[1], what = argv[2];
  const int most = argc > 3 ? atoi (argv[3]) : on_gpu () ? 128 : 4;

  const std::string counting =
      " ! cllktrack max-points=0 follow=* ! clzones lines=\"door=600,0,600,1080\"";
  const std::string coded_neural =
      "nvh264dec ! cldetect model=\"" + model_path (folder, Job::YOLOV5) + "\"" + counting;
  const auto mixed_clips = [&] {
    return Clips{ coded_clip (folder), coded_clip (folder, 720, 2), coded_clip (folder, 1440, 3) };
  };

  printf ("%s\n", argv[2]);
  if (what == "classical")
    measure ({ raw_clip (folder) }, classical_chain (folder), most);
  else if (what == "h264")
    measure (
        { coded_clip (folder) }, "nvh264dec ! " + classical_chain (folder) + " max-points=0", most);
  else if (what == "neural")
    measure ({ raw_clip (folder) },
        "clmotion ! cldetect interval=3 model=\"" + model_path (folder, Job::YOLOX) + "\"" +
            counting,
        most);
  else if (what == "h264-neural")
    measure ({ coded_clip (folder) }, coded_neural, most);
  else if (what == "mixed")
    measure (mixed_clips (), coded_neural, most);
  else if (what == "soak" && argc > 4)
    soak (mixed_clips (), argc > 5 ? argv[5] : coded_neural, most, atoi (argv[4]));
  else
    throw std::runtime_error ("there is no chain called " + what);
} catch (const std::exception &failure) {
  fprintf (stderr, "bench-cameras: %s\n", failure.what ());
  return 1;
}
