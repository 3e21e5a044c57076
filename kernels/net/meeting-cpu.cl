/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a CPU's workers go from one wave to the next within a launch. With many cores, a launch takes
 * longer than most waves do.
 *
 * A driver need not run all work-groups at once. So a worker first takes its own share of a wave,
 * and then every share that nobody has taken. It thus waits only for workers that are running.
 *
 * OpenCL has no means for this. It is written for PoCL on x86-64 Linux, where a worker is a thread
 * of the process. */
#pragma once

#include "net.h"

/* Pauses, for each worker, before one that waits goes to sleep. They take about as long as waking
 * would, and more could keep the awaited thread from a core. */
#define PATIENCE 256

#define SYS_FUTEX 202
#define FUTEX_WAIT_PRIVATE 128
#define FUTEX_WAKE_PRIVATE 129

#define LOAD(number) __atomic_load_n (&(number), __ATOMIC_SEQ_CST)
#define ADD(number, term) __atomic_add_fetch (&(number), term, __ATOMIC_SEQ_CST)

INLINE void
futex (int *word, long operation, long value)
{
  long call = SYS_FUTEX;

  /* r10 is the timeout. */
  __asm__ volatile("xorl %%r10d, %%r10d; syscall"
                   : "+a"(call)
                   : "D"(word), "S"(operation), "d"(value)
                   : "rcx", "r10", "r11", "memory");
}

/* Wave 0 has a launch of its own, in which each worker calls this. */
INLINE void
open_meeting (GstClMeeting *meeting, int share)
{
  meeting->taken[share] = 0;
  if (share == 0)
    meeting->finished = meeting->sleepers = 0;
}

/* Whether the caller is the one to compute it. */
INLINE bool
take_share (GstClMeeting *meeting, int wave, int share)
{
  return LOAD (meeting->taken[share]) < wave &&
      __sync_bool_compare_and_swap (&meeting->taken[share], wave - 1, wave);
}

INLINE void
finish_share (GstClMeeting *meeting, int wave, int workers)
{
  if (ADD (meeting->finished, 1) == wave * workers && LOAD (meeting->sleepers) > 0)
    futex (&meeting->finished, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* Until every share of @wave is finished. */
INLINE void
await_wave (GstClMeeting *meeting, int wave, int workers)
{
  for (int pauses = 0, seen; (seen = LOAD (meeting->finished)) < wave * workers;) {
    if (pauses < PATIENCE * workers) {
      __builtin_ia32_pause ();
      pauses++;
    } else {
      ADD (meeting->sleepers, 1);
      futex (&meeting->finished, FUTEX_WAIT_PRIVATE, seen);
      ADD (meeting->sleepers, -1);
    }
  }
}
