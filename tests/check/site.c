/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The site file: reading it, the elements that it stands for, and saving shapes into it. */
#include "launch.h"
#include "siteshapes.h"
#include "sitevision.h"
#include "support.h"

#include <glib/gstdio.h>
#include <json-glib/json-glib.h>
#include <unistd.h>

#define SECRET "s3cr[et/@#%41 x"
#define DOOR "cameras:\n  door:\n    source: rtsp://camera.example/stream\n"
#define GATE "{points: [[10, 0], [10, 50]]}"

static const gchar whole[] =
    "storage: {folder: kept, keep-days: 7, keep-gigabytes: 0.5}\n"
    "mqtt: mqtt://user:${SECRET}@broker/home/cameras/\n"
    "webhook: http://127.0.0.1:8123/hook\n"
    "web: {listen: \"[::]:8650\", password: ${SECRET}}   # a comment\n"
    "cameras:\n"
    "  door: &door\n"
    "    source: RTSP://admin:${SECRET}@camera.example/stream?a=$${b}\n"
    "    model: models/own.onnx\n"
    "    labels: [person, traffic light]\n"
    "    size: [1920, 1080]\n"
    "    lines:\n"
    "      gate: {points: [[430, 0], [430, 576.5]], left: in, right: out}\n"
    "    zones:\n"
    "      Hof süd: {points: [[50, 300], [300, 300], [300, 500]], loiter: 30}\n"
    "    ground: [[100, 180, 0, 0], [700, 180, 12, 0], [700, 500, 12, 20], [100, 500, 0, 20]]\n"
    "  back:\n"
    "    <<: *door\n"
    "    labels: car, bus\n";

static Site *
read_text (const gchar *text, SiteParts parts, GError **error)
{
  g_setenv ("SECRET", SECRET, TRUE);
  return site_read (scratch_file ("site.yaml", text, -1), parts, error);
}

static Site *
read_valid (const gchar *text, SiteParts parts)
{
  g_autoptr (GError) error = NULL;
  Site *site = read_text (text, parts, &error);

  fail_unless (site, "%s", error ? error->message : "");
  return site;
}

/* As typed on Linux, and as Notepad saves it. */
GST_START_TEST (every_key_is_read)
{
  g_autoptr (GString) text = g_string_new (whole);

  if (__i__ == 1)
    g_string_replace (g_string_prepend (text, "\xef\xbb\xbf"), "\n", "\r\n", 0);

  g_autoptr (Site) site = read_valid (text->str, SITE_ALL);
  const SiteCamera *door = site_find_camera (site, "door"), *back = site_find_camera (site, "back");
  g_autofree gchar *topic = gst_cl_url_get_topic (site->mqtt), *json = site_shapes_to_json (back);

  assert_equals_string (site->folder, scratch_path ("kept"));
  fail_unless (site->keep_days == 7 && site->keep_gigabytes == 0.5);
  assert_equals_string (site->mqtt->password, SECRET);
  assert_equals_string (topic, "home/cameras");
  assert_equals_string (site->webhook->server, "http://127.0.0.1:8123");
  assert_equals_string (site->password, SECRET);
  assert_equals_int (g_inet_socket_address_get_port (site->listen), 8650);
  assert_equals_string (door->url->password, SECRET);
  assert_equals_string (door->url->location, "rtsp://camera.example/stream?a=${b}");
  assert_equals_string (door->model, scratch_path ("models/own.onnx"));
  assert_equals_string (door->labels[1], "traffic light");
  assert_equals_string (back->labels[1], "bus");
  assert_equals_string (json,
      "{\"size\":[1920,1080],"
      "\"lines\":{\"gate\":{\"points\":[[430,0],[430,576.5]],\"left\":\"in\",\"right\":\"out\"}},"
      "\"zones\":{\"Hof süd\":{\"points\":[[50,300],[300,300],[300,500]],\"loiter\":30}},"
      "\"ground\":[[100,180,0,0],[700,180,12,0],[700,500,12,20],[100,500,0,20]]}");
  fail_if (g_str_equal (door->digest, back->digest));
}
GST_END_TEST

