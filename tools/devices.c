/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* gst-clvision-devices: lists the OpenCL devices, or checks the one that elements would pick. */
#include "check/check.h"

#include <locale.h>

static gboolean
find_by_index (guint index, GstClDevice *device)
{
  g_autofree gchar *selector = g_strdup_printf ("%u", index);

  return gst_cl_device_choose (selector, device, NULL);
}

static void
print_device (guint index, const GstClDevice *device, gboolean picked)
{
  g_print ("%c %u  %s  %s (%u compute units, buffers of up to %.1f GiB)\n", picked ? '*' : ' ',
      index, gst_cl_device_get_kind (device), device->name, device->compute_units,
      (gdouble) device->max_allocation / (1 << 30));
}

int
main (int argc, char **argv)
{
  g_autoptr (GOptionContext) options = g_option_context_new ("[DEVICE]");
  g_autoptr (GError) error = NULL;
  g_autofree gchar *element = NULL;
  gboolean check = FALSE;
  const GOptionEntry entries[] = {
    { "check", 0, 0, G_OPTION_ARG_NONE, &check, "Try every element on it, against known answers" },
    { "try", 0, 0, G_OPTION_ARG_STRING, &element, "Try only this one, in this process", "ELEMENT" },
    { NULL },
  };
  g_autoptr (GSubprocessLauncher) launcher =
      g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDOUT_PIPE);
  g_auto (GStrv) environment = g_get_environ ();
  GstClDevice picked, device;

  /* An OpenCL loader may cut OCL_ICD_FILENAMES short in place, as it splits the list. */
  g_subprocess_launcher_set_environ (launcher, environment);
  setlocale (LC_ALL, "");
  g_option_context_set_summary (options,
      "Lists the OpenCL devices, and marks with * the one that device=DEVICE would pick.\n"
      "DEVICE is gpu, cpu, an index, or part of a name; GST_CL_DEVICE sets its default.");
  g_option_context_add_main_entries (options, entries, NULL);
  g_option_context_add_group (options, gst_init_get_option_group ());
  if (!g_option_context_parse (options, &argc, &argv, &error) || argc > 2) {
    g_printerr ("%s. See --help.\n", error ? error->message : "Give one device at most");
    return 2;
  }

  const gchar *selector = argc > 1 ? argv[1] : g_getenv ("GST_CL_DEVICE");

  if (!gst_cl_device_choose (selector, &picked, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  if (element)
    return !try_element (element, selector);
  if (check)
    return !check_device (&picked, launcher, argv[0], selector);
  for (guint index = 0; find_by_index (index, &device); index++)
    print_device (index, &device, device.id == picked.id);
  return 0;
}
