/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds what a report's columns, or the keys of its objects, hold. */
#include "gstclreportcolumns.h"

#define WORDS(...) ((const gchar *const[]){ __VA_ARGS__, NULL })

/* The first that fits is taken. Corners come before other sizes than clreport's, because a table
 * with corners often has the picture's width and height too. */
static const struct {
  GstClBoxForm form;
  const gchar *words[4];
} forms[] = {
  { GST_CL_BOX_XY_SIZE, { "x", "y", "width", "height" } },
  { GST_CL_BOX_ROTATED, { "x1", "x2", "x3", "x4" } },
  { GST_CL_BOX_CORNERS, { "x1", "y1", "x2", "y2" } },
  { GST_CL_BOX_CORNERS, { "x0", "y0", "x1", "y1" } },
  { GST_CL_BOX_CORNERS, { "xmin", "ymin", "xmax", "ymax" } },
  { GST_CL_BOX_CORNERS, { "minx", "miny", "maxx", "maxy" } },
  { GST_CL_BOX_CORNERS, { "left", "top", "right", "bottom" } },
  { GST_CL_BOX_CORNERS, { "xtl", "ytl", "xbr", "ybr" } },
};

/* Each of these goes with w and h, or with width and height. */
static const struct {
  GstClBoxForm form;
  const gchar *x, *y;
} positions[] = {
  { GST_CL_BOX_CORNER_SIZE, "left", "top" },
  { GST_CL_BOX_CORNER_SIZE, "xmin", "ymin" },
  { GST_CL_BOX_CORNER_SIZE, "x1", "y1" },
  { GST_CL_BOX_CENTRE_SIZE, "xcenter", "ycenter" },
  { GST_CL_BOX_CENTRE_SIZE, "xcentre", "ycentre" },
  { GST_CL_BOX_CENTRE_SIZE, "centerx", "centery" },
  { GST_CL_BOX_CENTRE_SIZE, "centrex", "centrey" },
  { GST_CL_BOX_CENTRE_SIZE, "cx", "cy" },
  { GST_CL_BOX_CENTRE_SIZE, "xc", "yc" },
  { GST_CL_BOX_XY_SIZE, "x", "y" },
};

static const gchar *
skip_punctuation (const gchar *name)
{
  while (*name == ' ' || g_ascii_ispunct (*name))
    name++;
  return name;
}

/* What follows @word at the start of @name, or NULL. */
static const gchar *
skip_word (const gchar *name, const gchar *word)
{
  for (name = skip_punctuation (name); *word; name = skip_punctuation (name + 1), word++) {
    if (*name != *word && *name != *word - 'a' + 'A')
      return NULL;
  }
  return name;
}

static const gchar *
find (const gchar *const *names, const gchar *prefix, const gchar *word, const gchar **repeated)
{
  const gchar *found = NULL;

  const gchar initial = *prefix ? *prefix : *word;

  for (; *names; names++) {
    /* This runs for each object of JSON, and most names fail at once. */
    if (g_ascii_islower (**names) && **names != initial)
      continue;

    const gchar *rest = skip_word (*names, prefix);

    rest = rest ? skip_word (rest, word) : NULL;
    if (rest && !*rest && found)
      *repeated = found;
    else if (rest && !*rest)
      found = *names;
  }
  return found;
}

static const gchar *
find_first (const gchar *const *names, const gchar *const *words, const gchar **repeated)
{
  const gchar *found = NULL;

  for (; *words && !found; words++)
    found = find (names, "", *words, repeated);
  return found;
}

static gboolean
try_box (GstClObjectColumns *columns, const gchar *const *names, const gchar *prefix,
    GstClBoxForm form, const gchar *const *words)
{
  GstClObjectColumns tried = *columns;

  for (guint i = 0; i < G_N_ELEMENTS (tried.box); i++) {
    tried.box[i] = find (names, prefix, words[i], &tried.repeated);
    if (!tried.box[i])
      return FALSE;
  }
  tried.form = form;
  tried.has_mot_names = g_str_equal (prefix, "bb") && g_str_equal (words[0], "left") &&
      form == GST_CL_BOX_CORNER_SIZE;
  *columns = tried;
  return TRUE;
}

static gboolean
find_box (GstClObjectColumns *columns, const gchar *const *names, const gchar *prefix)
{
  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++) {
    if (try_box (columns, names, prefix, forms[i].form, forms[i].words))
      return TRUE;
  }
  for (gsize i = 0; i < G_N_ELEMENTS (positions); i++) {
    const gchar *x = positions[i].x, *y = positions[i].y;

    if (try_box (columns, names, prefix, positions[i].form, WORDS (x, y, "w", "h")) ||
        try_box (columns, names, prefix, positions[i].form, WORDS (x, y, "width", "height")))
      return TRUE;
  }
  return FALSE;
}

GstClObjectColumns
gst_cl_object_columns_find (const gchar *const *names)
{
  GstClObjectColumns columns = { .box = { "x", "y", "width", "height" } };
  const gchar **repeated = &columns.repeated;

  if (!find_box (&columns, names, "") && !find_box (&columns, names, "bb") &&
      !find_box (&columns, names, "bbox") && !find_box (&columns, names, "box")) {
    const gchar *nested = find (names, "", "box", repeated);

    columns.form = nested ? GST_CL_BOX_NESTED : GST_CL_BOX_NONE;
    columns.box[0] = nested ? nested : columns.box[0];
  }

  const gchar *label = find_first (
      names, WORDS ("label", "classname", "labelname", "categoryname", "name"), repeated);
  const gchar *class = label
      ? label
      : find_first (names, WORDS ("class", "category", "cls", "classid", "categoryid"), repeated);
  const gchar *confidence = find_first (
      names, WORDS ("confidence", "conf", "score", "probability", "prob", "notignored"), repeated);
  const gchar *track = find_first (
      names, WORDS ("track", "trackid", "trackerid", "trackingid", "targetid"), repeated);

  columns.label = class ? class : "label";
  columns.label_is_class = class && !label;
  columns.confidence = confidence ? confidence : "confidence";
  columns.track = track ? track : "track";
  return columns;
}

const gchar *
gst_cl_frame_column_find (const gchar *const *names, gboolean *from_zero)
{
  const gchar *repeated;
  const gchar *found = find_first (names, WORDS ("frame", "frameindex", "frameidx"), &repeated);

  *from_zero = found != NULL;
  return found
      ? found
      : find_first (names,
            WORDS ("frameid", "framenumber", "framenum", "frameno", "framenr", "framecount"),
            &repeated);
}
