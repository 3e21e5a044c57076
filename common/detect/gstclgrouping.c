/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Merges a detector's overlapping hits, as OpenCV's groupRectangles() does.
 *
 * Only boxes of about one size and place can be related, so each is filed under a cell: its size
 * class, and where its centre lies. A hit that is similar to a recent one of its cell joins that
 * one's clump at once. The far fewer clumps are then joined into clusters, and last, clusters
 * swallow those inside them. The time grows with the hits, and not with their pairs. */
#include "gstclgrouping.h"

#include <math.h>

#define TOLERANCE 0.2
#define SIZE_CLASSES 32

/* A cell's side is the greatest half perimeter of its size class, halved so many times. */
#define HALVINGS 2

/* The clumps that a hit tries before it starts its own. */
#define TRIES 4

#define NONE G_MAXUINT

/* Of a box. They are compared all at once, which spares the processor most of its wrong guesses. */
typedef gint Edges __attribute__ ((vector_size (4 * sizeof (gint)), aligned (sizeof (gint))));

enum {
  LEFT,
  TOP,
  RIGHT,
  BOTTOM
};

typedef struct {
  gint64 x, y, width, height;
  guint members;
  gfloat confidence;
} Total;

/* Hits of one cell that are known to belong together; or later, a whole cluster. */
typedef struct {
  guint64 cell;
  guint next; /* in its bucket */
  guint leader; /* an earlier clump of its cluster, or itself */
  Edges least, most; /* over its hits */
  GstVideoRectangle box; /* of the newest hit; of a cluster, the mean */
  guint newest; /* each hit links to the one before */
  guint region;
  Total total;
} Clump;

/* A hash table of clumps, by their cells. */
typedef struct {
  const GstClHit *hits;
  guint *links, *buckets;
  guint bucket_bits;
  Clump *clumps;
  guint count;
} Index;

static inline Edges
edges_of (GstVideoRectangle box)
{
  return (Edges){ box.x, box.y, box.x + box.w, box.y + box.h };
}

static inline gboolean
any (Edges comparison)
{
  guint64 halves[2];

  memcpy (halves, &comparison, sizeof halves);
  return (halves[0] | halves[1]) != 0;
}

static inline Edges
pick (Edges comparison, Edges yes, Edges no)
{
  return (comparison & yes) | (~comparison & no);
}

static inline gint
size_class (gint half_perimeter)
{
  return (gint) g_bit_storage ((gulong) half_perimeter);
}

/* How far the edges of similar boxes may lie apart: TOLERANCE times the mean side. */
static inline gint
slack_of (guint half_perimeter)
{
  return (gint) (half_perimeter / 10);
}

/* Whether each of the edges between @least and @most may be within @slack of the other's. */
static inline gboolean
come_near (Edges least, Edges most, Edges other_least, Edges other_most, gint slack)
{
  return !any ((other_least - most > slack) | (least - other_most > slack));
}

static inline gboolean
are_similar (GstVideoRectangle a, GstVideoRectangle b)
{
  return come_near (edges_of (a), edges_of (a), edges_of (b), edges_of (b),
      slack_of (MIN (a.w, b.w) + MIN (a.h, b.h)));
}

/* The column or row of the cell in which the middle of two edges lies. */
static inline gint
place_of (gint sum_of_edges, gint size_class)
{
  return sum_of_edges >> MAX (size_class + 1 - HALVINGS, 0);
}

/* Places repeat, but only far beyond the largest frame. */
static inline guint64
cell_at (guint region, gint size_class, gint column, gint row)
{
  return ((guint64) region * SIZE_CLASSES + size_class) << 32 | (guint) (guint16) row << 16 |
      (guint16) column;
}

static inline guint64
cell_of (GstVideoRectangle box, guint region)
{
  const gint size = size_class (box.w + box.h);

  return cell_at (
      region, size, place_of (2 * box.x + box.w, size), place_of (2 * box.y + box.h, size));
}

static inline guint *
bucket_of (const Index *index, guint64 cell)
{
  const guint64 golden_ratio = G_GUINT64_CONSTANT (0x9E3779B97F4A7C15);

  return &index->buckets[cell * golden_ratio >> (64 - index->bucket_bits)];
}

static void
empty_buckets (Index *index, guint entries)
{
  index->bucket_bits = g_bit_storage (entries);
  memset (index->buckets, 0xff, sizeof (guint) << index->bucket_bits);
}

static inline void
file_clump (const Index *index, guint number, guint64 cell)
{
  guint *bucket = bucket_of (index, cell);

  index->clumps[number].cell = cell;
  index->clumps[number].next = *bucket;
  *bucket = number;
}

