/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The latest events of all cameras, with their snapshots. */
#include "history.h"

#define LENGTH 30

typedef struct {
  gint64 id;
  gchar *json;
  GBytes *jpeg;
} Entry;

struct History {
  GMutex lock;
  Entry entries[LENGTH]; /* by id, in a ring */
  gint64 last_id;
};

/* Ids start at the time, so that a page that stays open through a restart sees new ones. */
History *
history_new (void)
{
  History *self = g_new0 (History, 1);

  g_mutex_init (&self->lock);
  self->last_id = g_get_real_time ();
  return self;
}

static void
clear_entry (Entry *entry)
{
  g_free (entry->json);
  g_clear_pointer (&entry->jpeg, g_bytes_unref);
}

void
history_free (History *self)
{
  for (guint i = 0; i < LENGTH; i++)
    clear_entry (&self->entries[i]);
  g_mutex_clear (&self->lock);
  g_free (self);
}

void
history_add (History *self, const gchar *json, GBytes *jpeg)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  Entry *entry = &self->entries[++self->last_id % LENGTH];

  clear_entry (entry);
  *entry = (Entry){ self->last_id, g_strdup (json), jpeg ? g_bytes_ref (jpeg) : NULL };
}

JsonArray *
history_list (History *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  JsonArray *list = json_array_new ();

  for (gint64 id = self->last_id; id > self->last_id - LENGTH; id--) {
    const Entry *entry = &self->entries[id % LENGTH];
    JsonNode *event = entry->json ? json_from_string (entry->json, NULL) : NULL;

    if (event) {
      json_object_set_int_member (json_node_get_object (event), "id", id);
      json_object_set_boolean_member (
          json_node_get_object (event), "snapshot", entry->jpeg != NULL);
      json_array_add_element (list, event);
    }
  }
  return list;
}

GBytes *
history_dup_snapshot (History *self, gint64 id)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  const Entry *entry = &self->entries[(guint64) id % LENGTH];

  return entry->id == id && entry->jpeg ? g_bytes_ref (entry->jpeg) : NULL;
}
