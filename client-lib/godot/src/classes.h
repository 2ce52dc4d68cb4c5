/* These are the library's classes. They extend RefCounted, and only the add-on's scripts use them:
 * a game sees KarstTerrain. */
#ifndef KARST_GODOT_CLASSES_H
#define KARST_GODOT_CLASSES_H

#include "client-lib/godot/src/variant.h"

enum {
    GD_ARGUMENTS_MAX = 4
};

typedef struct gd_method {
    const char *name;
    /* The arguments stay the caller's, and have the types below. */
    gd_value (*run)(void *self, const gd_value *const *arguments);
    GDExtensionVariantType types[GD_ARGUMENTS_MAX]; /* The list ends at the first NIL. */
} gd_method;

typedef struct gd_class {
    const char *name;
    size_t size;                 /* Each object has this many bytes of its own, zeroed at first. */
    void (*release)(void *self); /* It may be NULL. */
    const gd_method *methods;    /* The last has no name. */
} gd_class;

extern const gd_class gd_compiler_class, gd_connection_class, gd_decoder_class;

#endif
