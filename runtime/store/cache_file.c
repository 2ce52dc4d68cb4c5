#include "runtime/store/cache_file.h"

#include <string.h>

#include "base/bytes.h"
#include "base/process.h"
#include "runtime/store/cache_index.h"
#include "runtime/store/folder.h"
#include "runtime/store/sql.h"

enum {
    PAGE_BYTES = 32768,
    APPLICATION_ID = 0x4b525343, /* "KRSC" */
    FORMAT_VERSION = 1,
    TAG_SIZE = 4,
    /* The capacity allows one row for this many bytes, which bounds the index's memory. */
    BYTES_PER_ROW = 2048
};

#define SETTINGS                       \
    "PRAGMA page_size = %d;"           \
    "PRAGMA locking_mode = EXCLUSIVE;" \
    "PRAGMA journal_mode = PERSIST;"   \
    "PRAGMA synchronous = OFF;"        \
    "PRAGMA secure_delete = OFF;"      \
    "PRAGMA cache_size = -2048;"

/* A batch lists the tags of the rows from `first` on, so that opening reads no tile. */
#define SCHEMA                                                     \
    "BEGIN;"                                                       \
    "CREATE TABLE tiles(row INTEGER PRIMARY KEY, checksum, tile);" \
    "CREATE TABLE batches(first INTEGER PRIMARY KEY, tags);"       \
    "PRAGMA application_id = %d;"                                  \
    "PRAGMA user_version = %d;"                                    \
    "COMMIT;"

enum {
    READ_TILE,
    ADD_TILE,
    DROP_TILES,
    READ_BATCHES,
    ADD_BATCH,
    DROP_BATCHES,
    STATEMENT_COUNT
};

static const char *const STATEMENTS[STATEMENT_COUNT] = {
    [READ_TILE] = "SELECT checksum, tile FROM tiles WHERE row = ?",
    [ADD_TILE] = "INSERT INTO tiles VALUES (?, ?, ?)",
    [DROP_TILES] = "DELETE FROM tiles WHERE row < ?",
    [READ_BATCHES] = "SELECT first, tags FROM batches ORDER BY first",
    [ADD_BATCH] = "INSERT INTO batches VALUES (?, ?)",
    [DROP_BATCHES] = "DELETE FROM batches WHERE first < ?",
};

struct karstd_cache_file {
    karstd_path folder, path, journal_path;
    int64_t capacity;
    karstd_metrics *metrics;
    const karstd_logger *logger;

    uv_mutex_t db_lock; /* It guards this group, and is taken before `index_lock`. */
    sqlite3 *db;        /* This is NULL while the cache is bypassed. */
    sqlite3_vfs *vfs;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    int64_t first_row, next_row, used_bytes;
    bool failing; /* The last write failed too, and was logged. */

    /* The index has its own lock, so that a miss does not wait for the disk. */
    uv_mutex_t index_lock;
    karstd_cache_index index;
};

static uint64_t sip_of(const void *bytes, size_t size)
{
    static const uint8_t key[crypto_shorthash_KEYBYTES] = {0};
    uint8_t hash[crypto_shorthash_BYTES];
    crypto_shorthash(hash, bytes, size, key);
    return karst_load64(hash);
}

/* It finds damage, not forgery. So four quick sums, each of which changes if any one of its words
 * does, stand in for most of the bytes before the slower hash. */
static int64_t checksum_of(const uint8_t *bytes, size_t size)
{
    struct {
        uint64_t sums[4];
        uint8_t rest[32];
    } short_form = {{size}};
    for (; size >= sizeof short_form.sums; size -= sizeof short_form.sums) {
        for (int i = 0; i < 4; i++, bytes += 8) {
            uint64_t mixed = (short_form.sums[i] ^ karst_load64(bytes)) * 0x9e3779b97f4a7c15U;
            short_form.sums[i] = mixed ^ mixed >> 29;
        }
    }
    memcpy(short_form.rest, bytes, size);
    return (int64_t)(sip_of(&short_form, sizeof short_form) >> 1);
}

static uint32_t tag_of(const karstd_tile_id *id)
{
    uint32_t tag = (uint32_t)sip_of(id, sizeof *id);
    return tag ? tag : 1;
}

/* Returns a tile's head and bytes, as they are stored. */
static karst_bytes record_of(const karstd_tile *tile)
{
    return (karst_bytes){(const uint8_t *)tile + offsetof(karstd_tile, head),
                         sizeof tile->head + tile->size};
}

