/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads ONNX files. protobuf-c parses them; this checks what it gives, and numbers the values. */
#include "gstclonnx.h"

#include "gstclinput.h"
#include "onnx.pb-c.h"

#include <math.h>

#define MAX_FILE_SIZE (512 * GST_CL_MIB)
#define MAX_VALUES (8 * GST_CL_ONNX_MAX_NODES)
#define MAX_ATTRIBUTES 64 /* of a node */
#define MAX_NAME 200 /* bytes that are kept, for messages */

/* What the parser may allocate, beyond a few times the file, and the stack that it may take. */
#define PARSER_ALLOWANCE (64 * GST_CL_MIB)
#define PARSER_STACK (128 * 1024)

#define TYPE(name) ONNX__TENSOR_PROTO__DATA_TYPE__##name
#define QUANTISED "the model is quantised (%s); use its float32 or float16 export"

gint64
gst_cl_dims_count (const GstClDims *shape)
{
  gint64 count = 1, extent = 1;

  for (gint i = 0; i < shape->rank; i++) {
    if (shape->dims[i] < 0 || shape->dims[i] > GST_CL_MAX_DIM ||
        (extent *= MAX (shape->dims[i], 1)) > GST_CL_MAX_ELEMENTS)
      return G_MAXINT;
    count *= shape->dims[i];
  }
  return count;
}

typedef struct {
  gsize left;
  guintptr stack;
} Budget;

/* A few bytes can ask protobuf-c for a large message, or for one more level of recursion. It
 * allocates at every level, so both are bounded here. */
static void *
allocate (void *data, size_t size)
{
  Budget *budget = data;
  const guintptr stack = (guintptr) __builtin_frame_address (0);

  if (size > budget->left || ABS ((gintptr) (budget->stack - stack)) > PARSER_STACK)
    return NULL;
  budget->left -= size;
  return g_try_malloc (MAX (size, 1));
}

static void
release (void *data, void *memory)
{
  g_free (memory);
}

static const gchar *
keep_text (GstClOnnx *onnx, const gchar *text, gsize most)
{
  g_autofree gchar *start = g_strndup (text ? text : "", MIN (text ? strlen (text) : 0, most));
  g_autofree gchar *valid = g_utf8_make_valid (start, -1);

  return g_string_chunk_insert (onnx->texts, valid);
}

static gfloat
from_half (guint16 bits)
{
  const gint exponent = bits >> 10 & 31, fraction = bits & 1023;
  const gfloat magnitude = exponent == 31 ? (fraction ? NAN : INFINITY)
      : exponent == 0                     ? (gfloat) fraction * 0x1p-24F
                      : (gfloat) (fraction + 1024) * (gfloat) (1 << exponent) * 0x1p-25F;

  return bits >> 15 ? -magnitude : magnitude;
}

/* The size of a raw element of each of ONNX's types that is read. */
static const guint8 element_sizes[] = { [TYPE (FLOAT)] = 4,
  [TYPE (DOUBLE)] = 8,
  [TYPE (INT64)] = 8,
  [TYPE (INT32)] = 4,
  [TYPE (FLOAT16)] = 2,
  [TYPE (BOOL)] = 1 };

static gfloat
element_at (const Onnx__TensorProto *tensor, gsize i)
{
  const guint8 *raw = tensor->raw_data.len ? tensor->raw_data.data : NULL;

  switch (tensor->data_type) {
    case TYPE (FLOAT):
      return raw ? GST_READ_FLOAT_LE (raw + 4 * i) : tensor->float_data[i];
    case TYPE (DOUBLE):
      return (gfloat) (raw ? GST_READ_DOUBLE_LE (raw + 8 * i) : tensor->double_data[i]);
    case TYPE (INT64):
      return (gfloat) (raw ? (gint64) GST_READ_UINT64_LE (raw + 8 * i) : tensor->int64_data[i]);
    case TYPE (INT32):
      return (gfloat) (raw ? (gint32) GST_READ_UINT32_LE (raw + 4 * i) : tensor->int32_data[i]);
    case TYPE (BOOL):
      return (raw ? raw[i] : tensor->int32_data[i]) != 0;
    default:
      return from_half (raw ? GST_READ_UINT16_LE (raw + 2 * i) : (guint16) tensor->int32_data[i]);
  }
}

