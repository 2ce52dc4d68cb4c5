/* This file wraps Godot's Variant, in which all values pass between the scripts and this library.
 *
 * A gd_value that a function returns is the caller's, to drop or to hand on. A parameter that is a
 * gd_value, and not a pointer to one, is taken over. Any thread may use values of its own. */
#ifndef KARST_GODOT_VARIANT_H
#define KARST_GODOT_VARIANT_H

#include <gdextension_interface.h>
#include <stdbool.h>

#include "base/problem.h"

#define GD_TYPE(name) GDEXTENSION_VARIANT_TYPE_##name

/* This looks up one of the engine's functions. Only void (*)(void) may be cast to any other type.
 */
#define GD_FIND(find, name, type) (GDExtensionInterface##type)(void (*)(void))(find)(#name)

/* This is a Variant of an engine with single precision. All zeros are null. */
typedef struct gd_value {
    uint64_t opaque[3];
} gd_value;

/* This must come before all else. It gives false if the engine lacks a function. */
bool gd_load(GDExtensionInterfaceGetProcAddress find);

void gd_drop(gd_value value);
GDExtensionVariantType gd_type(const gd_value *value);

/* ---- Making values ---- */

gd_value gd_empty(GDExtensionVariantType type);
/* `parts` is a value that owns no memory, as Godot lays it out: three floats for a Vector3. */
gd_value gd_plain(GDExtensionVariantType type, const void *parts);
gd_value gd_bool(bool value);
gd_value gd_int(int64_t value);
gd_value gd_float(double value);
gd_value gd_text(const char *utf8);
gd_value gd_name(const char *utf8); /* This is a StringName. */

/* It makes a packed array of bytes, int32, float, Vector3 or Color, whose elements the caller then
 * fills. Godot ends the process if it has no memory for them. */
void *gd_packed(gd_value *array, GDExtensionVariantType type, size_t count);
gd_value gd_bytes(const void *bytes, size_t size);

void gd_put(gd_value *dictionary, const char *key, gd_value value);
void gd_set(gd_value *dictionary, gd_value key, gd_value value);
void gd_append(gd_value *array, gd_value value);

/* It gives a Dictionary with the problem's code as `error`, and its `message`. */
gd_value gd_failure(karst_status status, const char *message);

/* ---- Reading values ---- */

/* It gives the value as Godot keeps it, or NULL if that has another type. */
void *gd_inside(const gd_value *value, GDExtensionVariantType type);

/* These give null for a key or an index that is missing. */
gd_value gd_get(const gd_value *dictionary, const char *key);
gd_value gd_at(const gd_value *array, int64_t index);
gd_value gd_keys(const gd_value *dictionary);
int64_t gd_count(const gd_value *container);

/* It takes an int, a float or a bool, and gives NaN for all else. */
double gd_number(const gd_value *value);
/* These take a Vector3 or a Vector3i, and a String or a StringName. They give false for another
 * type, and for a text that does not fit. */
bool gd_read_vector(const gd_value *value, double vector[3]);
bool gd_read_text(const gd_value *value, char *text, size_t size);
/* The bytes of a PackedByteArray live as long as it does. Any other value has none. */
const uint8_t *gd_read_bytes(const gd_value *value, size_t *size);

/* These read one entry of a Dictionary. A missing one is 0, or an empty text. */
int64_t gd_int_at(const gd_value *dictionary, const char *key);
double gd_number_at(const gd_value *dictionary, const char *key);
karst_status gd_text_at(const gd_value *dictionary, const char *key, char *text, size_t size,
                        karst_problem *problem);

#endif
