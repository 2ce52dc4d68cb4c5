#include "runtime/layout/fields.h"

#include <stdio.h>
#include <string.h>

#include "proto/values.h"
#include "runtime/layout/decimal.h"
#include "runtime/layout/param.h"
#include "runtime/layout/suggest.h"

bool karst_fields_failed(const karst_fields *in)
{
    return in->document->problem->status != KARST_OK;
}

/* The document's own failures speak of a layout. */
static void blame_request(const karst_document *document)
{
    if (document->problem->status == KARST_ERR_BAD_LAYOUT)
        document->problem->status = KARST_ERR_BAD_REQUEST;
}

static void refuse(const karst_fields *in, const karst_entry *entry, const char *allowed,
                   const char *advice)
{
    karst_entry_refuse(in->document, entry, allowed, advice);
    blame_request(in->document);
}

void karst_fields_fail(const karst_fields *in, karst_status status, const char *message)
{
    if (karst_fields_failed(in))
        return;
    karst_document_fail(in->document, in->mapping ? in->mapping->place : (karst_place){1, 1}, "%s",
                        message);
    in->document->problem->status = status;
}

/* Returns the index of `text` in `names`. Otherwise it returns -1, and gives the list and the
 * nearest name for a message. */
static int32_t find_name(const char *text, const char *const *names, karst_phrase *all,
                         karst_suggestion *nearest)
{
    *all = (karst_phrase){""};
    *nearest = karst_suggest_for(text);
    for (int32_t i = 0; names[i]; i++) {
        if (strcmp(text, names[i]) == 0)
            return i;
    }
    for (; *names; names++) {
        karst_phrase_list(all, *names);
        karst_suggest_offer(nearest, *names);
    }
    return -1;
}

karst_fields karst_fields_open(const karst_document *document, const karst_item *item,
                               const char *what, const char *const *keys)
{
    karst_fields in = {document, item, what};
    karst_phrase text;
    if (!item || item->kind != KARST_ITEM_MAPPING) {
        (void)snprintf(text.text, sizeof text.text, "%s must be an object, as in {\"%s\": ...}",
                       what, keys[0]);
        karst_fields_fail(&in, KARST_ERR_BAD_REQUEST, text.text);
        return in;
    }
    for (size_t i = 0; i < item->count && !karst_fields_failed(&in); i++) {
        const karst_item *key = item->entries[i].key;
        karst_suggestion nearest;
        if (find_name(key->text, keys, &text, &nearest) < 0)
            karst_document_fail(document, key->place, "%s has no key '%s' (it has %s)%s", what,
                                key->text, text.text, nearest.hint);
    }
    blame_request(document);
    return in;
}

karst_fields karst_fields_of_text(karst_document *document, const void *text, size_t size,
                                  const char *what, const char *const *keys)
{
    document->problem->status = KARST_OK;
    karst_document_read(document, size ? text : "", size);
    blame_request(document);
    return karst_fields_open(document, document->root, what, keys);
}

static const karst_entry *entry_of(const karst_fields *in, const char *key)
{
    const karst_entry *entry = karst_fields_failed(in) ? NULL : karst_item_find(in->mapping, key);
    return entry && entry->value->kind != KARST_ITEM_NULL ? entry : NULL;
}

bool karst_fields_has(const karst_fields *in, const char *key)
{
    return entry_of(in, key) != NULL;
}

void karst_fields_require(const karst_fields *in, const char *key)
{
    if (karst_fields_has(in, key))
        return;
    karst_phrase message;
    (void)snprintf(message.text, sizeof message.text, "%s needs '%s'", in->what, key);
    karst_fields_fail(in, KARST_ERR_BAD_REQUEST, message.text);
}

void karst_fields_number(const karst_fields *in, const char *key, int32_t scale, int32_t min,
                         int32_t max, int32_t *value)
{
    const karst_entry *entry = entry_of(in, key);
    karst_decimal number;
    if (!entry)
        return;
    if (karst_decimal_parse(entry->value->text, scale, &number) &&
        number.value >= (int64_t)min * scale && number.value <= (int64_t)max * scale) {
        *value = (int32_t)number.value;
        return;
    }
    karst_phrase allowed;
    (void)snprintf(allowed.text, sizeof allowed.text, "a number from %d to %d", min, max);
    refuse(in, entry, allowed.text, "");
}

void karst_fields_triple(const karst_fields *in, const char *key, int32_t scale, karst_point *value)
{
    const karst_entry *entry = entry_of(in, key);
    if (!entry)
        return;
    const karst_item *list = entry->value;
    if (list->kind != KARST_ITEM_LIST || list->count != 3) {
        refuse(in, entry, "three numbers, as in [0, 0, 2.5]", "");
        return;
    }
    karst_decimal parts[3];
    for (size_t i = 0; i < 3; i++) {
        if (!karst_decimal_parse(list->entries[i].value->text, scale, &parts[i])) {
            refuse(in, &(karst_entry){entry->key, list->entries[i].value}, "finite numbers", "");
            return;
        }
    }
    *value = (karst_point){parts[0].value, parts[1].value, parts[2].value};
}

void karst_fields_unsigned(const karst_fields *in, const char *key, uint64_t *value)
{
    const karst_entry *entry = entry_of(in, key);
    karst_problem unused;
    if (entry && karst_parse_unsigned(key, entry->value->text, value, &unused) != KARST_OK)
        refuse(in, entry, "a whole number from 0", "");
}

void karst_fields_param(const karst_fields *in, const karst_entry *entry, const karst_param *param,
                        int32_t *value)
{
    if (entry && !karst_fields_failed(in))
        karst_param_read(in->document, param, entry, value);
    blame_request(in->document);
}

void karst_fields_switch(const karst_fields *in, const char *key, bool *value)
{
    int32_t read = *value;
    karst_fields_param(in, entry_of(in, key), &(karst_param){key, KARST_PARAM_SWITCH}, &read);
    *value = read != 0;
}

void karst_fields_text(const karst_fields *in, const char *key, const char **text)
{
    const karst_entry *entry = entry_of(in, key);
    if (entry && entry->value->kind != KARST_ITEM_SCALAR)
        refuse(in, entry, "text", "");
    else if (entry)
        *text = entry->value->text;
}

void karst_fields_choice(const karst_fields *in, const char *key, const char *const *names,
                         int32_t *index)
{
    const karst_entry *entry = entry_of(in, key);
    if (!entry)
        return;
    karst_phrase all, allowed;
    karst_suggestion nearest;
    int32_t found = find_name(entry->value->text, names, &all, &nearest);
    if (found >= 0) {
        *index = found;
        return;
    }
    (void)snprintf(allowed.text, sizeof allowed.text, "one of %.240s", all.text);
    refuse(in, entry, allowed.text, nearest.hint);
}

const karst_item *karst_fields_list(const karst_fields *in, const char *key)
{
    const karst_entry *entry = entry_of(in, key);
    if (entry && entry->value->kind == KARST_ITEM_LIST)
        return entry->value;
    if (entry)
        refuse(in, entry, "a list", "");
    return NULL;
}
