/* The server's settings. The table in config.c gives the meaning, range and default of each. */
#ifndef KARSTD_CONFIG_H
#define KARSTD_CONFIG_H

#include <stdbool.h>

#include "proto/values.h"

enum {
    KARSTD_PATH_SIZE = 1024 /* Of every setting that is text. */
};

typedef char karstd_setting_text[KARSTD_PATH_SIZE];

enum {
    KARSTD_LOG_TEXT,
    KARSTD_LOG_JSON
};

typedef struct karstd_config {
    karstd_setting_text data, database, viewer;
    karst_address listen, http;
    uint32_t workers, database_seconds;
    karstd_setting_text token_keys, audience, public_worlds, tcp_key, tls_cert, tls_key;
    uint32_t insecure;
    karstd_setting_text hosts, cors_origins, proxies;
    uint32_t log_format, log_level, unready_seconds, drain_seconds, edge_seconds;
    uint32_t memory_cache_mb, disk_cache_mb, disk_queue_mb;
    uint32_t max_worlds, max_connections, address_connections;
    uint32_t request_kb, arena_kb, layout_kb, header_kb, send_kb;
    uint32_t batch_tiles, tiles_in_flight, tiles_at_once;
    uint32_t requests_in_flight, query_work;
    uint32_t edit_volume, edit_queue, edit_cache_mb;
    uint32_t client_work_ms, client_edit_volume;
    uint32_t max_views, view_tiles;
    uint32_t hello_seconds, idle_seconds, http_seconds;
    karst_isa isa;
    bool wants_help, wants_version;
    const char *words[2]; /* A command and its file, if the command line has them. */
} karstd_config;

/* Defaults, then the file that --config names, then the environment, then flags. */
karst_status karstd_config_read(karstd_config *config, int argc, char **argv,
                                karst_problem *problem);

void karstd_config_print_help(void);

#endif
