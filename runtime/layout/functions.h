/* This table of the functions of expressions drives the parser, its checks and the reference page.
 */
#ifndef KARST_RUNTIME_LAYOUT_FUNCTIONS_H
#define KARST_RUNTIME_LAYOUT_FUNCTIONS_H

#include "runtime/layout/graph.h"

enum {
    KARST_ARGUMENTS_MAX = 65
};

typedef struct karst_function {
    const char *name;
    /* These are its parameters with any defaults, as in "a, b=1". Those after a ';' are no
     * arguments, but names for parts of the body. A last "..." stands for any more arguments. */
    const char *parameters;
    const char *help;
    /* It is an expression of the parameters, in which X, Y and Z are always the place. Without it
     * and `build`, the function is the step of its name. */
    const char *body;
    /* It gives the term for arguments in the order of the parameters, or a static message. */
    const char *(*build)(karst_graph *graph, const karst_term *arguments, int32_t count,
                         karst_term *term);
    const char *heading; /* A row with this starts a section of the reference page. */
} karst_function;

/* Returns NULL past the last. */
const karst_function *karst_function_at(size_t index);

#endif