/* Calls @visit with @own and at least every clump of its region and of @size_class whose edges lie
 * from @least to @most. It stops when a call returns TRUE, and returns whether one did. */
static inline gboolean
visit_near (const Index *index, Clump *own, gint size_class, Edges least, Edges most,
    gboolean (*visit) (const Index *, Clump *own, Clump *other))
{
  const gint left = place_of (least[LEFT] + least[RIGHT], size_class);
  const gint right = place_of (most[LEFT] + most[RIGHT], size_class);
  const gint bottom = place_of (most[TOP] + most[BOTTOM], size_class);

  for (gint row = place_of (least[TOP] + least[BOTTOM], size_class); row <= bottom; row++) {
    for (gint column = left; column <= right; column++) {
      const guint64 cell = cell_at (own->region, size_class, column, row);

      for (guint i = *bucket_of (index, cell); i != NONE; i = index->clumps[i].next) {
        if (index->clumps[i].cell == cell && visit (index, own, &index->clumps[i]))
          return TRUE;
      }
    }
  }
  return FALSE;
}

static inline void
add_total (Total *total, Total more)
{
  *total = (Total){ total->x + more.x, total->y + more.y, total->width + more.width,
    total->height + more.height, total->members + more.members,
    MAX (total->confidence, more.confidence) };
}

static inline Clump *
clump_for (Index *index, const GstClHit *hit)
{
  const guint64 cell = cell_of (hit->window, hit->region);
  guint number = *bucket_of (index, cell);

  for (guint tries = 0; tries < TRIES && number != NONE; tries++) {
    Clump *clump = &index->clumps[number];

    if ((clump->cell == cell) & are_similar (clump->box, hit->window))
      return clump;
    number = clump->next;
  }

  number = index->count++;
  index->clumps[number] = (Clump){ cell, NONE, number, edges_of (hit->window),
    edges_of (hit->window), hit->window, NONE, hit->region, { .confidence = hit->confidence } };
  file_clump (index, number, cell);
  return &index->clumps[number];
}

static void
gather_clumps (Index *index, guint n_hits)
{
  empty_buckets (index, n_hits);
  for (guint i = 0; i < n_hits; i++) {
    const GstVideoRectangle box = index->hits[i].window;
    const Edges edges = edges_of (box);
    Clump *clump = clump_for (index, &index->hits[i]);

    index->links[i] = clump->newest;
    clump->newest = i;
    clump->box = box;
    clump->least = pick (edges < clump->least, edges, clump->least);
    clump->most = pick (edges > clump->most, edges, clump->most);
    add_total (&clump->total, (Total){ box.x, box.y, box.w, box.h, 1, index->hits[i].confidence });
  }
}

static inline Clump *
find_leader (const Index *index, Clump *clump)
{
  while (&index->clumps[clump->leader] != clump) {
    clump->leader = index->clumps[clump->leader].leader;
    clump = &index->clumps[clump->leader];
  }
  return clump;
}

static gboolean
have_similar_hits (const Index *index, const Clump *own, const Clump *other)
{
  for (guint i = own->newest; i != NONE; i = index->links[i]) {
    const GstVideoRectangle box = index->hits[i].window;

    if (!come_near (
            edges_of (box), edges_of (box), other->least, other->most, slack_of (box.w + box.h)))
      continue;
    for (guint j = other->newest; j != NONE; j = index->links[j]) {
      if (are_similar (box, index->hits[j].window))
        return TRUE;
    }
  }
  return FALSE;
}

/* No hit's half perimeter is greater. */
static inline gint
span_of (const Clump *clump)
{
  return clump->most[RIGHT] - clump->least[LEFT] + clump->most[BOTTOM] - clump->least[TOP];
}

static inline gboolean
join_if_similar (const Index *index, Clump *own, Clump *other)
{
  if ((own->leader != other->leader) &
      come_near (own->least, own->most, other->least, other->most, slack_of (span_of (own)))) {
    Clump *one = find_leader (index, own), *two = find_leader (index, other);

    if (one != two && have_similar_hits (index, own, other))
      one->leader = two->leader = MIN (one->leader, two->leader);
    own->leader = one->leader;
    other->leader = two->leader;
  }
  return FALSE;
}

/* Of two similar hits, the one of the smaller class finds the other; within a class, the upper. */
static void
join_clumps (const Index *index)
{
  for (Clump *clump = index->clumps; clump < index->clumps + index->count; clump++) {
    const gint span = span_of (clump), slack = slack_of (span);
    const gint own_size = size_class (clump->box.w + clump->box.h);

    visit_near (index, clump, own_size, clump->least - (Edges){ slack, 0, slack, 0 },
        clump->most + slack, join_if_similar);
    if (size_class (span + 4 * slack) > own_size)
      visit_near (
          index, clump, own_size + 1, clump->least - slack, clump->most + slack, join_if_similar);
  }
}

