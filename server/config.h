/* These are karstd's settings. The table in config.c gives the meaning, range and default of
 * each. */
#ifndef KARSTD_CONFIG_H
#define KARSTD_CONFIG_H

#include <stdbool.h>

#include "proto/values.h"
#include "runtime/env/settings.h"
#include "runtime/store/db.h"
#include "runtime/store/folder.h"
#include "server/log.h"

typedef char karstd_setting_text[KARSTD_PATH_SIZE];

enum {
    KARSTD_LOG_TEXT,
    KARSTD_LOG_JSON
};

typedef struct karstd_config {
    karstd_settings runtime;
    karstd_setting_text data, database, viewer;
    karst_address listen, http;
    uint32_t accept_loss, database_seconds;
    karstd_setting_text token_keys, audience, public_worlds, tcp_key, tls_cert, tls_key;
    uint32_t insecure;
    karstd_setting_text hosts, cors_origins, proxies;
    uint32_t log_format, log_level, unready_seconds, drain_seconds, edge_seconds;
    uint32_t max_connections, address_connections, header_kb;
    uint32_t hello_seconds, http_seconds;
    bool wants_help, wants_version;
    const char *words[2]; /* These are a command and its file, if the command line has them. */
} karstd_config;

/* Applies the defaults, then the file that --config names, then the environment, and then the
 * flags. */
karst_status karstd_config_read(karstd_config *config, int argc, char **argv,
                                karst_problem *problem);

void karstd_config_print_help(void);

/* Returns the database that the settings name, which the caller closes. It connects to nothing
 * yet. */
karstd_database *karstd_config_database(const karstd_config *config);

#endif
