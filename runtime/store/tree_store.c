#include "runtime/store/tree_store.h"

#include "base/bytes.h"
#include "base/process.h"
#include "runtime/store/lineage.h"

enum {
    CHILD_BYTES_MAX = 12,
    PLAIN_MAX = 4 << 20, /* This many bytes hold an index of 64 cubed children. */
    BUNDLE_MARK = 0xFF,  /* No node has this level. */
    /* A bundle ends once it has reached either of these. */
    BUNDLE_ROWS = 256,
    BUNDLE_BYTES = 128 << 10
};

#define OWN_PART "SELECT content FROM parts WHERE world = $1 AND place = $2"

/* Bundles are rows of `parts` too. Each has the key of its last row, after the mark. */
#define FIRST_BUNDLE_FROM                                                                        \
    "SELECT content, place, written FROM parts WHERE world = $1 AND place >= $2 ORDER BY place " \
    "LIMIT 1"

typedef struct bundle_key {
    uint8_t mark;
    karstd_place_key last;
} bundle_key;

karstd_place_key karstd_key_of_place(karstd_place place)
{
    karstd_place_key key = {{(uint8_t)place.level, (uint8_t)place.lod}};
    for (int i = 0; i < 12; i++)
        key.bytes[2 + i] = (uint8_t)(place.at[i % 3] >> (24 - i / 3 * 8));
    return key;
}

/* Empties a buffer, and returns room for that many bytes, or NULL if there is no memory. */
static uint8_t *room_in(karst_buffer *buffer, size_t size)
{
    buffer->size = 0;
    return karst_buffer_reserve(buffer, size);
}

void karstd_tree_store_free(karstd_tree_store *store)
{
    if (store->db)
        karstd_db_close(store->db);
    ZSTD_freeCCtx(store->compressor);
    ZSTD_freeDCtx(store->decompressor);
    karst_buffer_free(&store->plain);
    karst_buffer_free(&store->work);
    karst_buffer_free(&store->bundle);
}

/* Decompresses a frame into `plain`. It returns false for bad bytes, and if it has set
 * `*lacks_memory`. */
static bool decompress(karstd_tree_store *store, const void *frame, size_t frame_size, size_t most,
                       bool *lacks_memory)
{
    unsigned long long size = ZSTD_getFrameContentSize(frame, frame_size);
    if (size == 0 || size > most)
        return false;
    if (!store->decompressor)
        store->decompressor = ZSTD_createDCtx();
    *lacks_memory = !store->decompressor || !room_in(&store->plain, (size_t)size);
    if (*lacks_memory)
        return false;
    store->plain.size = (size_t)size;
    return ZSTD_decompressDCtx(store->decompressor, store->plain.bytes, (size_t)size, frame,
                               frame_size) == size;
}

static uint64_t decode_brick(karstd_tree_store *store, karst_brick_key key,
                             const karstd_value *stored, bool *lacks_memory)
{
    karstd_brick_row row;
    void *memory = room_in(&store->work, karst_brick_size_max());
    *lacks_memory = !memory;
    if (!memory || !karstd_brick_row_split(stored->bytes, stored->size, &row))
        return 0;
    const karst_edit_brick *brick = NULL;
    if (row.base_size > 0 &&
        !(decompress(store, row.base, row.base_size, karst_brick_size_max(), lacks_memory) &&
          (brick =
               karst_brick_read(store->isa, key, store->plain.bytes, store->plain.size, memory))))
        return 0;
    uint32_t work = 0;
    if (row.strokes_size > 0)
        brick = karst_brick_replay(store->isa, key, brick != NULL, row.strokes, row.strokes_size,
                                   memory, &work);
    store->work.size = karst_brick_size(brick);
    store->listing = karstd_listing_of_row(&row, work, store->room);
    return karst_brick_sum(brick);
}

/* Unpacks a row into `work` and `listing`, and returns its sum. It returns 0 for bad bytes, and if
 * it has set `*lacks_memory`. */