static gboolean
read_tensor (GstClTensor *to, const Onnx__TensorProto *from, const gchar *name, GError **error)
{
  const guint type = from->data_type;
  const gsize size = type < G_N_ELEMENTS (element_sizes) ? element_sizes[type] : 0;
  const gsize listed = type == TYPE (FLOAT) ? from->n_float_data
      : type == TYPE (DOUBLE)               ? from->n_double_data
      : type == TYPE (INT64)                ? from->n_int64_data
                                            : from->n_int32_data;

  if (from->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
    return GST_CL_BAD_FILE (error,
        "its weights are external data, in another file; make one file of them with Python's "
        "onnx.save(onnx.load(IN), OUT)");
  if (type == TYPE (INT8) || type == TYPE (UINT8))
    return GST_CL_BAD_FILE (error, QUANTISED, "it has 8-bit tensors");
  if (size == 0)
    return GST_CL_BAD_FILE (error,
        "the tensor \"%s\" has ONNX's type %d; export the model with float32 or float16 weights",
        name, from->data_type);

  to->shape.rank = (gint) MIN (from->n_dims, GST_CL_MAX_RANK);
  for (gint i = 0; i < to->shape.rank; i++)
    to->shape.dims[i] = (gint) CLAMP (from->dims[i], -1, G_MAXINT);

  const gsize count = gst_cl_dims_count (&to->shape);

  if (from->n_dims > GST_CL_MAX_RANK || count > GST_CL_MAX_ELEMENTS)
    return GST_CL_BAD_FILE (error,
        "the tensor \"%s\" is past the limit of %d dimensions and %d elements", name,
        GST_CL_MAX_RANK, GST_CL_MAX_ELEMENTS);
  if (from->raw_data.len ? from->raw_data.len != count * size : listed != count)
    return GST_CL_BAD_FILE (error, "the data of the tensor \"%s\" do not fit its shape", name);

  gfloat *numbers = g_new (gfloat, count);
  gboolean finite = TRUE;

  for (gsize i = 0; i < count; i++)
    finite &= isfinite (numbers[i] = element_at (from, i));
  to->data = g_bytes_new_take (numbers, count * sizeof *numbers);
  to->integer = type == TYPE (INT64) || type == TYPE (INT32) || type == TYPE (BOOL);
  /* A lone infinity is a bound, or the padding of a pool. */
  return finite || (count == 1 && isinf (numbers[0])) ||
      GST_CL_BAD_FILE (error, "the tensor \"%s\" holds NaN or infinity", name);
}

static gboolean
read_attribute (
    GstClOnnx *onnx, GstClOnnxNode *node, const Onnx__AttributeProto *from, GError **error)
{
  g_array_set_size (node->attributes, node->attributes->len + 1);

  GstClOnnxAttribute *to =
      &g_array_index (node->attributes, GstClOnnxAttribute, node->attributes->len - 1);
  const gboolean real = from->has_f || from->n_floats > 0 ||
      from->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__FLOAT;
  gint64 count = (gint64) (real ? from->n_floats : from->n_ints);
  gint64 whole = from->i;
  gfloat number = from->f;
  Onnx__TensorProto list = ONNX__TENSOR_PROTO__INIT;

  to->name = keep_text (onnx, from->name, MAX_NAME);
  if (from->has_s) {
    g_autofree gchar *text = g_strndup ((const gchar *) from->s.data, MIN (from->s.len, MAX_NAME));

    to->text = keep_text (onnx, text, MAX_NAME);
  }
  list.data_type = real ? TYPE (FLOAT) : TYPE (INT64);
  list.n_dims = count > 0 || from->type == ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__INTS;
  list.dims = &count;
  list.n_float_data = list.n_int64_data = list.n_dims ? count : 1;
  list.float_data = from->n_floats ? from->floats : &number;
  list.int64_data = from->n_ints ? from->ints : &whole;
  return read_tensor (&to->numbers, from->t ? from->t : &list, node->name, error);
}

typedef struct {
  GstClOnnx *onnx;
  GHashTable *numbers; /* from a value's name in the file to 1 more than its number */
} Reader;

static gint
find_value (const Reader *reader, const gchar *name)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (reader->numbers, name ? name : "")) - 1;
}

