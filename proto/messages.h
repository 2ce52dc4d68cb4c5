/* These functions turn the core's structs into messages of karst.proto, and back. A message borrows
 * its struct's texts. */
#ifndef KARST_PROTO_MESSAGES_H
#define KARST_PROTO_MESSAGES_H

#include <stdbool.h>

#include "core/karst_edit.h"
#include "proto/karst.pb-c.h"

enum {
    KARST_RULES_NEWEST = 2
};

/* Records and world files leave out rules 1, so that their bytes are those of release 0.1.0. */
static inline uint32_t karst_rules_to_stored(uint32_t rules)
{
    return rules == 1 ? 0 : rules;
}

static inline uint32_t karst_rules_of_stored(uint32_t stored)
{
    return stored ? stored : 1;
}

/* It fills in the message at `message` from the struct at `item`. */
typedef void karst_to_message(const void *item, void *message);
karst_to_message karst_query_to_message, karst_answer_to_message, karst_prop_to_message,
    karst_strate_to_message, karst_stroke_to_message, karst_yield_to_message, karst_zone_to_message;

/* It gives a repeated field for `count` structs, as one allocation for free(). That is NULL without
 * memory. */
void *karst_message_list(const ProtobufCMessageDescriptor *type, karst_to_message *convert,
                         const void *items, size_t item_size, size_t count);

Karst__V1__Region karst_region_to_message(const karst_region *region);

/* Nothing is checked. A region that was left out is empty. An answer borrows its message's biome
 * and points. */
karst_region karst_region_of_message(const Karst__V1__Region *message);
karst_query2 karst_query_of_message(const Karst__V1__Query *message);
karst_answer2 karst_answer_of_message(const Karst__V1__Answer *message);
karst_strate_info karst_strate_of_message(const Karst__V1__Strate *message);

karst_stroke2 karst_stroke_of_message(const Karst__V1__Stroke *message, uint32_t rules);
karst_zone_key karst_zone_of_message(const Karst__V1__ZoneSum *message);

static inline bool karst_protect_only_lists(const Karst__V1__Protect *request)
{
    return request->n_remove == 0 && request->n_put == 0;
}

/* These two hold a filter in either form. Each borrows the revisions and the actor of its source.
 */
typedef struct karst_filter_struct {
    karst_edit_filter filter;
    karst_region box;
} karst_filter_struct;

typedef struct karst_filter_message {
    Karst__V1__EditFilter filter;
    Karst__V1__Region box;
} karst_filter_message;

/* Both give NULL for NULL, and otherwise a pointer into `room`. */
karst_edit_filter *karst_filter_of_message(const Karst__V1__EditFilter *message,
                                           karst_filter_struct *room);
Karst__V1__EditFilter *karst_filter_to_message(const karst_edit_filter *filter,
                                               karst_filter_message *room);

/* A record is copied whole, into that many bytes of memory. The size is a multiple of 8. */
size_t karst_record_size(const Karst__V1__EditRecord *message);
karst_edit_record *karst_record_of_message(const Karst__V1__EditRecord *message, void *memory);

/* Returns a copy for karst_message_free, or NULL without memory. */
void *karst_message_copy(const ProtobufCMessage *message);
void karst_message_free(void *copy);

/* It writes the props, and after them the names of their kinds: KARST_PROP_ROOM bytes for each. */
#define KARST_PROP_ROOM (sizeof(karst_prop) + KARST_NAME_SIZE)
void karst_props_of_messages(Karst__V1__Prop *const *messages, size_t count, karst_prop *props);

#endif
