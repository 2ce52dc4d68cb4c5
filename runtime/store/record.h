/* A record is one entry of the edit log, packed once. It never changes, and any thread may share
 * it. */
#ifndef KARST_RUNTIME_STORE_RECORD_H
#define KARST_RUNTIME_STORE_RECORD_H

#include <stdatomic.h>

#include "proto/codec.h"
#include "proto/edits/edit.h"
#include "proto/karst.pb-c.h"

/* A head tells where a world's history stands. It is all zero before the first edit. */
typedef struct karstd_head {
    uint64_t revision, digest;
    uint8_t chain[KARST_HASH_SIZE];
} karstd_head;

typedef struct karstd_record {
    atomic_uint references;
    karstd_head head; /* The history stands here after this edit. */
    const char *id;   /* This is empty in a record that was loaded. */
    bool has_changed; /* A loaded record gets this and `changed` only when it is replayed. */
    karst_region changed;
    karst_zone_key *zones; /* It is NULL until karstd_record_list_zones has been called. */
    size_t zone_count;
    karst_region *regions; /* It is NULL until karstd_record_list_regions has been called. */
    size_t region_count;
    /* This copy without strokes is made when protocol 1 first needs it. */
    _Atomic(struct karstd_record *) stripped;
    size_t stored_size;
    uint8_t stored[]; /* It holds a checksum, the head, the EditRecord after its length, and any
                         patch. */
} karstd_record;

/* These are the props that an edit removed, and those that an undo brought back. */
typedef struct karstd_removed_props {
    karst_buffer listed, restored; /* Each holds up to KARST_REMOVED_PROPS_MAX of karst_prop. */
    uint32_t unlisted;
} karstd_removed_props;

/* `zones` holds Karst__V1__ZoneSum messages, and `patch` may be NULL. The caller has the one
 * reference. Returns NULL if there is no memory. */
karstd_record *karstd_record_new(const karst_edit_request *edit, const karstd_head *head,
                                 const karst_outcome *outcome, const karst_buffer *zones,
                                 const karstd_removed_props *props, const Karst__V1__Patch *patch);

/* Makes the record of another server's edit. Returns NULL if there is no memory. */
karstd_record *karstd_record_of_message(const Karst__V1__EditRecord *message,
                                        const karstd_head *head);

/* Copies a stored record. It fails with KARST_ERR_STORAGE unless the bytes are sound and of that
 * revision, or with KARST_ERR_NO_MEMORY. */
karst_status karstd_record_load(const void *stored, size_t size, uint64_t revision,
                                karstd_record **loaded);

karstd_record *karstd_record_retain(karstd_record *record);
void karstd_record_release(karstd_record *record); /* NULL is ignored. */

/* Returns the rules that the edit was made under, without unpacking it. */
uint32_t karstd_record_rules(const karstd_record *record);

/* Returns the record as field `tag` of a message, which borrows its bytes. Protocol 1 gets an edit
 * of later rules without its strokes, and then `data` is NULL if there is no memory. */
ProtobufCMessageUnknownField karstd_record_field(karstd_record *record, uint32_t tag,
                                                 uint32_t protocol);

/* Returns the packed Patch, which is empty for most edits. The other functions leave it out. */
karst_bytes karstd_record_patch(const karstd_record *record);

/* Returns a message for karst_message_free, or NULL if there is no memory. */
Karst__V1__EditRecord *karstd_record_unpack(const karstd_record *record);

/* Unpacks the record, for the caller to release with free(). Returns NULL if there is no memory. */
karst_edit_record *karstd_record_open(const karstd_record *record);

/* Fills in the holders of the zones that the edit changed, unless that has been done. Only one
 * thread may do so for a record, and read them. Returns false if there is no memory. */
bool karstd_record_list_zones(karstd_record *record);

/* Does the same for the regions of its strokes, which together hold all that it changed. An edit
 * with a patch lists none. */
bool karstd_record_list_regions(karstd_record *record);

/* Sorts zones and removes the repeated ones. Returns how many are left. */
size_t karstd_zones_sort_unique(karst_zone_key *zones, size_t count);

/* Replaces `chain`, the hash of a history, by that of the history with this edit appended. */
void karstd_chain_extend(uint8_t chain[KARST_HASH_SIZE], const char *id, const char *actor,
                         const karst_stroke2 *strokes, uint32_t count,
                         const karst_edit_filter *undo, bool detach);
void karstd_chain_add_edit(uint8_t chain[KARST_HASH_SIZE], const karst_edit_request *edit);

/* This list holds a reference to each of its records. A zeroed one is empty. */
typedef struct karstd_records {
    karst_buffer pointers;
} karstd_records;

static inline size_t karstd_records_count(const karstd_records *records)
{
    return records->pointers.size / sizeof(karstd_record *);
}

static inline karstd_record *karstd_records_at(const karstd_records *records, size_t index)
{
    return ((karstd_record *const *)(const void *)records->pointers.bytes)[index];
}

/* Takes over the reference. */
void karstd_records_add(karstd_records *records, karstd_record *record);
void karstd_records_drop_first(karstd_records *records, size_t count);
void karstd_records_free(karstd_records *records);

#endif
