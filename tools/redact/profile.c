/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ICC profiles that say what the colours are, and nothing else. */
#include "profile.h"

#include <lcms2.h>

#define MAX_SIZE 65000

/* What the curve of a plain profile gives for half of the range: from a gamma of 2.7 to 1.7. */
#define DARKEST_HALF 0.15
#define LIGHTEST_HALF 0.31

static gboolean
is_plain (cmsHPROFILE profile)
{
  const gboolean is_gray = cmsGetColorSpace (profile) == cmsSigGrayData;
  const cmsToneCurve *curve = cmsReadTag (profile, is_gray ? cmsSigGrayTRCTag : cmsSigGreenTRCTag);
  const gdouble half = curve ? cmsEvalToneCurveFloat (curve, 0.5F) : 0;

  return cmsIsMatrixShaper (profile) &&
      !cmsIsCLUT (profile, INTENT_PERCEPTUAL, LCMS_USED_AS_INPUT) &&
      cmsGetPCS (profile) == cmsSigXYZData && half > DARKEST_HALF && half < LIGHTEST_HALF;
}

static GBytes *
rebuild (cmsHPROFILE profile)
{
  static const cmsTagSignature kept[] = { cmsSigRedColorantTag, cmsSigGreenColorantTag,
    cmsSigBlueColorantTag, cmsSigRedTRCTag, cmsSigGreenTRCTag, cmsSigBlueTRCTag, cmsSigGrayTRCTag,
    cmsSigMediaWhitePointTag, cmsSigChromaticAdaptationTag };
  cmsHPROFILE copy = cmsCreateProfilePlaceholder (NULL);
  cmsMLU *name = cmsMLUalloc (NULL, 1);
  cmsUInt32Number size = 0;

  cmsSetProfileVersion (copy, cmsGetProfileVersion (profile) < 4 ? 2.4 : 4.3);
  cmsSetDeviceClass (copy, cmsSigDisplayClass);
  cmsSetColorSpace (copy, cmsGetColorSpace (profile));
  cmsSetPCS (copy, cmsSigXYZData);
  /* A profile must have these two. */
  cmsMLUsetASCII (name, "en", "US", "Colours of the picture");
  cmsWriteTag (copy, cmsSigProfileDescriptionTag, name);
  cmsMLUsetASCII (name, "en", "US", "None");
  cmsWriteTag (copy, cmsSigCopyrightTag, name);
  for (gsize i = 0; i < G_N_ELEMENTS (kept); i++) {
    const void *numbers = cmsReadTag (profile, kept[i]);

    if (numbers)
      cmsWriteTag (copy, kept[i], numbers);
  }
  cmsSaveProfileToMem (copy, NULL, &size);

  g_autofree gpointer data = g_malloc0 (size);
  const gboolean is_saved = size > 0 && size <= MAX_SIZE && cmsSaveProfileToMem (copy, data, &size);

  cmsMLUfree (name);
  cmsCloseProfile (copy);
  return is_saved ? g_bytes_new_take (g_steal_pointer (&data), size) : NULL;
}

ProfileKind
profile_read (gconstpointer data, gsize size, gint channels, GBytes **rebuilt)
{
  cmsHPROFILE profile = cmsOpenProfileFromMem (data, size);
  ProfileKind kind = PROFILE_INVALID;

  if (!profile)
    return kind;
  if ((gint) cmsChannelsOf (cmsGetColorSpace (profile)) == channels)
    kind = is_plain (profile) && (*rebuilt = rebuild (profile)) ? PROFILE_PLAIN : PROFILE_OTHER;
  cmsCloseProfile (profile);
  return kind;
}