static GstClOnnxValue *
add_value (Reader *reader, const gchar *name, GError **error)
{
  GArray *values = reader->onnx->values;
  const GstClOnnxValue value = { keep_text (reader->onnx, name, MAX_NAME) };

  if (*value.name && find_value (reader, name) != GST_CL_NO_VALUE) {
    (void) GST_CL_BAD_FILE (error, "the value \"%s\" is made twice", value.name);
    return NULL;
  }
  if (values->len == MAX_VALUES) {
    (void) GST_CL_BAD_FILE (error, "more than the limit of %d values", MAX_VALUES);
    return NULL;
  }
  g_array_append_val (values, value);
  if (*value.name)
    g_hash_table_insert (reader->numbers, (gpointer) name, GUINT_TO_POINTER (values->len));
  return &g_array_index (values, GstClOnnxValue, values->len - 1);
}

static gboolean
read_node (Reader *reader, const Onnx__NodeProto *from, GError **error)
{
  GstClOnnx *onnx = reader->onnx;
  const gboolean standard =
      !from->domain || !*from->domain || g_str_equal (from->domain, "ai.onnx");
  g_autofree gchar *type = g_strjoin (".", standard ? "" : from->domain, from->op_type, NULL);
  GstClOnnxNode node = { keep_text (onnx, standard ? from->op_type : type, MAX_NAME),
    keep_text (onnx,
        from->name && *from->name ? from->name
            : from->n_output      ? from->output[0]
                                  : "",
        MAX_NAME),
    g_array_new (FALSE, FALSE, sizeof (gint)), g_array_new (FALSE, FALSE, sizeof (gint)),
    g_array_new (FALSE, TRUE, sizeof (GstClOnnxAttribute)) };

  g_array_append_val (onnx->nodes, node);
  if (strstr (node.type, "uantize") || strstr (node.type, "QLinear") ||
      strstr (node.type, "Integer"))
    return GST_CL_BAD_FILE (error, QUANTISED, node.type);
  if (from->n_attribute > MAX_ATTRIBUTES)
    return GST_CL_BAD_FILE (error, "more than the limit of %d attributes", MAX_ATTRIBUTES);
  for (gsize i = 0; i < from->n_input; i++) {
    const gint value = find_value (reader, from->input[i]);

    if (value == GST_CL_NO_VALUE && *from->input[i])
      return GST_CL_BAD_FILE (error,
          "the node \"%s\" needs \"%s\" before anything has made it: the graph has a cycle, or "
          "lacks "
          "a node",
          node.name, keep_text (onnx, from->input[i], MAX_NAME));
    g_array_append_val (node.inputs, value);
  }
  for (gsize i = 0; i < from->n_output; i++) {
    g_array_append_val (node.outputs, onnx->values->len);
    if (!add_value (reader, from->output[i], error))
      return FALSE;
  }
  for (gsize i = 0; i < from->n_attribute; i++) {
    if (!read_attribute (onnx, &node, from->attribute[i], error))
      return FALSE;
  }
  return TRUE;
}

static gint
declared_length (const Onnx__TensorShapeProto *shape, guint axis)
{
  const Onnx__TensorShapeProto__Dimension *dim = shape->dim[axis];

  return dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE
      ? (gint) CLAMP (dim->dim_value, 0, G_MAXINT)
      : 0;
}

static gboolean
read_picture (GstClOnnxInput *input, const Onnx__TypeProto__Tensor *type, GError **error)
{
  const gint second = declared_length (type->shape, 1), last = declared_length (type->shape, 3);

  input->channels_last = second != 1 && second != 3 && (last == 1 || last == 3);
  input->batch = declared_length (type->shape, 0);
  input->channels = input->channels_last ? last : second ? second : 3;
  input->height = declared_length (type->shape, 2 - input->channels_last);
  input->width = declared_length (type->shape, 3 - input->channels_last);
  input->has_bytes = type->elem_type == TYPE (UINT8);
  if (input->channels != 1 && input->channels != 3)
    return GST_CL_BAD_FILE (
        error, "its input has %d channels, but a picture has one or three", input->channels);
  if (!input->has_bytes && type->elem_type != TYPE (FLOAT) && type->elem_type != TYPE (FLOAT16) &&
      type->elem_type != TYPE (DOUBLE))
    return GST_CL_BAD_FILE (error,
        "its input has ONNX's type %d; export the model with an input of float32, float16 or uint8",
        type->elem_type);
  return TRUE;
}