/* Runs a statement that gives no row, with `row` as its first parameter. */
static int execute(sqlite3_stmt *statement, int64_t row)
{
    sqlite3_bind_int64(statement, 1, row);
    sqlite3_step(statement);
    return sqlite3_reset(statement);
}

static int measure(karstd_cache_file *file)
{
    int64_t pages = 0;
    int64_t free_pages = 0;
    int result = karstd_sql_integer(file->db, "PRAGMA page_count", &pages);
    if (result == SQLITE_OK)
        result = karstd_sql_integer(file->db, "PRAGMA freelist_count", &free_pages);
    file->used_bytes = (pages - free_pages) * PAGE_BYTES;
    karstd_gauge(file->metrics, KARSTD_DISK_BYTES, (size_t)file->used_bytes);
    return result;
}

/* ---- Batches and the index ---- */

typedef struct batch {
    int64_t first, count;
    const uint8_t *tags;
} batch;

/* Steps READ_BATCHES. The result is SQLITE_ROW while there is one. */
static int next_batch(const karstd_cache_file *file, batch *next)
{
    sqlite3_stmt *query = file->statements[READ_BATCHES];
    int result = sqlite3_step(query);
    if (result != SQLITE_ROW)
        return result;
    next->first = sqlite3_column_int64(query, 0);
    next->tags = sqlite3_column_blob(query, 1);
    next->count = sqlite3_column_bytes(query, 1) / TAG_SIZE;
    return next->first > 0 && next->first < INT64_MAX / 2 ? SQLITE_ROW : SQLITE_CORRUPT;
}

static void index_batch(karstd_cache_file *file, batch rows)
{
    uv_mutex_lock(&file->index_lock);
    karstd_cache_index_add(&file->index, rows.first, rows.tags, (uint32_t)rows.count);
    uv_mutex_unlock(&file->index_lock);
}

static int load_index(karstd_cache_file *file)
{
    file->first_row = file->next_row = 1;
    batch rows = {0};
    int result = next_batch(file, &rows);
    if (result == SQLITE_ROW)
        file->first_row = rows.first;
    for (; result == SQLITE_ROW; result = next_batch(file, &rows)) {
        index_batch(file, rows);
        file->next_row = rows.first + rows.count;
    }
    sqlite3_reset(file->statements[READ_BATCHES]);
    return result == SQLITE_DONE ? SQLITE_OK : result;
}

/* ---- Opening, and starting again ---- */

static int check_format(sqlite3 *db)
{
    int64_t tables = 0, application = 0, version = 0;
    int result = karstd_sql_integer(db, "SELECT count(*) FROM sqlite_schema", &tables);
    if (result == SQLITE_OK && tables == 0) {
        char schema[sizeof SCHEMA + 16];
        (void)snprintf(schema, sizeof schema, SCHEMA, APPLICATION_ID, FORMAT_VERSION);
        result = karstd_sql_run(db, schema);
    }
    if (result == SQLITE_OK)
        result = karstd_sql_integer(db, "PRAGMA application_id", &application);
    if (result == SQLITE_OK)
        result = karstd_sql_integer(db, "PRAGMA user_version", &version);
    bool ours = application == APPLICATION_ID && version == FORMAT_VERSION;
    return result == SQLITE_OK && !ours ? SQLITE_NOTADB : result;
}

static int open_database(karstd_cache_file *file)
{
    int result = karstd_sql_open(file->path.text, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                 file->folder.text, &file->db, &file->vfs);
    char settings[sizeof SETTINGS + 8];
    (void)snprintf(settings, sizeof settings, SETTINGS, PAGE_BYTES);
    if (result == SQLITE_OK)
        result = karstd_sql_run(file->db, settings);
    if (result == SQLITE_OK)
        result = check_format(file->db);
    for (int i = 0; i < STATEMENT_COUNT && result == SQLITE_OK; i++)
        result = sqlite3_prepare_v2(file->db, STATEMENTS[i], -1, &file->statements[i], NULL);
    if (result == SQLITE_OK)
        result = load_index(file);
    return result == SQLITE_OK ? measure(file) : result;
}

static void close_database(karstd_cache_file *file)
{
    for (int i = 0; i < STATEMENT_COUNT; i++) {
        sqlite3_finalize(file->statements[i]);
        file->statements[i] = NULL;
    }
    karstd_sql_close(&file->db, &file->vfs);
    uv_mutex_lock(&file->index_lock);
    karstd_cache_index_clear(&file->index);
    uv_mutex_unlock(&file->index_lock);
}

