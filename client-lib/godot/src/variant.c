#include "client-lib/godot/src/variant.h"

#include <math.h>
#include <string.h>

/* A row is X(function, its type without the prefix). */
#define ENGINE_FUNCTIONS(X)                                                      \
    X(variant_construct, VariantConstruct)                                       \
    X(variant_destroy, VariantDestroy)                                           \
    X(variant_call, VariantCall)                                                 \
    X(variant_get_type, VariantGetType)                                          \
    X(variant_set_keyed, VariantSetKeyed)                                        \
    X(variant_get_indexed, VariantGetIndexed)                                    \
    X(variant_get_ptr_destructor, VariantGetPtrDestructor)                       \
    X(variant_get_ptr_internal_getter, GetVariantGetInternalPtrFunc)             \
    X(get_variant_from_type_constructor, GetVariantFromTypeConstructor)          \
    X(string_new_with_utf8_chars, StringNewWithUtf8Chars)                        \
    X(string_name_new_with_utf8_chars, StringNameNewWithUtf8Chars)               \
    X(string_to_utf8_chars, StringToUtf8Chars)                                   \
    X(packed_byte_array_operator_index, PackedByteArrayOperatorIndex)            \
    X(packed_byte_array_operator_index_const, PackedByteArrayOperatorIndexConst) \
    X(packed_float32_array_operator_index, PackedFloat32ArrayOperatorIndex)      \
    X(packed_int32_array_operator_index, PackedInt32ArrayOperatorIndex)          \
    X(packed_vector3_array_operator_index, PackedVector3ArrayOperatorIndex)      \
    X(packed_color_array_operator_index, PackedColorArrayOperatorIndex)

/* These are set once, as the engine loads the library. */
static struct {
#define FIELD(name, type) GDExtensionInterface##type name;
    ENGINE_FUNCTIONS(FIELD)
} engine;

bool gd_load(GDExtensionInterfaceGetProcAddress find)
{
    bool has_all = true;
#define FIND(name, type)                     \
    engine.name = GD_FIND(find, name, type); \
    has_all &= engine.name != NULL;
    ENGINE_FUNCTIONS(FIND)
    return has_all;
}

void gd_drop(gd_value value)
{
    engine.variant_destroy(&value);
}

GDExtensionVariantType gd_type(const gd_value *value)
{
    return engine.variant_get_type(value);
}

/* It calls a method with one argument or none, and gives null if that fails. */
static gd_value call(const gd_value *self, const char *method, const gd_value *argument)
{
    gd_value name = gd_name(method), result;
    GDExtensionConstVariantPtr arguments[] = {argument};
    GDExtensionCallError error;
    engine.variant_call((gd_value *)self, gd_inside(&name, GD_TYPE(STRING_NAME)), arguments,
                        argument ? 1 : 0, &result, &error);
    gd_drop(name);
    return result;
}

/* ---- Making values ---- */

gd_value gd_empty(GDExtensionVariantType type)
{
    gd_value value;
    GDExtensionCallError error;
    engine.variant_construct(type, &value, NULL, 0, &error);
    return value;
}

gd_value gd_plain(GDExtensionVariantType type, const void *parts)
{
    gd_value value;
    engine.get_variant_from_type_constructor(type)(&value, (void *)parts);
    return value;
}

gd_value gd_bool(bool value)
{
    return gd_plain(GD_TYPE(BOOL), &(GDExtensionBool){value});
}

gd_value gd_int(int64_t value)
{
    return gd_plain(GD_TYPE(INT), &value);
}

gd_value gd_float(double value)
{
    return gd_plain(GD_TYPE(FLOAT), &value);
}

/* A String and a StringName are each one pointer. */
static gd_value wrap_text(GDExtensionVariantType type, void *text)
{
    gd_value value = gd_plain(type, (void *)&text);
    engine.variant_get_ptr_destructor(type)((void *)&text);
    return value;
}

gd_value gd_text(const char *utf8)
{
    void *text = NULL;
    engine.string_new_with_utf8_chars((void *)&text, utf8 ? utf8 : "");
    return wrap_text(GD_TYPE(STRING), text);
}

gd_value gd_name(const char *utf8)
{
    void *text = NULL;
    engine.string_name_new_with_utf8_chars((void *)&text, utf8 ? utf8 : "");
    return wrap_text(GD_TYPE(STRING_NAME), text);
}

void *gd_packed(gd_value *array, GDExtensionVariantType type, size_t count)
{
    *array = gd_empty(type);
    if (count == 0)
        return NULL;
    gd_value size = gd_int((int64_t)count);
    gd_drop(call(array, "resize", &size));
    void *inside = gd_inside(array, type);
    switch (type) {
    case GD_TYPE(PACKED_INT32_ARRAY):
        return engine.packed_int32_array_operator_index(inside, 0);
    case GD_TYPE(PACKED_FLOAT32_ARRAY):
        return engine.packed_float32_array_operator_index(inside, 0);
    case GD_TYPE(PACKED_VECTOR3_ARRAY):
        return engine.packed_vector3_array_operator_index(inside, 0);
    case GD_TYPE(PACKED_COLOR_ARRAY):
        return engine.packed_color_array_operator_index(inside, 0);
    default:
        return engine.packed_byte_array_operator_index(inside, 0);
    }
}

