/* This file lists a view's leaves, each with the reason that it is as it is. */
#include "base/process.h"
#include "runtime/views/view.h"

enum {
    TILES_TAG = 1, /* This is the field of the entries in ViewReport. */
    ENTRY_NUMBERS = 5,
    VARINT_MAX = 10,
    UNTIMED_TILES = 512 /* The clock is read after looking at this many. */
};

typedef struct karstd_report {
    size_t next_root;
    karstd_walk walk;
    /* The entries are encoded as they come, since protobuf-c would take long over them all at once.
     * They follow VARINT_MAX bytes of room for their size. */
    karst_buffer field;
} karstd_report;

static void add_entry(karstd_view *view, const int32_t numbers[ENTRY_NUMBERS])
{
    uint8_t bytes[ENTRY_NUMBERS * VARINT_MAX];
    size_t size = 0;
    for (int i = 0; i < ENTRY_NUMBERS; i++) {
        uint32_t doubled = (uint32_t)numbers[i] << 1;
        size += karst_store_varint(bytes + size, numbers[i] < 0 ? ~doubled : doubled);
    }
    karstd_tree_note(&view->tree, &view->report->field, bytes, size);
}

static void visit(karstd_view *view, karstd_walk_place at)
{
    static const Karst__V1__TileReason reasons[] = {
        [KARST_OUT_OF_REACH] = KARST__V1__TILE_REASON__REASON_UNSELECTED,
        [KARST_FINE] = KARST__V1__TILE_REASON__REASON_SHOWN,
        [KARST_HELD_BACK] = KARST__V1__TILE_REASON__REASON_BUDGET,
        [KARST_HIDDEN] = KARST__V1__TILE_REASON__REASON_HIDDEN,
        [KARST_OCCLUDED] = KARST__V1__TILE_REASON__REASON_OCCLUDED,
        [KARST_TOO_COARSE] = KARST__V1__TILE_REASON__REASON_WAITING};
    karst_verdict verdict = karst_lod_rules_judge(&view->rules, at.key, at.node->shown,
                                                  at.node->children != NULL, &at.nearby);
    if (at.node->children) {
        karstd_walk_enter(&view->report->walk, at, UINT8_MAX, 0);
        return;
    }
    bool is_empty = !at.node->shown && verdict.wish != KARST_OUT_OF_REACH;
    add_entry(view, (int32_t[]){at.key.lod, at.key.x, at.key.y, at.key.z,
                                (int32_t)reasons[is_empty ? KARST_TOO_COARSE : verdict.wish]});
}

static void send_report(karstd_view *view, karstd_view_sink *sink)
{
    const karst_buffer *field = &view->report->field;
    uint8_t prefix[VARINT_MAX];
    size_t size = field->size - VARINT_MAX, prefix_size = karst_store_varint(prefix, size);
    uint8_t *start = memcpy(field->bytes + VARINT_MAX - prefix_size, prefix, prefix_size);
    ProtobufCMessageUnknownField tiles = {TILES_TAG, PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED,
                                          prefix_size + size, start};
    sink->add_report(sink, karstd_list_pop(&view->reporters),
                     &(Karst__V1__ViewReport){{&karst__v1__view_report__descriptor, 1, &tiles}});
}

void karstd_view_ask_for_report(karstd_view *view, karstd_link *reporter)
{
    karstd_list_append(view->move || view->report ? &view->later_reporters : &view->reporters,
                       reporter);
}

void karstd_view_drop_report(karstd_view *view)
{
    if (view->report)
        karst_buffer_free(&view->report->field);
    free(view->report);
    view->report = NULL;
}

bool karstd_view_report(karstd_view *view, karstd_view_sink *sink, uint64_t turn_end)
{
    if (karstd_link_alone(&view->reporters)) {
        karstd_view_drop_report(view);
        return true;
    }
    if (!view->report) {
        view->report = karstd_alloc(sizeof *view->report);
        karstd_tree_note(&view->tree, &view->report->field, (uint8_t[VARINT_MAX]){0}, VARINT_MAX);
    }
    karstd_report *report = view->report;
    for (uint32_t count = 1; report->walk.depth > 0 || report->next_root < view->tree.root_count;
         count++) {
        visit(view, report->walk.depth > 0
                        ? karstd_walk_next(&report->walk)
                        : karstd_walk_root(&view->tree.roots[report->next_root++]));
        if (count % UNTIMED_TILES == 0 && uv_hrtime() >= turn_end)
            return false;
    }
    if (view->tree.lacks_memory)
        return false;
    send_report(view, sink);
    karstd_view_drop_report(view);
    return true;
}
