/* This file wraps libyaml's stream of events. It adds JSON's surrogate pairs, and puts libyaml's
 * failures into words that help. */
#ifndef KARST_RUNTIME_LAYOUT_EVENTS_H
#define KARST_RUNTIME_LAYOUT_EVENTS_H

#include <yaml.h>

#include "runtime/layout/document.h"

/* A reader is one parser, and how far it has read. events.c says why there may be two. */
typedef struct karst_yaml_reader {
    const uint8_t *text;
    size_t size, fed;
    uint8_t shift; /* It adds this to the 'd' of each "\ud". */
    yaml_parser_t parser;
} karst_yaml_reader;

/* This struct must stay in place from opening to closing. */
typedef struct karst_events {
    karst_document *document;
    karst_yaml_reader reader, twin; /* The twin is all zero unless the text holds a "\ud". */
    yaml_event_t event;             /* This is the current event. */
} karst_events;

/* The caller closes the events after a failure too. */
karst_status karst_events_open(karst_events *events, karst_document *document, const void *text,
                               size_t size);
void karst_events_close(karst_events *events);

karst_status karst_events_next(karst_events *events);

static inline karst_place karst_place_of(yaml_mark_t mark)
{
    return (karst_place){mark.line + 1, mark.column + 1};
}

#endif
