/* libyaml's stream of events, with its failures put into words that help. */
#ifndef KARST_PROTO_EVENTS_H
#define KARST_PROTO_EVENTS_H

#include <yaml.h>

#include "proto/layout/document.h"

/* Must not move between open and close. */
typedef struct karst_events {
    karst_document *document;
    const uint8_t *text;
    size_t size, fed;
    yaml_parser_t parser;
    yaml_event_t event; /* The current one. */
} karst_events;

/* Close after a failure too. */
karst_status karst_events_open(karst_events *events, karst_document *document, const void *text,
                               size_t size);
void karst_events_close(karst_events *events);

karst_status karst_events_next(karst_events *events);

static inline karst_place karst_place_of(yaml_mark_t mark)
{
    return (karst_place){mark.line + 1, mark.column + 1};
}

#endif