GST_START_TEST (only_the_source_is_required_and_files_need_none)
{
  g_autoptr (Site) least = read_valid (DOOR, SITE_ALL);
  g_autoptr (Site) files =
      read_valid ("mqtt: ${UNSET}\ncameras:\n  road:\n  door: {source: ${UNSET}}", SITE_VISION);

  assert_equals_string (site_find_camera (least, "door")->model, "objects");
  fail_if (least->listen || least->mqtt || least->webhook || least->discovery);
  assert_equals_int (files->cameras->len, 2);
}
GST_END_TEST

GST_START_TEST (a_password_may_be_typed_as_it_is)
{
  static const gchar *const pairs[][2] = { { "s3cr[et", "s3cr[et" }, { "p@ss:w#rd?", "p@ss:w#rd?" },
    { "100%sure", "100%sure" }, { "a%2Fb", "a/b" }, { "größe", "größe" } };

  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++) {
    g_autofree gchar *text =
        g_strdup_printf ("cameras:\n  a:\n    source: rtsp://me:%s@[::1]:554/s", pairs[i][0]);
    g_autoptr (Site) site = read_valid (text, SITE_ALL);

    assert_equals_string (site_find_camera (site, "a")->url->password, pairs[i][1]);
    assert_equals_string (site_find_camera (site, "a")->url->location, "rtsp://[::1]:554/s");
  }
}
GST_END_TEST

