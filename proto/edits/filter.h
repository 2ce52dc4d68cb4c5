/* A filter chooses edits, to undo them or to list them. It is kept as its message. */
#ifndef KARST_PROTO_EDITS_FILTER_H
#define KARST_PROTO_EDITS_FILTER_H

#include "base/problem.h"
#include "proto/json/write.h"
#include "proto/messages.h"

enum {
    KARST_FILTER_REVISIONS_MAX = 4096
};

/* It checks a filter, and gives a copy for karst_message_free, or NULL. The copy's revisions are
 * sorted and unique, so equal filters have equal bytes. The functions below take only such copies.
 */
Karst__V1__EditFilter *karst_filter_copy(const Karst__V1__EditFilter *filter,
                                         karst_problem *problem);

/* It gives the same from the texts of its actor, time, revisions and two corners, which `what`
 * names. If all five are NULL, it succeeds and leaves `*filter` NULL. */
karst_status karst_filter_parse(const char *const what[5], const char *const texts[5],
                                Karst__V1__EditFilter **filter, karst_problem *problem);

/* It takes a time as the history gives it, or a number of milliseconds since 1970. */
karst_status karst_parse_time(const char *what, const char *text, uint64_t *time_ms,
                              karst_problem *problem);

bool karst_filter_names(const Karst__V1__EditFilter *filter, uint64_t revision);
bool karst_filter_chooses(const Karst__V1__EditFilter *filter, const Karst__V1__EditRecord *record);

/* Either may be NULL. */
bool karst_filters_equal(const karst_edit_filter *a, const Karst__V1__EditFilter *b);

json_t *karst_json_time(uint64_t time_ms);
json_t *karst_json_filter(const karst_edit_filter *filter);

#endif