static gint
mean (gint64 sum, guint count, gboolean single_precision)
{
  return (gint) (single_precision ? rintf ((gfloat) sum * (1.0f / (gfloat) count))
                                  : rint ((gdouble) sum * (1.0 / count)));
}

/* Replaces the clumps by their clusters of more than @min_neighbors hits. A cluster's `most` are
 * the edges within which it swallows others. */
static void
average_clusters (Index *index, guint min_neighbors, gboolean single)
{
  guint kept = 0;

  for (Clump *clump = index->clumps; clump < index->clumps + index->count; clump++) {
    if (find_leader (index, clump) != clump)
      add_total (&find_leader (index, clump)->total, clump->total);
  }
  for (guint i = 0; i < index->count; i++) {
    Clump cluster = index->clumps[i];
    const guint n = cluster.total.members;

    if (cluster.leader != i || n <= min_neighbors)
      continue;
    cluster.box =
        (GstVideoRectangle){ mean (cluster.total.x, n, single), mean (cluster.total.y, n, single),
          mean (cluster.total.width, n, single), mean (cluster.total.height, n, single) };

    const gint dx = (gint) rint (cluster.box.w * TOLERANCE);
    const gint dy = (gint) rint (cluster.box.h * TOLERANCE);

    cluster.most = edges_of (cluster.box) + (Edges){ -dx, -dy, dx, dy };
    index->clumps[kept++] = cluster;
  }
  index->count = kept;
}

static inline gboolean
is_swallowed_by (const Index *index, Clump *inner, Clump *outer)
{
  const Edges inwards = { 1, 1, -1, -1 };
  const guint members = inner->total.members;

  return !any ((edges_of (inner->box) - outer->most) * inwards < 0) && inner != outer &&
      (outer->total.members > MAX (3, members) || members < 3);
}

/* Appends the clusters that no other swallows. */
static void
list_clusters (Index *index, GArray *hits)
{
  GstClSize reaches[SIZE_CLASSES] = { 0 }; /* the greatest sides in which each class swallows */
  gint classes = 0;

  empty_buckets (index, index->count);
  for (guint i = 0; i < index->count; i++) {
    const Clump *cluster = &index->clumps[i];
    const gint size = size_class (cluster->box.w + cluster->box.h);

    file_clump (index, i, cell_of (cluster->box, cluster->region));
    reaches[size].width = MAX (reaches[size].width, cluster->most[RIGHT] - cluster->most[LEFT]);
    reaches[size].height = MAX (reaches[size].height, cluster->most[BOTTOM] - cluster->most[TOP]);
    classes = MAX (classes, size + 1);
  }
  for (Clump *cluster = index->clumps; cluster < index->clumps + index->count; cluster++) {
    const GstClHit hit = { cluster->box, cluster->total.confidence, cluster->region };
    const Edges edges = edges_of (hit.window);
    gboolean swallowed = FALSE;

    for (gint size = 0; size < classes && !swallowed; size++) {
      const Edges spare = { reaches[size].width - hit.window.w,
        reaches[size].height - hit.window.h };

      swallowed = !any (spare < 0) &&
          visit_near (index, cluster, size, edges - spare, edges + spare, is_swallowed_by);
    }
    if (!swallowed)
      g_array_append_val (hits, hit);
  }
}

void
gst_cl_group_hits (
    GstClGrouping *grouping, GArray *hits, guint min_neighbors, gboolean single_precision)
{
  if (min_neighbors == 0 || hits->len == 0)
    return;
  if (!grouping->clumps) {
    grouping->clumps = g_array_new (FALSE, FALSE, sizeof (Clump));
    grouping->numbers = g_array_new (FALSE, FALSE, sizeof (guint));
  }

  /* There are at most twice as many buckets as hits. */
  guint *numbers = (guint *) g_array_set_size (grouping->numbers, 3 * hits->len)->data;
  Index index = { (const GstClHit *) hits->data, numbers, numbers + hits->len,
    .clumps = (Clump *) g_array_set_size (grouping->clumps, hits->len)->data };

  gather_clumps (&index, hits->len);
  join_clumps (&index);
  average_clusters (&index, min_neighbors, single_precision);
  list_clusters (&index, g_array_set_size (hits, 0));
}

void
gst_cl_grouping_clear (GstClGrouping *grouping)
{
  g_clear_pointer (&grouping->clumps, g_array_unref);
  g_clear_pointer (&grouping->numbers, g_array_unref);
}