gd_value gd_bytes(const void *bytes, size_t size)
{
    gd_value array;
    void *room = gd_packed(&array, GD_TYPE(PACKED_BYTE_ARRAY), size);
    if (room)
        memcpy(room, bytes, size);
    return array;
}

void gd_set(gd_value *dictionary, gd_value key, gd_value value)
{
    GDExtensionBool is_valid;
    engine.variant_set_keyed(dictionary, &key, &value, &is_valid);
    gd_drop(key);
    gd_drop(value);
}

void gd_put(gd_value *dictionary, const char *key, gd_value value)
{
    gd_set(dictionary, gd_name(key), value);
}

void gd_append(gd_value *array, gd_value value)
{
    gd_drop(call(array, "append", &value));
    gd_drop(value);
}

gd_value gd_failure(karst_status status, const char *message)
{
    gd_value failure = gd_empty(GD_TYPE(DICTIONARY));
    gd_put(&failure, "error", gd_name(karst_status_code(status)));
    gd_put(&failure, "message", gd_text(*message ? message : karst_status_text(status)));
    return failure;
}

/* ---- Reading values ---- */

void *gd_inside(const gd_value *value, GDExtensionVariantType type)
{
    return gd_type(value) == type ? engine.variant_get_ptr_internal_getter(type)((gd_value *)value)
                                  : NULL;
}

gd_value gd_get(const gd_value *dictionary, const char *key)
{
    gd_value name = gd_name(key), value = call(dictionary, "get", &name);
    gd_drop(name);
    return value;
}

gd_value gd_at(const gd_value *array, int64_t index)
{
    gd_value value;
    GDExtensionBool is_valid, is_outside;
    engine.variant_get_indexed(array, index, &value, &is_valid, &is_outside);
    return value;
}

gd_value gd_keys(const gd_value *dictionary)
{
    return call(dictionary, "keys", NULL);
}

/* It takes over the value, and gives 0 unless that is an int. */
static int64_t take_int(gd_value value)
{
    const int64_t *inside = gd_inside(&value, GD_TYPE(INT));
    int64_t number = inside ? *inside : 0;
    gd_drop(value);
    return number;
}

int64_t gd_count(const gd_value *container)
{
    return take_int(call(container, "size", NULL));
}

double gd_number(const gd_value *value)
{
    const int64_t *whole = gd_inside(value, GD_TYPE(INT));
    const double *real = gd_inside(value, GD_TYPE(FLOAT));
    const GDExtensionBool *truth = gd_inside(value, GD_TYPE(BOOL));
    if (whole)
        return (double)*whole;
    if (truth)
        return *truth;
    return real ? *real : (double)NAN;
}

bool gd_read_vector(const gd_value *value, double vector[3])
{
    const float *real = gd_inside(value, GD_TYPE(VECTOR3));
    const int32_t *whole = gd_inside(value, GD_TYPE(VECTOR3I));
    for (int i = 0; i < 3 && (real || whole); i++)
        vector[i] = real ? (double)real[i] : whole[i];
    return real || whole;
}

bool gd_read_text(const gd_value *value, char *text, size_t size)
{
    text[0] = '\0';
    if (gd_type(value) != GD_TYPE(STRING) && gd_type(value) != GD_TYPE(STRING_NAME))
        return false;
    gd_value string;
    GDExtensionCallError error;
    engine.variant_construct(GD_TYPE(STRING), &string, &(GDExtensionConstVariantPtr){value}, 1,
                             &error);
    size_t length = (size_t)engine.string_to_utf8_chars(gd_inside(&string, GD_TYPE(STRING)), text,
                                                        (GDExtensionInt)size - 1);
    gd_drop(string);
    text[length < size ? length : size - 1] = '\0';
    return length < size;
}

const uint8_t *gd_read_bytes(const gd_value *value, size_t *size)
{
    const void *inside = gd_inside(value, GD_TYPE(PACKED_BYTE_ARRAY));
    *size = inside ? (size_t)gd_count(value) : 0;
    return *size ? engine.packed_byte_array_operator_index_const(inside, 0) : NULL;
}

int64_t gd_int_at(const gd_value *dictionary, const char *key)
{
    return take_int(gd_get(dictionary, key));
}

double gd_number_at(const gd_value *dictionary, const char *key)
{
    gd_value value = gd_get(dictionary, key);
    double number = gd_type(&value) == GD_TYPE(NIL) ? 0 : gd_number(&value);
    gd_drop(value);
    return number;
}

karst_status gd_text_at(const gd_value *dictionary, const char *key, char *text, size_t size,
                        karst_problem *problem)
{
    gd_value value = gd_get(dictionary, key);
    bool is_well = gd_read_text(&value, text, size) || gd_type(&value) == GD_TYPE(NIL);
    gd_drop(value);
    return is_well ? KARST_OK
                   : karst_fail(problem, KARST_ERR_BAD_REQUEST,
                                "'%s' must be a text of at most %u bytes", key, (unsigned)size - 1);
}