static uint64_t decode(karstd_tree_store *store, karstd_place place, const karstd_value *stored,
                       bool *lacks_memory)
{
    store->listing = (karstd_listing){0};
    if (place.level == 0)
        return decode_brick(store, karstd_brick_of_place(place), stored, lacks_memory);
    if (!decompress(store, stored->bytes, stored->size, PLAIN_MAX, lacks_memory))
        return 0;
    /* A stored child takes more than half of the bytes that it has in memory. */
    *lacks_memory = !room_in(&store->work, 2 * store->plain.size);
    if (*lacks_memory)
        return 0;
    const uint8_t *at = store->plain.bytes, *end = at + store->plain.size;
    uint64_t sum = 0;
    for (karstd_child child; at < end; at += sizeof child.sum) {
        size_t taken = karst_load_varint(at, (size_t)(end - at), &child.slot);
        at += taken;
        if (taken == 0 || child.slot > UINT32_MAX || (size_t)(end - at) < sizeof child.sum)
            return 0;
        child.sum = karst_load64(at);
        sum += child.sum;
        karstd_append(&store->work, &child, sizeof child);
    }
    return sum;
}

/* Goes through the rows of a query that has begun, and sets `*found` if one has the node's sum. */
static karst_status find(karstd_tree_store *store, const karstd_value *row,
                         const karstd_edit_node_id *id, bool *found, karst_problem *problem)
{
    bool lacks_memory = false;
    while (row && !lacks_memory && decode(store, id->place, row, &lacks_memory) != id->sum)
        row = karstd_db_next(store->db);
    *found = row != NULL;
    if (karstd_db_end(store->db, problem) != KARST_OK)
        return problem->status;
    return lacks_memory ? karstd_no_memory("an edit brick", problem) : KARST_OK;
}

/* Looks among the nodes that a fork shares, from its parent upwards. */
static karst_status find_inherited(karstd_tree_store *store, const karstd_edit_node_id *id,
                                   karstd_value place, bool *found, karst_problem *problem)
{
    karstd_lineage lineage = {.parent = id->world};
    karst_status status = KARST_OK;
    while (status == KARST_OK && !*found) {
        status = karstd_lineage_read(store->db, lineage.parent, &lineage, problem);
        if (status != KARST_OK || lineage.fork_checkpoint == 0)
            break;
        status =
            find(store,
                 KARSTD_SELECT(store->db, KARSTD_PART_AT("content"), karstd_number(lineage.parent),
                               place, karstd_number(lineage.fork_checkpoint)),
                 id, found, problem);
    }
    return status == KARST_ERR_NO_WORLD ? KARST_OK : status;
}

static karst_status find_in_rows(karstd_tree_store *store, const karstd_edit_node_id *id,
                                 bool *found, karst_problem *problem)
{
    karstd_db *db = store->db;
    karstd_place_key key = karstd_key_of_place(id->place);
    karstd_value world = karstd_number(id->world),
                 place = karstd_bytes(key.bytes, sizeof key.bytes);
    karst_status status =
        find(store, KARSTD_SELECT(db, OWN_PART, world, place), id, found, problem);
    if (status == KARST_OK)
        status = find_inherited(store, id, place, found, problem);
    /* In a cluster, another karstd may have written a checkpoint that is ahead of this revision. */
    if (status == KARST_OK && !*found && db->is_shared)
        status = find(store,
                      KARSTD_SELECT(db,
                                    "SELECT content FROM old_parts WHERE world = $1 AND place = $2 "
                                    "ORDER BY replaced DESC",
                                    world, place),
                      id, found, problem);
    return status;
}

/* Reads into `bundle` the world's first one whose last key is at least `key`'s, and sets `*key` and
 * `*checkpoint` to its own. If there is none, `bundle` is left empty. */