static void start_afresh(karstd_cache_file *file, const char *reason)
{
    karstd_log_to(file->logger, KARSTD_WARNING, "starting %s afresh: %s", file->path.text, reason);
    close_database(file);
    karstd_file_remove(file->journal_path.text);
    karstd_file_remove(file->path.text);
    int result = open_database(file);
    if (result == SQLITE_OK)
        return;
    karstd_log_to(file->logger, KARSTD_WARNING, "going on without %s: %s", file->path.text,
                  sqlite3_errstr(result));
    close_database(file);
}

/* A full or failing disk may get better, and what the file holds is still good. Anything else
 * means that the file is not as it was written. */
static void recover(karstd_cache_file *file, int result)
{
    karstd_count(file->metrics, KARSTD_DISK_ERRORS, 1);
    if (result != SQLITE_FULL && result != SQLITE_IOERR) {
        start_afresh(file, sqlite3_errstr(result));
        return;
    }
    if (!file->failing)
        karstd_log_to(file->logger, KARSTD_WARNING, "cannot use %s for now: %s", file->path.text,
                      sqlite3_errstr(result));
    file->failing = true;
    karstd_sql_run(file->db, "ROLLBACK");
}

karstd_cache_file *karstd_cache_file_open(const char *folder, uint64_t capacity, karstd_env *env)
{
    karstd_cache_file *file = karstd_alloc(sizeof *file);
    file->folder = karstd_path_in(folder, ".");
    file->path = karstd_path_in(folder, "cache.db");
    file->journal_path = karstd_path_in(folder, "cache.db-journal");
    file->capacity = (int64_t)capacity;
    file->metrics = &env->metrics;
    file->logger = &env->logger;
    karstd_must_succeed(uv_mutex_init(&file->db_lock));
    karstd_must_succeed(uv_mutex_init(&file->index_lock));
    karstd_cache_index_init(&file->index);
    int64_t pages = 0;
    int result = open_database(file);
    if (result == SQLITE_OK)
        result = karstd_sql_integer(file->db, "PRAGMA page_count", &pages);
    if (result != SQLITE_OK) {
        karstd_count(file->metrics, KARSTD_DISK_ERRORS, 1);
        start_afresh(file, sqlite3_errstr(result));
    } else if (pages * PAGE_BYTES > file->capacity + file->capacity / 8) {
        start_afresh(file, "it is larger than --disk-cache-mb allows");
    }
    return file;
}

void karstd_cache_file_close(karstd_cache_file *file)
{
    if (file->db) /* Changing the mode removes the journal. */
        karstd_sql_run(file->db, "PRAGMA journal_mode = DELETE");
    close_database(file);
    uv_mutex_destroy(&file->index_lock);
    uv_mutex_destroy(&file->db_lock);
    free(file);
}

/* ---- Reading ---- */

/* Returns the row's tile, which is not yet checked, or NULL if the row is gone or there is no
 * memory. */
static karstd_tile *copy_row(karstd_cache_file *file, int64_t row, int64_t *checksum)
{
    sqlite3_stmt *query = file->statements[READ_TILE];
    karstd_tile *tile = NULL;
    karstd_tile_head head;
    sqlite3_bind_int64(query, 1, row);
    if (sqlite3_step(query) == SQLITE_ROW) {
        *checksum = sqlite3_column_int64(query, 0);
        const uint8_t *record = sqlite3_column_blob(query, 1);
        size_t size = (size_t)sqlite3_column_bytes(query, 1);
        if (record && size >= sizeof head) {
            memcpy(&head, record, sizeof head);
            tile = karstd_tile_new(&head, (karst_bytes){record + sizeof head, size - sizeof head});
        } else {
            karstd_count(file->metrics, KARSTD_DISK_ERRORS, 1);
        }
    }
    int result = sqlite3_reset(query);
    if (result != SQLITE_OK)
        recover(file, result);
    return tile;
}

karstd_tile *karstd_cache_file_read(karstd_cache_file *file, const karstd_tile_id *id)
{
    uint32_t tag = tag_of(id);
    uv_mutex_lock(&file->index_lock);
    int64_t row = karstd_cache_index_find(&file->index, tag);
    uv_mutex_unlock(&file->index_lock);
    if (row == 0)
        return NULL;

    uint64_t start = uv_hrtime();
    int64_t checksum = 0;
    uv_mutex_lock(&file->db_lock);
    karstd_tile *tile = file->db ? copy_row(file, row, &checksum) : NULL;
    uv_mutex_unlock(&file->db_lock);
    if (!tile)
        return NULL;
    karst_bytes record = record_of(tile);
    bool whole = checksum_of(record.bytes, record.size) == checksum;
    karstd_time_stage(file->metrics, KARSTD_STAGE_CACHE_READ, start);
    if (whole && memcmp(&tile->head.id, id, sizeof *id) == 0) {
        karstd_count(file->metrics, KARSTD_DISK_HITS, 1);
        return tile;
    }
    karstd_count(file->metrics, KARSTD_DISK_ERRORS, !whole);
    karstd_tile_release(tile);
    return NULL;
}

