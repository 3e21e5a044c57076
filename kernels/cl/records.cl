/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Joint kernels take their arguments from the records of joint.h, which the third dimension of the
 * grid counts.
 *
 * gstcljointsource.c makes one of each JOINABLE kernel. It replaces the parameters by
 * JOINT_PARAMETERS, and the mark by BEGIN_RECORD () and a TAKE for each of them. */
#include "joint.h"

/* Only a parameter can point to constant memory. */
#undef CONSTANT
#define CONSTANT global const

#define JOINT_PARAMETERS global const uchar *restrict joint_table, int joint_first, int joint_size

#define BEGIN_RECORD() \
  global const uchar *joint_record = joint_table + joint_first + get_group_id (2) * joint_size; \
  int joint_end = 0;

#define NEXT_ARGUMENT(Type) \
  (joint_end = GST_CL_ARGUMENT_OFFSET (joint_end, (int) sizeof (Type)) + sizeof (Type), \
      *(global const Type *) (joint_record + joint_end - sizeof (Type)))

#define TAKE_VALUE(Type, name) Type name = NEXT_ARGUMENT (Type);
#define TAKE_BUFFER(Pointer, name) Pointer name = (Pointer) NEXT_ARGUMENT (size_t);
