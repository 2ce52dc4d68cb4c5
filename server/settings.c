#include "server/settings.h"

#include <assert.h>

#include "proto/access/token.h"

#define FIELD(name) #name, offsetof(karstd_config, name)
#define RUNTIME_ROW(name, min, max, fallback, help) \
    {#name, offsetof(karstd_config, runtime.name), KARSTD_NUMBER, min, max, #fallback, help},

static const char *const SWITCH_WORDS[] = {"false", "true", NULL};
static const char *const LOG_FORMATS[] = {"text", "json", NULL};

const karstd_setting karstd_setting_table[] = {
    {FIELD(data), KARSTD_FOLDER, 0, 0, "./karst-data", "The folder for worlds.db and cache.db."},
    {FIELD(database), KARSTD_TEXT, 0, 0, "",
     "A postgres:// URL, for worlds that several nodes share. There is then no worlds.db."},
    {FIELD(database_seconds), KARSTD_NUMBER, 2, 3600, "10",
     "Seconds of silence after which PostgreSQL counts as away."},
    {FIELD(viewer), KARSTD_FOLDER, 0, 0, "viewer",
     "The viewer's files. A relative path starts at karstd's own folder."},
    {FIELD(listen), KARSTD_ADDRESS, 0, 0, "127.0.0.1:7700",
     "The TCP protocol's address. Port 0 picks a free one."},
    {FIELD(http), KARSTD_ADDRESS, 0, 0, "127.0.0.1:7701",
     "The HTTP address. Port 0 picks a free one."},
    {FIELD(token_keys), KARSTD_FILE_NAME, 0, 0, "",
     "The public keys that tokens are signed for. Without them everyone is an admin."},
    {FIELD(audience), KARSTD_TEXT, 0, 0, KARST_DEFAULT_AUDIENCE, "What a token's aud must name."},
    {FIELD(public_worlds), KARSTD_LIST, 0, 0, "", "Worlds that anyone may read, without a token."},
    {FIELD(tcp_key), KARSTD_FILE_NAME, 0, 0, "",
     "The private key for TCP. With it, every TCP connection is encrypted."},
    {FIELD(tls_cert), KARSTD_FILE_NAME, 0, 0, "",
     "The certificate chain. With it, the HTTP port speaks TLS."},
    {FIELD(tls_key), KARSTD_FILE_NAME, 0, 0, "", "That certificate's private key."},
    {FIELD(insecure), KARSTD_SWITCH, 0, 0, "false",
     "Listen beyond loopback even without token_keys.", SWITCH_WORDS},
    {FIELD(hosts), KARSTD_LIST, 0, 0, "",
     "Names beside localhost that a server without token_keys answers to."},
    {FIELD(cors_origins), KARSTD_LIST, 0, 0, "",
     "Origins whose pages may use the server, as in https://play.example.com."},
    {FIELD(proxies), KARSTD_LIST, 0, 0, "127.0.0.1,::1",
     "Addresses that stand for many clients, and have no limits of their own."},
    {FIELD(log_format), KARSTD_CHOICE, 0, 0, "text", "How the log on standard error is written.",
     LOG_FORMATS},
    {FIELD(log_level), KARSTD_CHOICE, 0, 0, "info",
     "The least that is logged. debug adds each session.", karstd_level_names},
    {FIELD(unready_seconds), KARSTD_NUMBER, 0, 3600, "0",
     "Seconds after SIGTERM in which only /readyz fails, for a balancer to notice."},
    {FIELD(drain_seconds), KARSTD_NUMBER, 0, 3600, "10",
     "Seconds after those for requests that are under way to finish."},
    {FIELD(edge_seconds), KARSTD_NUMBER, 0, 86400, "0",
     "Seconds for which a shared cache may serve a public tile without asking."},
    {FIELD(max_connections), KARSTD_NUMBER, 1, 1 << 20, "4096",
     "Open connections on each of the two ports."},
    {FIELD(address_connections), KARSTD_NUMBER, 1, 1 << 20, "256",
     "Open connections from one address, or one /64 of IPv6."},
    {FIELD(header_kb), KARSTD_NUMBER, 2, 32, "8", "KiB of headers in one HTTP request."},
    {FIELD(hello_seconds), KARSTD_NUMBER, 1, 3600, "10",
     "Seconds that a session has for its handshake and hello."},
    {FIELD(http_seconds), KARSTD_NUMBER, 1, 3600, "60",
     "Seconds that an HTTP client may idle, or take to send or read."},
    KARSTD_SETTINGS(RUNTIME_ROW)};

const size_t karstd_setting_count = sizeof karstd_setting_table / sizeof *karstd_setting_table;
static_assert(sizeof karstd_setting_table / sizeof *karstd_setting_table <= KARSTD_SETTINGS_MAX,
              "too many");