static karst_status read_bundle(karstd_tree_store *store, uint64_t world, bundle_key *key,
                                uint64_t *checkpoint, karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(store->db, FIRST_BUNDLE_FROM, karstd_number(world),
                                            karstd_bytes(key, sizeof *key));
    bool lacks_memory = false;
    bool is_sound = row && row[1].size == sizeof *key &&
                    decompress(store, row->bytes, row->size, 2 * (size_t)PLAIN_MAX, &lacks_memory);
    store->bundle.size = 0;
    if (is_sound) {
        memcpy(key, row[1].bytes, sizeof *key);
        *checkpoint = row[2].number;
        lacks_memory = !karst_buffer_append(&store->bundle, store->plain.bytes, store->plain.size);
    }
    if (karstd_db_end(store->db, problem) != KARST_OK)
        return problem->status;
    if (lacks_memory)
        return karstd_no_memory("a bundle of edit bricks", problem);
    return row && !is_sound
               ? karstd_damaged(store->db, problem, "a bundle of edit bricks is altered")
               : KARST_OK;
}

/* Each row of a bundle is its key, its size as a varint, and its bytes. This reads the one at
 * `*offset`, and moves that on. It returns false at the end. */
static bool next_in_bundle(const karst_buffer *bundle, size_t *offset, karstd_part *part)
{
    if (bundle->size - *offset <= sizeof part->key)
        return false;
    memcpy(&part->key, bundle->bytes + *offset, sizeof part->key);
    size_t at = *offset + sizeof part->key;
    uint64_t size = 0;
    size_t taken = karst_load_varint(bundle->bytes + at, bundle->size - at, &size);
    if (taken == 0 || size > bundle->size - at - taken)
        return false;
    part->bytes = bundle->bytes + at + taken;
    part->size = (size_t)size;
    *offset = at + taken + part->size;
    return true;
}

static karst_status find_in_bundles(karstd_tree_store *store, const karstd_edit_node_id *id,
                                    bool *found, karst_problem *problem)
{
    karstd_place_key key = karstd_key_of_place(id->place);
    if (read_bundle(store, id->world, &(bundle_key){BUNDLE_MARK, key}, &(uint64_t){0}, problem) !=
        KARST_OK)
        return problem->status;
    bool lacks_memory = false;
    karstd_part part;
    for (size_t offset = 0; !*found && next_in_bundle(&store->bundle, &offset, &part);) {
        karstd_value stored = karstd_bytes(part.bytes, part.size);
        *found = part.size > 0 && memcmp(&part.key, &key, sizeof key) == 0 &&
                 decode(store, id->place, &stored, &lacks_memory) == id->sum;
    }
    return lacks_memory ? karstd_no_memory("an edit brick", problem) : KARST_OK;
}

karstd_edit_node *karstd_tree_store_read(karstd_tree_store *store, karstd_edit_cache *cache,
                                         const karstd_edit_node_id *id, karst_problem *problem)
{
    karstd_count(cache->metrics, KARSTD_EDIT_CACHE_READS, 1);
    bool found = false;
    karst_status status = find_in_rows(store, id, &found, problem);
    if (status == KARST_OK && !found)
        status = find_in_bundles(store, id, &found, problem);
    /* The writer may have unpacked its bundle between those two. */
    if (status == KARST_OK && !found)
        status = find_in_rows(store, id, &found, problem);
    if (status != KARST_OK)
        return NULL;
    if (!found) {
        karstd_store_missing(store->db, id->world, "an edit brick is missing or altered", problem);
        return NULL;
    }
    karstd_edit_node *node =
        karstd_edit_cache_add(cache, id, store->work.bytes, store->work.size, &store->listing);
    if (!node)
        karstd_no_memory("an edit brick", problem);
    return node;
}

karst_status karstd_tree_store_unpack(karstd_tree_store *store, karst_brick_key key,
                                      const void *bytes, size_t size, uint64_t *sum,
                                      karst_problem *problem)
{
    bool lacks_memory = false;
    karstd_value stored = karstd_bytes(bytes, size);
    *sum = decode(store, karstd_place_of_brick(key), &stored, &lacks_memory);
    return lacks_memory ? karstd_no_memory("an edit brick", problem) : KARST_OK;
}