/* Old files list their weights among the inputs too. */
static gboolean
read_input (Reader *reader, const Onnx__GraphProto *graph, GError **error)
{
  const Onnx__ValueInfoProto *input = NULL;
  guint count = 0;

  for (gsize i = 0; i < graph->n_input; i++) {
    if (find_value (reader, graph->input[i]->name) == GST_CL_NO_VALUE && count++ == 0)
      input = graph->input[i];
  }
  if (count != 1 || !input->name || !*input->name)
    return GST_CL_BAD_FILE (error, "it has %u inputs, but only one picture can be given", count);
  g_hash_table_insert (reader->numbers, input->name, GINT_TO_POINTER (1));

  const Onnx__TypeProto__Tensor *type =
      input->type && input->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE
      ? input->type->tensor_type
      : NULL;

  if (!type || !type->shape || type->shape->n_dim != 4)
    return GST_CL_BAD_FILE (error, "its input is not a picture, which has four dimensions");
  return read_picture (&reader->onnx->input, type, error);
}

typedef struct {
  const Onnx__NodeProto *node;
  gsize inputs_seen;
} Visit;

/* Reads each node after those that make its inputs. Converters to float16 put their Casts last. */
static gboolean
read_nodes (Reader *reader, const Onnx__GraphProto *graph, GError **error)
{
  g_autoptr (GHashTable) makers = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autofree Visit *stack = g_new (Visit, graph->n_node + 1);

  for (gsize i = 0; i < graph->n_node; i++) {
    for (gsize j = 0; j < graph->node[i]->n_output; j++)
      g_hash_table_insert (makers, graph->node[i]->output[j], graph->node[i]);
  }
  g_hash_table_remove (makers, "");
  for (gsize i = 0; i < graph->n_node; i++) {
    stack[0] = (Visit){ graph->node[i] };
    for (gint top = g_hash_table_add (seen, graph->node[i]) ? 0 : -1; top >= 0;) {
      Visit *visit = &stack[top];

      if (visit->inputs_seen < visit->node->n_input) {
        gpointer maker = g_hash_table_lookup (makers, visit->node->input[visit->inputs_seen++]);

        if (maker && g_hash_table_add (seen, maker))
          stack[++top] = (Visit){ maker };
      } else if (!read_node (reader, stack[top--].node, error)) {
        return FALSE;
      }
    }
  }
  return TRUE;
}

static gboolean
read_graph (Reader *reader, const Onnx__GraphProto *graph, GError **error)
{
  if (graph->n_node > GST_CL_ONNX_MAX_NODES)
    return GST_CL_BAD_FILE (error, "more than the limit of %d nodes", GST_CL_ONNX_MAX_NODES);

  add_value (reader, "", NULL);
  for (gsize i = 0; i < graph->n_initializer; i++) {
    GstClOnnxValue *value = add_value (reader, graph->initializer[i]->name, error);

    if (!value || !read_tensor (&value->constant, graph->initializer[i], value->name, error))
      return FALSE;
  }
  if (!read_input (reader, graph, error) || !read_nodes (reader, graph, error))
    return FALSE;
  for (gsize i = 0; i < graph->n_output; i++) {
    const gint value = find_value (reader, graph->output[i]->name);

    if (value == GST_CL_NO_VALUE)
      return GST_CL_BAD_FILE (error, "nothing makes the output \"%s\"",
          keep_text (reader->onnx, graph->output[i]->name, MAX_NAME));
    g_array_append_val (reader->onnx->outputs, value);
  }
  return TRUE;
}

static void
read_metadata (GstClOnnx *onnx, const Onnx__ModelProto *model)
{
  for (gsize i = 0; i < model->n_opset_import; i++) {
    const Onnx__OperatorSetIdProto *set = model->opset_import[i];

    if (!set->domain || !*set->domain || g_str_equal (set->domain, "ai.onnx"))
      onnx->opset = (gint) CLAMP (set->version, 0, G_MAXINT);
  }
  for (gsize i = 0; i < model->n_metadata_props; i++) {
    const Onnx__StringStringEntryProto *entry = model->metadata_props[i];

    g_hash_table_insert (onnx->metadata, (gpointer) keep_text (onnx, entry->key, MAX_NAME),
        (gpointer) keep_text (onnx, entry->value, GST_CL_MIB));
  }
}