/* ---- Writing ---- */

static int drop_oldest_batch(karstd_cache_file *file)
{
    batch rows = {0};
    int result = next_batch(file, &rows);

    sqlite3_reset(file->statements[READ_BATCHES]);
    if (result != SQLITE_ROW || rows.count == 0)
        return result == SQLITE_IOERR ? result : SQLITE_CORRUPT;
    karstd_count(file->metrics, KARSTD_DISK_EVICTIONS, rows.count);
    file->first_row = rows.first + rows.count;
    uv_mutex_lock(&file->index_lock);
    karstd_cache_index_trim(&file->index, file->first_row);
    uv_mutex_unlock(&file->index_lock);
    result = execute(file->statements[DROP_TILES], file->first_row);
    if (result == SQLITE_OK)
        result = execute(file->statements[DROP_BATCHES], file->first_row);
    return result == SQLITE_OK ? measure(file) : result;
}

/* Room is made in a transaction of its own, since pages that one transaction frees and refills all
 * pass through the journal. */
static int make_room(karstd_cache_file *file, int64_t bytes, int64_t rows)
{
    /* A row can waste half of its page, and both tables may need a new inner one. */
    int64_t most_used = file->capacity - 2 * (bytes + PAGE_BYTES);
    int64_t most_rows = file->capacity / BYTES_PER_ROW - rows;
    int result = karstd_sql_run(file->db, "BEGIN");
    while (result == SQLITE_OK && file->first_row < file->next_row &&
           (file->used_bytes > most_used || file->next_row - file->first_row > most_rows))
        result = drop_oldest_batch(file);
    return result == SQLITE_OK ? karstd_sql_run(file->db, "COMMIT") : result;
}

static int insert(karstd_cache_file *file, karstd_tile *const *tiles, batch rows)
{
    sqlite3_stmt *add_tile = file->statements[ADD_TILE];
    sqlite3_stmt *add_batch = file->statements[ADD_BATCH];
    int result = karstd_sql_run(file->db, "BEGIN");
    for (int64_t i = 0; i < rows.count && result == SQLITE_OK; i++) {
        karst_bytes record = record_of(tiles[i]);
        sqlite3_bind_int64(add_tile, 2, checksum_of(record.bytes, record.size));
        sqlite3_bind_blob64(add_tile, 3, record.bytes, record.size, SQLITE_STATIC);
        result = execute(add_tile, rows.first + i);
    }
    sqlite3_bind_blob(add_batch, 2, rows.tags, (int)rows.count * TAG_SIZE, SQLITE_STATIC);
    if (result == SQLITE_OK)
        result = execute(add_batch, rows.first);
    return result == SQLITE_OK ? karstd_sql_run(file->db, "COMMIT") : result;
}

static int append(karstd_cache_file *file, karstd_tile *const *tiles, size_t count)
{
    uint8_t *tags = karstd_alloc(count * TAG_SIZE);
    batch rows = {file->next_row, (int64_t)count, tags};
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        karst_store32(tags + i * TAG_SIZE, tag_of(&tiles[i]->head.id));
        bytes += (int64_t)record_of(tiles[i]).size;
    }
    int result = make_room(file, bytes, rows.count);
    if (result == SQLITE_OK)
        result = insert(file, tiles, rows);
    if (result == SQLITE_OK) {
        index_batch(file, rows);
        file->next_row += rows.count;
        file->failing = false;
        karstd_count(file->metrics, KARSTD_DISK_WRITES, rows.count);
        result = measure(file);
    }
    free(tags);
    return result;
}

void karstd_cache_file_append(karstd_cache_file *file, karstd_tile *const *tiles, size_t count)
{
    uint64_t start = uv_hrtime();
    uv_mutex_lock(&file->db_lock);
    int result = file->db ? append(file, tiles, count) : SQLITE_OK;
    if (result != SQLITE_OK)
        recover(file, result);
    uv_mutex_unlock(&file->db_lock);
    karstd_time_stage(file->metrics, KARSTD_STAGE_CACHE_WRITE, start);
}