karst_status karstd_tree_store_read_digest(karstd_tree_store *store, uint64_t world,
                                           uint64_t *digest, karst_problem *problem)
{
    karstd_place root = {KARSTD_ROOT_LEVEL};
    karstd_place_key key = karstd_key_of_place(root);
    bool lacks_memory = false;
    const karstd_value *row = KARSTD_SELECT(store->db, OWN_PART, karstd_number(world),
                                            karstd_bytes(key.bytes, sizeof key.bytes));
    *digest = row ? decode(store, root, row, &lacks_memory) : 0;
    if (karstd_db_end(store->db, problem) != KARST_OK)
        return problem->status;
    return lacks_memory ? karstd_no_memory("an edit brick", problem) : KARST_OK;
}

/* Compresses that many bytes of `plain` into `work`, and returns the frame's size, or 0. */
static size_t compress(karstd_tree_store *store, size_t plain_size)
{
    if (!store->compressor) {
        if (!(store->compressor = ZSTD_createCCtx()))
            return 0;
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_compressionLevel, 1);
        /* The sums do not cover an index's slots, so zstd's own checksum must. */
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_checksumFlag, 1);
    }
    size_t capacity = ZSTD_compressBound(plain_size);
    if (!room_in(&store->work, capacity))
        return 0;
    size_t size = ZSTD_compress2(store->compressor, store->work.bytes, capacity, store->plain.bytes,
                                 plain_size);
    return ZSTD_isError(size) ? 0 : size;
}

size_t karstd_tree_store_pack_brick(karstd_tree_store *store, karst_scratch *scratch,
                                    const karst_edit_brick *brick)
{
    karst_writer out = {room_in(&store->plain, karst_brick_size_max()), karst_brick_size_max(), 0};
    if (!out.bytes)
        return 0;
    karst_brick_write(&out, scratch, brick);
    return compress(store, out.size);
}

size_t karstd_tree_store_pack(karstd_tree_store *store, karst_scratch *scratch,
                              const karstd_edit_node *node)
{
    karstd_listing listing = karstd_edit_node_listing(node);
    store->work.size = 0;
    if (listing.size > 0)
        return karst_buffer_append(&store->work, listing.bytes, listing.size) ? listing.size : 0;
    if (node->id.place.level == 0)
        return karstd_tree_store_pack_brick(store, scratch, karstd_edit_node_brick(node));
    const karstd_child *children = (const void *)node->content;
    size_t count = node->size / sizeof *children, size = 0;
    uint8_t *bytes = room_in(&store->plain, count * CHILD_BYTES_MAX);
    if (!bytes)
        return 0;
    for (size_t i = 0; i < count; i++) {
        size += karst_store_varint(bytes + size, children[i].slot);
        karst_store64(bytes + size, children[i].sum);
        size += sizeof children[i].sum;
    }
    return compress(store, size);
}

/* ---- Writing ---- */

/* Readies the store for the rows of a world's checkpoint. */
static karst_status aim_at(karstd_tree_store *store, uint64_t world, uint64_t checkpoint,
                           karst_problem *problem)
{
    karstd_lineage lineage;
    if (karstd_lineage_read(store->db, world, &lineage, problem) != KARST_OK)
        return problem->status;
    store->checkpoint = checkpoint;
    store->shared_checkpoint = lineage.shared_checkpoint;
    return KARST_OK;
}

karst_status karstd_tree_store_begin(karstd_tree_store *store, uint64_t world, uint64_t revision,
                                     uint64_t digest, karst_problem *problem)
{
    if (aim_at(store, world, revision, problem) != KARST_OK)
        return problem->status;
    return KARSTD_EXECUTE(store->db, problem,
                          "UPDATE heads SET checkpoint = $1, digest = $2 WHERE world = $3",
                          karstd_number(revision), karstd_number(digest), karstd_number(world));
}

/* A size of 0 removes the row. */
static karst_status set_row(karstd_tree_store *store, uint64_t world, karstd_value place,
                            const void *bytes, size_t size, karst_problem *problem)
{
    if (size == 0)
        return KARSTD_EXECUTE(store->db, problem,
                              "DELETE FROM parts WHERE world = $1 AND place = $2",
                              karstd_number(world), place);
    return KARSTD_EXECUTE(store->db, problem,
                          "INSERT INTO parts VALUES ($1, $2, $3, $4) ON CONFLICT (world, place) DO "
                          "UPDATE SET content = excluded.content, written = excluded.written",
                          karstd_number(world), place, karstd_bytes(bytes, size),
                          karstd_number(store->checkpoint));
}

