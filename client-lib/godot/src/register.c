/* This file is the entry of the GDExtension. It makes the classes known to the engine. */
#include <stdlib.h>

#include "client-lib/godot/src/classes.h"

#ifdef _WIN32
#define ENTRY __declspec(dllexport)
#else
#define ENTRY __attribute__((visibility("default")))
#endif

static const gd_class *const CLASSES[] = {&gd_compiler_class, &gd_connection_class,
                                          &gd_decoder_class, NULL};

/* These are set once, as the engine loads the library. */
static struct {
    GDExtensionClassLibraryPtr library;
    GDExtensionInterfaceClassdbConstructObject construct;
    GDExtensionInterfaceObjectSetInstance set_instance;
    GDExtensionInterfaceClassdbRegisterExtensionClass5 register_class;
    GDExtensionInterfaceClassdbRegisterExtensionClassMethod register_method;
    GDExtensionInterfaceClassdbUnregisterExtensionClass unregister_class;
} engine;

static void *name_in(const gd_value *name)
{
    return gd_inside(name, GD_TYPE(STRING_NAME));
}

static GDExtensionObjectPtr create_object(void *context, GDExtensionBool notifies)
{
    (void)notifies;
    const gd_class *described = context;
    void *self = calloc(1, described->size + 1);
    if (!self)
        return NULL;
    gd_value parent = gd_name("RefCounted"), name = gd_name(described->name);
    GDExtensionObjectPtr object = engine.construct(name_in(&parent));
    engine.set_instance(object, name_in(&name), self);
    gd_drop(parent);
    gd_drop(name);
    return object;
}

static void free_object(void *context, GDExtensionClassInstancePtr self)
{
    const gd_class *described = context;
    if (described->release)
        described->release(self);
    free(self);
}

static void call_method(void *context, GDExtensionClassInstancePtr self,
                        const GDExtensionConstVariantPtr *arguments, GDExtensionInt count,
                        GDExtensionVariantPtr result, GDExtensionCallError *error)
{
    const gd_method *method = context;
    const gd_value *checked[GD_ARGUMENTS_MAX] = {NULL};
    for (int32_t i = 0; i < GD_ARGUMENTS_MAX && method->types[i] != GD_TYPE(NIL); i++) {
        if (i >= count) {
            *error = (GDExtensionCallError){GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS, 0, i + 1};
            return;
        }
        checked[i] = arguments[i];
        if (gd_type(checked[i]) != method->types[i]) {
            *error = (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, i,
                                            (int32_t)method->types[i]};
            return;
        }
    }
    *(gd_value *)result = method->run(self, checked);
}

/* A method with a variable number of arguments is always called with Variants, so that it needs no
 * second entry for typed calls. */
static void register_method(const gd_value *owner, const gd_method *method)
{
    enum {
        NULL_IS_ANY_VARIANT = 1 << 17 /* This is PROPERTY_USAGE_NIL_IS_VARIANT. */
    };
    gd_value name = gd_name(method->name), no_name = gd_name(""), no_hint = gd_text("");
    GDExtensionPropertyInfo result = {.name = name_in(&no_name),
                                      .class_name = name_in(&no_name),
                                      .hint_string = gd_inside(&no_hint, GD_TYPE(STRING)),
                                      .usage = NULL_IS_ANY_VARIANT};
    GDExtensionClassMethodInfo info = {.name = name_in(&name),
                                       .method_userdata = (void *)method,
                                       .call_func = call_method,
                                       .method_flags = GDEXTENSION_METHOD_FLAG_NORMAL |
                                                       GDEXTENSION_METHOD_FLAG_VARARG,
                                       .has_return_value = 1,
                                       .return_value_info = &result};
    engine.register_method(engine.library, name_in(owner), &info);
    gd_drop(name);
    gd_drop(no_name);
    gd_drop(no_hint);
}

static void register_classes(void *context, GDExtensionInitializationLevel level)
{
    (void)context;
    for (size_t i = 0; CLASSES[i] && level == GDEXTENSION_INITIALIZATION_SCENE; i++) {
        gd_value parent = gd_name("RefCounted"), name = gd_name(CLASSES[i]->name);
        GDExtensionClassCreationInfo5 info = {.is_exposed = 1,
                                              .create_instance_func = create_object,
                                              .free_instance_func = free_object,
                                              .class_userdata = (void *)CLASSES[i]};
        engine.register_class(engine.library, name_in(&name), name_in(&parent), &info);
        for (const gd_method *method = CLASSES[i]->methods; method->name; method++)
            register_method(&name, method);
        gd_drop(parent);
        gd_drop(name);
    }
}

static void unregister_classes(void *context, GDExtensionInitializationLevel level)
{
    (void)context;
    for (size_t i = 0; CLASSES[i] && level == GDEXTENSION_INITIALIZATION_SCENE; i++) {
        gd_value name = gd_name(CLASSES[i]->name);
        engine.unregister_class(engine.library, name_in(&name));
        gd_drop(name);
    }
}

/* karst.gdextension names this function. */
ENTRY GDExtensionBool karst_godot_init(GDExtensionInterfaceGetProcAddress find,
                                       GDExtensionClassLibraryPtr library,
                                       GDExtensionInitialization *initialization);

GDExtensionBool karst_godot_init(GDExtensionInterfaceGetProcAddress find,
                                 GDExtensionClassLibraryPtr library,
                                 GDExtensionInitialization *initialization)
{
    engine.library = library;
    engine.construct = GD_FIND(find, classdb_construct_object, ClassdbConstructObject);
    engine.set_instance = GD_FIND(find, object_set_instance, ObjectSetInstance);
    engine.register_class =
        GD_FIND(find, classdb_register_extension_class5, ClassdbRegisterExtensionClass5);
    engine.register_method =
        GD_FIND(find, classdb_register_extension_class_method, ClassdbRegisterExtensionClassMethod);
    engine.unregister_class =
        GD_FIND(find, classdb_unregister_extension_class, ClassdbUnregisterExtensionClass);
    *initialization = (GDExtensionInitialization){GDEXTENSION_INITIALIZATION_SCENE, NULL,
                                                  register_classes, unregister_classes};
    return gd_load(find) && engine.construct && engine.register_class;
}