GST_START_TEST (an_error_has_its_line_and_no_password)
{
  static const gchar *const cases[][2] = {
    { "", "line 1: the file needs the key cameras" },
    { "Cameras: {}", "line 1: \"Cameras\" is not a key here" },
    { "cameras:\n  - door", "line 1: cameras must hold keys" },
    { "cameras:\n  door:\n    model: none", "line 2: the camera \"door\" needs a source" },
    { "cameras:\n  door: rtsp://a:hunter2@b",
        "line 2: door must hold keys with values, each written as `source" },
    { "cameras:\n  ../up: {source: rtsp://a}", "line 2: this name must" },
    { "cameras:\n\tdoor:", "line 2: indent with spaces" },
    { "cameras:\n  a: {source: rtsp://me:x,hunter2@b}", "line 2: a key has no value" },
    { "cameras:\n  a:\n    source: rtsp://me:12/hunter2@b/s",
        "line 3: source does not show where" },
    { "cameras:\n  a:\n    source: rtsp://me:hunter2/s", "line 3: source is not a valid address" },
    { "cameras:\n  a:\n    source: me:hunter2@b/s", "line 3: source is no video file" },
    { "cameras:\n  a:\n    source: ftp://me:hunter2@b", "line 3: source must start with rtsp://" },
    { "cameras:\n  a:\n    source: rtsp://${UNSET}",
        "line 3: the environment has no variable UNSET" },
    { "cameras:\n  a:\n    source: rtsp://${A:-hunter2}", "line 3: write a variable as" },
    { DOOR "  Door: {source: rtsp://a}", "line 4: two cameras' names" },
    { DOOR "  door: {source: rtsp://a}", "line 4: the key \"door\" is there twice" },
    { DOOR "    lables: [car]",
        "line 4: \"lables\" is not a key here. The keys are: source, model" },
    { DOOR "    model: none\n    labels: [car]", "line 5: labels needs a model" },
    { DOOR "    size: 1920x1080", "line 4: size must be a width and a height" },
    { DOOR "    pre-roll: 3s", "line 4: pre-roll must be a number from 0 to 60" },
    { DOOR "    threshold: 0,5", "line 4: threshold must be a number" },
    { DOOR "    anchor: feet", "line 4: anchor must be" },
    { DOOR "    ignore: [[0, 0, 0, 5]]", "line 4: a rectangle of ignore" },
    { DOOR "    lines:\n      a: {points: [1, 2, 3, 4]}",
        "line 5: each item of points must have 2" },
    { DOOR "    lines:\n      a: {points: [[1, 2], [1, .nan]]}",
        "line 5: each item must be a number" },
    { DOOR "    lines:\n      a: {points: [[1, 2]]}", "line 5: The line \"a\" needs at least 2" },
    { DOOR "    lines:\n      a;b: " GATE, "line 5: this name must" },
    { DOOR "    lines:\n      a: {points: [[1, 2], [3, 4]], left: in}",
        "line 5: the line \"a\" needs two" },
    { DOOR "    lines: {a: " GATE "}\n    zones: {a: " GATE "}",
        "line 5: \"a\" is the name of both" },
    { DOOR "    zones:\n      a:\n        points: [[0, 0], [9, 9], [9, 0], [0, 9]]",
        "line 6: The zone \"a\" crosses itself" },
    { DOOR "storage: {keep-days: 0}", "line 4: keep-days must be a number" },
    { DOOR "mqtt: mqtt://me:hunter2@b/a/+", "line 4: the path of mqtt is a topic" },
    { DOOR "ca-file: gone.pem", "gone.pem cannot be read" },
    { DOOR "web: {listen: \"0.0.0.0:80\"}", "line 4: other machines can reach this address" },
    { DOOR "web: {listen: \"0.0.0.0:80\", password: \"\"}", "line 4: password is empty" },
    { DOOR "web: {listen: 8650}", "line 4: listen must be an IP address and a port" },
    { DOOR "web:\n  password: !hunter2 x", "line 5: tags such as" },
    { DOOR "web:\n  password: *hunter2", "line 5: an alias has no anchor" },
    { DOOR "web: {listen: [\n\n", "not valid YAML" },
    { DOOR "---\n" DOOR, "line 4: a second document" },
    { DOOR "# caf\xe9", "line 4: this is not text in UTF-8" },
    { DOOR "a: [[[[[[[[[[[[[[[[[[[[", "line 4: it is nested more than" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (GError) error = NULL;
    g_autoptr (Site) site = read_text (cases[i][0], SITE_ALL, &error);

    fail_if (site, "%s", cases[i][0]);
    fail_unless (strstr (error->message, "site.yaml: line ") &&
            strstr (error->message, cases[i][1]) && !strstr (error->message, "hunter2"),
        "wanted '%s' in: %s", cases[i][1], error->message);
  }
}
GST_END_TEST

static void
assert_property (GstElement *bin, const gchar *name, const gchar *property, const gchar *expected)
{
  g_autofree gchar *text = NULL;

  g_object_get (launch_find (bin, name), property, &text, NULL);
  assert_equals_string (text, expected);
}

GST_START_TEST (shapes_follow_the_size_of_the_frames)
{
  g_autoptr (Site) site = read_valid (DOOR
      "    model: none\n    size: [640, 240]\n    lines: {gate: {points: [[100, 0], [102, 200]]}}\n"
      "    zones: {yard: {points: [[0, 0], [40, 0], [40, 40]], loiter: 30}}",
      SITE_ALL);
  g_autoptr (GstElement) bin =
      gst_object_ref_sink (site_vision_new (site->cameras->pdata[0], SITE_SEARCH_MOTION, NULL));
  g_autoptr (GstHarness) harness = gst_harness_new_with_element (bin, "sink", "src");
  g_autoptr (GstBus) bus = gst_bus_new ();
  gdouble loiter;

  gst_element_set_bus (bin, bus);
  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=I420,width=160,height=120,framerate=10/1");
  assert_property (bin, "zones0", "lines", "gate=25,0,25.5,100;");
  assert_property (bin, "zones1", "zones", "yard=0,0,10,0,10,20;");
  g_object_get (launch_find (bin, "zones1"), "loiter", &loiter, NULL);
  fail_unless (loiter == 30);

  gst_harness_set_src_caps_str (
      harness, "video/x-raw,format=I420,width=120,height=160,framerate=10/1");

  g_autoptr (GstMessage) message = gst_bus_pop_filtered (bus, GST_MESSAGE_ERROR);
  g_autofree gchar *text = error_text (message);

  fail_unless (text && strstr (text, "which is turned"));
  gst_bus_set_flushing (bus, TRUE);
}
GST_END_TEST

/* Returns the file's new text, or the error. */
static gchar *
save (const gchar *text, const gchar *camera, const gchar *json)
{
  const gchar *path = text ? scratch_file ("site.yaml", text, -1) : scratch_path ("new.yaml");
  g_autoptr (GError) error = NULL;
  const gboolean saved = site_shapes_save (path, camera, json, strlen (json), &error);
  g_autofree gchar *result = NULL;

  fail_unless (g_file_get_contents (path, &result, NULL, NULL));
  if (saved)
    return g_steal_pointer (&result);
  assert_equals_string (result, text);
  return g_strdup (error->message);
}

GST_START_TEST (saving_changes_only_what_differs)
{
  static const gchar *const cases[][3] = {
    { DOOR "\n  # Next\n  b:\n", "{size: [64, 64], lines: {\"on\": " GATE "}, zones: null}",
        DOOR "    size: [64, 64]\n    lines:\n      \"on\": " GATE "\n\n  # Next\n  b:\n" },
    { DOOR "    lines:   # two\n      a:\n        points:\n        - [10,0]  # top\n        - [ 9, "
           "50 ]\n      b: " GATE " # old\n",
        "{lines: {a: " GATE "}}",
        DOOR "    lines:   # two\n      a:\n        points:\n        - [10,0]  # top\n        - [ "
             "10, 50 ]\n      # old\n" },
    { "cameras: {door: {source: ${A}, lines: {a: " GATE "}}} # é\r\n",
        "{lines: null, size: [9, 9]}", "cameras: {door: {source: ${A}, size: [9, 9]}} # é\r\n" },
    { "cameras:\n  a: &a\n    lines: {x: " GATE "}\n  door:\n    <<: *a\n", "{lines: null}",
        "cameras:\n  a: &a\n    lines: {x: " GATE "}\n  door:\n    <<: *a\n    lines: null\n" },
    { "cameras:\n  door: &a\n    size: [64, 64]\n    lines: {x: " GATE "}\n  b:\n    <<: *a\n",
        "{lines: null}", "The camera \"b\" shares" },
    { DOOR, "{lines: {a: {points: [[1, 1]]}}}", "The line \"a\" needs at least 2" },
    { DOOR, "{source: \"rtsp://elsewhere\"}", "Only size, lines" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autofree gchar *result = save (cases[i][0], "door", cases[i][1]);

    fail_unless (g_ascii_isupper (*cases[i][2]) ? g_str_has_prefix (result, cases[i][2])
                                                : g_str_equal (result, cases[i][2]),
        "case %zu:\n%s", i, result);
  }
}
GST_END_TEST

GST_START_TEST (saving_makes_a_file_and_keeps_links_and_permissions)
{
  static const gchar json[] = "{\"lines\":{\"a\":{\"points\":[[10,0],[10,50]]}},\"zones\":null}";
  g_autofree gchar *made = save (NULL, "main road", json);
  const gchar *path = scratch_file ("private.yaml", DOOR, -1), *link = scratch_path ("link.yaml");
  GStatBuf status;

  assert_equals_string (made, "cameras:\n  \"main road\":\n    lines:\n      a: " GATE "\n");
  fail_unless (g_chmod (path, 0600) == 0 && symlink (path, link) == 0);
  fail_unless (site_shapes_save (link, "door", json, strlen (json), NULL));
  fail_unless (g_file_test (link, G_FILE_TEST_IS_SYMLINK) && g_stat (path, &status) == 0);
  assert_equals_int (status.st_mode & 0777, 0600);
  fail_unless (status.st_size > (goffset) strlen (DOOR));
}
GST_END_TEST

static gchar *
make_random_shapes (GRand *random)
{
  static const gchar *const names[] = { "a", "b", "null", "x: \"y\" #z", "${SECRET}", "ü😀", "7",
    "[\\" };
  g_autoptr (SiteCamera) camera = site_camera_new ("");

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++) {
    if (g_rand_int_range (random, 0, i < 2 ? 3 : 8) > (i < 2))
      continue;

    SiteShape *shape = site_camera_add_shape (camera, names[i], g_rand_boolean (random));

    for (gint x = 1, count = g_rand_int_range (random, 3, 5); x <= count; x++)
      g_array_append_vals (
          shape->points, (gdouble[]){ 10 * x, 10 * x * x + g_rand_boolean (random) }, 2);
    shape->loiter = shape->is_zone ? g_rand_int_range (random, 0, 2) : 0;
    if (!shape->is_zone && g_rand_boolean (random)) {
      shape->left = g_strdup (names[i]);
      shape->right = g_strdup ("out");
    }
  }
  return site_shapes_to_json (camera);
}

GST_START_TEST (any_shapes_are_read_back_and_no_comment_is_lost)
{
  static const gchar *const starts[] = {
    "#1\ncameras: #2\n  door:\n    lines: #3\n      #4\n      a: #5\n        points:\n        - "
    "[10, 10] #6\n        #7\n        - - 20\n"
    "          - 40 #8\n      b: {points: [[1, 2], #9\n         [3, 4]]}\n    source: \"${A} #\"\n "
    " other: {size: [7, 7]}",
    "cameras: { #1\n door: { #2\n  zones: { #3\n   a: {loiter: 1, #4\n points: [[0, 0], #5\n [9, "
    "0], [9, 9]] #6\n }, #7\n"
    "   b: {points: [[0, 0], [9, 0], [9, 9]]}, }, #8\n  source: \"${A} #\" }, other: {size: [7, "
    "7]} } #9",
    "\xef\xbb\xbf#1#2#3#4\r\ncameras:\r\n    door:\r\n        source: \"${A} #\"  #5 é\r\n        "
    "lines:  #6\r\n        zones: {} #7\r\n"
    "#8\r\n    other: {size: [7, 7]}\r\n#9\r\n",
  };
  g_autoptr (GRand) random = g_rand_new_with_seed (__i__);
  g_autofree gchar *text = NULL;

  for (guint round = 0; round < 30; round++) {
    g_autofree gchar *before = round % 3 ? g_steal_pointer (&text) : g_strdup (starts[__i__]);
    g_autofree gchar *json = make_random_shapes (random);

    g_free (text);
    text = save (before, "door", json);

    g_autofree gchar *loaded = site_shapes_load (scratch_path ("site.yaml"), "door", NULL);
    g_autoptr (JsonNode) wanted = json_from_string (json, NULL),
                         got = json_from_string (loaded, NULL);

    fail_unless (json_node_equal (wanted, got), "%s\n%s\n%s", before, json, text);
    for (gint number = 1; number <= 9; number++)
      fail_unless (
          strstr (text, (gchar[]){ '#', (gchar) ('0' + number), 0 }), "%s\n%s", before, text);
    fail_unless (strstr (text, "source: \"${A} #\"") && strstr (text, "other: {size: [7, 7]}"));
  }
}
GST_END_TEST

static Suite *
site_suite (void)
{
  TCase *tests;
  Suite *suite = suite_with_case ("site", &tests);

  tcase_add_loop_test (tests, every_key_is_read, 0, 2);
  tcase_add_test (tests, only_the_source_is_required_and_files_need_none);
  tcase_add_test (tests, a_password_may_be_typed_as_it_is);
  tcase_add_test (tests, an_error_has_its_line_and_no_password);
  tcase_add_test (tests, shapes_follow_the_size_of_the_frames);
  tcase_add_test (tests, saving_changes_only_what_differs);
  tcase_add_test (tests, saving_makes_a_file_and_keeps_links_and_permissions);
  tcase_add_loop_test (tests, any_shapes_are_read_back_and_no_comment_is_lost, 0, 3);
  return suite;
}

GST_CHECK_MAIN (site)