static gboolean
parse (GstClOnnx *onnx, GBytes *bytes, GError **error)
{
  const gsize size = g_bytes_get_size (bytes);
  const gchar *text = size ? g_bytes_get_data (bytes, NULL) : "";
  Budget budget = { 4 * size + PARSER_ALLOWANCE, (guintptr) __builtin_frame_address (0) };
  ProtobufCAllocator allocator = { allocate, release, &budget };

  if (!gst_cl_input_check_download (text, text + size, error))
    return FALSE;
  if (gst_cl_text_starts_with (text, text + size, "PK\3\4") ||
      gst_cl_text_starts_with (text, text + size, "\x80\2"))
    return GST_CL_BAD_FILE (
        error, "this is an archive or a PyTorch checkpoint, not ONNX; export the model to ONNX");
  if (gst_cl_text_starts_with (text, text + size, "<?xml") ||
      gst_cl_text_starts_with (text, text + size, "%YAML"))
    return GST_CL_BAD_FILE (
        error, "this is XML or YAML, not ONNX; OpenCV's models are for clcascade and clhog");

  Onnx__ModelProto *model = onnx__model_proto__unpack (&allocator, size, (const guint8 *) text);
  g_autoptr (GHashTable) numbers = g_hash_table_new (g_str_hash, g_str_equal);

  if (model)
    read_metadata (onnx, model);

  /* The set of operators comes after the graph, so a file that was cut between them lacks it. */
  const gboolean read = model && model->graph && onnx->opset > 0
      ? read_graph (&(Reader){ onnx, numbers }, model->graph, error)
      : GST_CL_BAD_FILE (error, "this is not an ONNX model, or " GST_CL_TRUNCATED);

  onnx__model_proto__free_unpacked (model, &allocator);
  return read;
}

GstClOnnx *
gst_cl_onnx_parse (GBytes *bytes, const gchar *name, GError **error)
{
  g_autoptr (GstClOnnx) onnx = g_new0 (GstClOnnx, 1);

  onnx->values = g_array_new (FALSE, FALSE, sizeof (GstClOnnxValue));
  onnx->nodes = g_array_new (FALSE, FALSE, sizeof (GstClOnnxNode));
  onnx->outputs = g_array_new (FALSE, FALSE, sizeof (gint));
  onnx->texts = g_string_chunk_new (4096);
  onnx->metadata = g_hash_table_new (g_str_hash, g_str_equal);
  if (parse (onnx, bytes, error))
    return g_steal_pointer (&onnx);
  gst_cl_input_blame (name, error);
  return NULL;
}

GstClOnnx *
gst_cl_onnx_load (const gchar *path, GError **error)
{
  g_autoptr (GBytes) bytes = gst_cl_input_read (path, MAX_FILE_SIZE, error);

  return bytes ? gst_cl_onnx_parse (bytes, path, error) : NULL;
}

void
gst_cl_onnx_free (GstClOnnx *onnx)
{
  for (guint i = 0; i < onnx->nodes->len; i++) {
    GstClOnnxNode *node = &g_array_index (onnx->nodes, GstClOnnxNode, i);

    for (guint j = 0; j < node->attributes->len; j++)
      g_bytes_unref (g_array_index (node->attributes, GstClOnnxAttribute, j).numbers.data);
    g_array_unref (node->attributes);
    g_array_unref (node->inputs);
    g_array_unref (node->outputs);
  }
  for (guint i = 0; i < onnx->values->len; i++)
    g_bytes_unref (g_array_index (onnx->values, GstClOnnxValue, i).constant.data);
  g_array_unref (onnx->nodes);
  g_array_unref (onnx->values);
  g_array_unref (onnx->outputs);
  g_hash_table_unref (onnx->metadata);
  g_string_chunk_free (onnx->texts);
  g_free (onnx);
}

const gchar *
gst_cl_onnx_find_metadata (const GstClOnnx *onnx, const gchar *key)
{
  return g_hash_table_lookup (onnx->metadata, key);
}

const GstClOnnxAttribute *
gst_cl_onnx_find_attribute (const GstClOnnxNode *node, const gchar *name)
{
  for (guint i = 0; i < node->attributes->len; i++) {
    if (g_str_equal (g_array_index (node->attributes, GstClOnnxAttribute, i).name, name))
      return &g_array_index (node->attributes, GstClOnnxAttribute, i);
  }
  return NULL;
}

gboolean
gst_cl_onnx_follow_pixels (const GstClOnnxNode *node, gboolean *varies)
{
  gboolean any = FALSE;

  for (guint i = 0; i < node->inputs->len && !g_str_equal (node->type, "Shape"); i++) {
    const gint value = g_array_index (node->inputs, gint, i);

    any |= value != GST_CL_NO_VALUE && varies[value];
  }
  for (guint i = 0; i < node->outputs->len; i++)
    varies[g_array_index (node->outputs, gint, i)] = any;
  return any;
}