karst_status karstd_tree_store_put(karstd_tree_store *store, uint64_t world,
                                   const karstd_part *part, karst_problem *problem)
{
    karstd_value place = karstd_bytes(&part->key, sizeof part->key);
    if (store->shared_checkpoint &&
        KARSTD_EXECUTE(store->db, problem,
                       "INSERT INTO kept_parts SELECT world, place, written, $1, content FROM parts"
                       " WHERE world = $2 AND place = $3 AND written <= $4",
                       karstd_number(store->checkpoint), karstd_number(world), place,
                       karstd_number(store->shared_checkpoint)) != KARST_OK)
        return problem->status;
    return set_row(store, world, place, part->bytes, part->size, problem);
}

karst_status karstd_tree_store_write(karstd_tree_store *store, karst_scratch *scratch,
                                     uint64_t world, karstd_place place,
                                     const karstd_edit_node *node, karst_problem *problem)
{
    size_t size = node ? karstd_tree_store_pack(store, scratch, node) : 0;
    if (node && size == 0)
        return karstd_no_memory("a checkpoint", problem);
    return karstd_tree_store_put(
        store, world, &(karstd_part){karstd_key_of_place(place), store->work.bytes, size}, problem);
}

static bool add_to_bundle(karst_buffer *bundle, const karstd_part *part)
{
    uint8_t size[10];
    return karst_buffer_append(bundle, &part->key, sizeof part->key) &&
           karst_buffer_append(bundle, size, karst_store_varint(size, part->size)) &&
           karst_buffer_append(bundle, part->bytes, part->size);
}

karst_status karstd_tree_store_bundle(karstd_tree_store *store, uint64_t world,
                                      const karstd_part *parts, size_t count,
                                      karst_problem *problem)
{
    store->plain.size = 0;
    for (size_t i = 0, rows = 0; i < count; i++) {
        if (!add_to_bundle(&store->plain, &parts[i]))
            return karstd_no_memory("a checkpoint", problem);
        if (++rows < BUNDLE_ROWS && store->plain.size < BUNDLE_BYTES && i + 1 < count)
            continue;
        bundle_key key = {BUNDLE_MARK, parts[i].key};
        size_t size = compress(store, store->plain.size);
        if (size == 0)
            return karstd_no_memory("a checkpoint", problem);
        if (set_row(store, world, karstd_bytes(&key, sizeof key), store->work.bytes, size,
                    problem) != KARST_OK)
            return problem->status;
        store->plain.size = rows = 0;
    }
    return KARST_OK;
}

karst_status karstd_tree_store_has_bundles(karstd_tree_store *store, uint64_t world, bool *has_any,
                                           karst_problem *problem)
{
    bundle_key first = {BUNDLE_MARK};
    *has_any = KARSTD_SELECT(store->db, FIRST_BUNDLE_FROM, karstd_number(world),
                             karstd_bytes(&first, sizeof first)) != NULL;
    return karstd_db_end(store->db, problem);
}

karst_status karstd_tree_store_unbundle(karstd_tree_store *store, uint64_t world, size_t most,
                                        size_t *count, karst_problem *problem)
{
    for (*count = 0; *count < most; ++*count) {
        bundle_key key = {BUNDLE_MARK};
        uint64_t checkpoint = 0;
        karst_status status = read_bundle(store, world, &key, &checkpoint, problem);
        if (status != KARST_OK || store->bundle.size == 0)
            return status;
        status = *count == 0 ? aim_at(store, world, checkpoint, problem) : KARST_OK;
        karstd_part part;
        for (size_t at = 0; status == KARST_OK && next_in_bundle(&store->bundle, &at, &part);)
            status = karstd_tree_store_put(store, world, &part, problem);
        if (status != KARST_OK ||
            set_row(store, world, karstd_bytes(&key, sizeof key), NULL, 0, problem) != KARST_OK)
            return problem->status;
    }
    return KARST_OK;
}
