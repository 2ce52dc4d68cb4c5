#include "proto/layout/events.h"

#include <string.h>

enum {
    TAG_DIRECTIVES_MAX = 16
};

static karst_status fail_memory(const karst_events *events)
{
    return karst_fail(events->document->problem, KARST_ERR_NO_MEMORY, "no memory to read %s",
                      events->document->file_name);
}

/* libyaml compares each %TAG line with all before it, and gives no event in between. Cutting off
 * its input is the only way to bound that work. */
static bool too_many_directives(const yaml_parser_t *parser)
{
    return parser->tag_directives.top - parser->tag_directives.start > TAG_DIRECTIVES_MAX;
}

static int feed(void *context, unsigned char *buffer, size_t capacity, size_t *size)
{
    karst_events *events = context;
    size_t left = events->size - events->fed;
    *size = left < capacity ? left : capacity;
    if (*size > 0)
        memcpy(buffer, events->text + events->fed, *size);
    events->fed += *size;
    return !too_many_directives(&events->parser);
}

karst_status karst_events_open(karst_events *events, karst_document *document, const void *text,
                               size_t size)
{
    *events = (karst_events){.document = document, .text = text, .size = size};
    if (!yaml_parser_initialize(&events->parser))
        return fail_memory(events);
    yaml_parser_set_input(&events->parser, feed, events);
    return KARST_OK;
}

void karst_events_close(karst_events *events)
{
    yaml_event_delete(&events->event);
    yaml_parser_delete(&events->parser);
}

/* Faults in the encoding come with a byte offset only. */
static karst_place place_of_offset(const karst_events *events, size_t offset)
{
    const uint8_t *text = events->text;
    bool wide = events->parser.encoding != YAML_UTF8_ENCODING;
    size_t high = events->parser.encoding == YAML_UTF16LE_ENCODING;
    karst_place place = {1, 1};
    unsigned previous = 0;
    for (size_t at = 0; at + wide < offset && at + wide < events->size; at += wide ? 2 : 1) {
        unsigned unit = wide ? text[at + high] * 256U + text[at + 1 - high] : text[at];
        if (unit == '\r' || (unit == '\n' && previous != '\r'))
            place = (karst_place){place.line + 1, 1};
        else if (unit != '\n' && (wide || (unit & 0xc0) != 0x80))
            place.column++;
        previous = unit;
    }
    return place;
}

static karst_status fail_syntax(const karst_events *events)
{
    const yaml_parser_t *parser = &events->parser;
    karst_place place = karst_place_of(parser->problem_mark);
    int next = parser->error == YAML_SCANNER_ERROR ? parser->buffer.pointer[0] : 0;
    if (next == '`')
        return karst_document_fail(events->document, place, "remove the Markdown backticks");
    if (next == '\t')
        return karst_document_fail(events->document, karst_place_of(parser->mark),
                                   "YAML allows no tab here: indent with spaces");
    if (!parser->context)
        return karst_document_fail(events->document, place,
                                   "not valid YAML or JSON: %s; check the indentation, and that "
                                   "each key is followed by a colon and a space",
                                   parser->problem);
    return karst_document_fail(events->document, place,
                               "not valid YAML or JSON: %s (%s that starts on line %zu)",
                               parser->problem, parser->context, parser->context_mark.line + 1);
}

karst_status karst_events_next(karst_events *events)
{
    yaml_parser_t *parser = &events->parser;
    yaml_event_delete(&events->event);
    bool parsed = yaml_parser_parse(parser, &events->event);
    if (too_many_directives(parser))
        return karst_document_fail(events->document, karst_place_of(parser->mark),
                                   "the file has too many %%TAG lines: none is needed");
    if (parsed)
        return KARST_OK;
    if (parser->error == YAML_MEMORY_ERROR)
        return fail_memory(events);
    if (parser->error == YAML_READER_ERROR)
        return karst_document_fail(
            events->document, place_of_offset(events, parser->problem_offset),
            "this is not plain text (%s): save the file as UTF-8", parser->problem);
    return fail_syntax(events);
}
