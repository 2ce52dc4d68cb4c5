#include "runtime/layout/document.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FILE_NAME_SHOWN = 160,
    TEXT_SHOWN = 48
};

struct karst_document_block {
    struct karst_document_block *next;
    max_align_t memory[];
};

void *karst_document_allocate(karst_document *document, size_t size)
{
    struct karst_document_block *block = calloc(1, sizeof *block + size);
    if (!block) {
        karst_fail(document->problem, KARST_ERR_NO_MEMORY, "no memory to read %s",
                   document->file_name);
        return NULL;
    }
    block->next = document->blocks;
    document->blocks = block;
    return block->memory;
}

void karst_document_free(karst_document *document)
{
    while (document->blocks) {
        struct karst_document_block *next = document->blocks->next;
        free(document->blocks);
        document->blocks = next;
    }
    document->root = NULL;
}

karst_status karst_document_fail(const karst_document *document, karst_place place,
                                 const char *format, ...)
{
    char cause[sizeof document->problem->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);

    /* A long path must not push the cause out of the message. */
    size_t length = strlen(document->file_name);
    size_t cut = length > FILE_NAME_SHOWN ? length - FILE_NAME_SHOWN : 0;
    karst_fail(document->problem, KARST_ERR_BAD_LAYOUT, "%s%s:%zu:%zu: %s", cut ? "..." : "",
               document->file_name + cut, place.line, place.column, cause);
    return KARST_ERR_BAD_LAYOUT;
}

const karst_entry *karst_item_find(const karst_item *mapping, const char *key)
{
    for (size_t i = 0; i < mapping->count; i++) {
        if (strcmp(mapping->entries[i].key->text, key) == 0)
            return &mapping->entries[i];
    }
    return NULL;
}

karst_phrase karst_item_phrase(const karst_item *item)
{
    if (item->kind == KARST_ITEM_NULL)
        return (karst_phrase){"nothing"};
    if (item->kind == KARST_ITEM_LIST)
        return (karst_phrase){"a list"};
    if (item->kind == KARST_ITEM_MAPPING)
        return (karst_phrase){"a mapping"};
    karst_phrase phrase;
    (void)snprintf(phrase.text, sizeof phrase.text, "'%.*s%s'", TEXT_SHOWN, item->text,
                   strlen(item->text) > TEXT_SHOWN ? "..." : "");
    return phrase;
}

void karst_phrase_list(karst_phrase *phrase, const char *word)
{
    size_t length = strlen(phrase->text);
    size_t room = sizeof phrase->text - length;
    if ((size_t)snprintf(phrase->text + length, room, "%s%s", length ? ", " : "", word) >= room)
        memcpy(phrase->text + sizeof phrase->text - sizeof "...", "...", sizeof "...");
}
