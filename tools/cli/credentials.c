/* This file is `karst keygen` and `karst token`. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "proto/access/token.h"
#include "proto/values.h"
#include "tools/cli/numbers.h"
#include "tools/cli/report.h"

static const cli_flag tcp_flag = {"--tcp", NULL, NULL, "make the server's key for encrypted TCP"};

/* A key that is there may be in use, so no file is ever replaced. */
static karst_status save_new(cli_call *call, const char *path, mode_t mode, const char *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, mode);
    bool saved = file >= 0 && dprintf(file, "%s", text) > 0 && fsync(file) == 0;
    if (!saved)
        karst_fail(&call->problem, KARST_ERR_STORAGE, "cannot create %s: %s", path,
                   strerror(errno));
    if (file >= 0 && !saved)
        unlink(path);
    if (file >= 0)
        close(file);
    return saved ? KARST_OK : call->problem.status;
}

static karst_status run_keygen(cli_call *call)
{
    char private_path[PATH_MAX], public_path[PATH_MAX];
    (void)snprintf(private_path, sizeof private_path, "%s.key", call->arguments[0]);
    (void)snprintf(public_path, sizeof public_path, "%s.pub", call->arguments[0]);
    uint8_t secret[KARST_KEY_SIZE], public_key[KARST_KEY_SIZE], pair[crypto_sign_SECRETKEYBYTES];
    randombytes_buf(secret, sizeof secret);
    crypto_sign_seed_keypair(public_key, pair, secret);
    bool for_tcp = cli_value(call, &tcp_flag) != NULL;
    karst_key_text public_text =
        for_tcp ? karst_key_pin(secret) : karst_key_print(KARST_VERIFYING_KEY, public_key);
    if (save_new(call, private_path, 0600,
                 karst_key_print(for_tcp ? KARST_TCP_KEY : KARST_SIGNING_KEY, secret).text) !=
        KARST_OK)
        return call->problem.status;
    if (save_new(call, public_path, 0666, public_text.text) != KARST_OK) {
        unlink(private_path);
        return call->problem.status;
    }
    json_t *made = json_pack("{so so}", "private", cli_json_text(private_path), "public",
                             cli_json_text(public_path));
    return cli_print_record(
        call, for_tcp ? karst_json_with(made, "server_key", json_string(public_text.text)) : made);
}

static const cli_flag key_flag = {"--key", NULL, "FILE", "the private key of karst keygen"};
static const cli_flag worlds_flag = {"--worlds", NULL, "A,B",
                                     "names, which may end in * (default *)"};
static const cli_flag rights_flag = {"--rights", NULL, "A,B",
                                     "of read, replicate, edit and admin (default read)"};
static const cli_flag life_flag = {"--seconds", NULL, "N", "until it expires (default 3600)"};
static const cli_flag audience_flag = {"--audience", NULL, "NAME",
                                       "the server's (default " KARST_DEFAULT_AUDIENCE ")"};

static json_t *list_of(const cli_call *call, const cli_flag *flag, const char *fallback)
{
    const char *list = cli_value(call, flag) ? cli_value(call, flag) : fallback;
    json_t *items = json_array();
    for (size_t length; (length = karst_list_next(&list)); list += length)
        items = karst_json_append(items, json_stringn(list, length));
    return items;
}

static const cli_flag ops_flag = {"--ops", NULL, "A,B", "limits its strokes to these ops"};
static const cli_flag adds_flag = {"--adds", NULL, "A,B", "limits the materials that it may add"};
static const cli_flag removes_flag = {"--removes", NULL, "A,B", "and those that it may remove"};
static const cli_flag size_flag = {"--size", NULL, "VOXELS",
                                   "limits each edit to a cube of this side"};
static const cli_flag boxes_flag = {"--boxes", NULL, "'X,Y,Z:X,Y,Z ...'",
                                    "limits its edits to these, each between two corners"};

/* The list becomes NULL without memory. */
static karst_status read_boxes(cli_call *call, const char *text, json_t **list)
{
    static const char *const what[] = {"a first corner in --boxes", "a second, after ':'"};
    for (size_t length; text += strspn(text, " "), (length = strcspn(text, " ")); text += length) {
        char first[128];
        (void)snprintf(first, sizeof first, "%.*s", (int)length, text);
        char *second = strchr(first, ':');
        if (second)
            *second++ = '\0';
        karst_region box;
        if (karst_parse_region(what, (const char *[]){first, second}, &box, &call->problem) !=
            KARST_OK)
            return call->problem.status;
        *list = karst_json_append(*list, karst_json_region(&box));
    }
    return KARST_OK;
}

/* Each flag has the name of its key. `*limits` becomes NULL if one is not UTF-8. */
static karst_status read_limits(cli_call *call, json_t **limits)
{
    static const cli_flag *const lists[] = {&ops_flag, &adds_flag, &removes_flag, NULL};
    for (const cli_flag *const *flag = lists; *flag; flag++) {
        if (cli_value(call, *flag))
            *limits = karst_json_with(*limits, (*flag)->name + 2, list_of(call, *flag, ""));
    }
    int64_t size = 0;
    if (cli_integer(call, &size_flag, 1, KARST_WORLD_EDGE, &size) != KARST_OK)
        return call->problem.status;
    if (size)
        *limits = karst_json_with(*limits, "size", json_integer(size));
    if (!cli_value(call, &boxes_flag))
        return KARST_OK;
    json_t *boxes = json_array();
    karst_status status = read_boxes(call, cli_value(call, &boxes_flag), &boxes);
    *limits = karst_json_with(*limits, "boxes", boxes);
    return status;
}

static bool may_edit(const cli_call *call)
{
    const char *rights = cli_value(call, &rights_flag);
    return rights && (strstr(rights, "edit") || strstr(rights, "admin"));
}

static karst_status mint(cli_call *call, const karst_keys *keys, int64_t seconds,
                         karst_buffer *token)
{
    json_t *limits = json_object();
    karst_status status = read_limits(call, &limits);
    if (status == KARST_OK && json_object_size(limits) > 0 && !may_edit(call))
        status = karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                            "--%s limits edits, which this token may not make; add --rights edit",
                            json_object_iter_key(json_object_iter(limits)));
    if (status != KARST_OK) {
        json_decref(limits);
        return status;
    }
    const char *audience = cli_value(call, &audience_flag);
    json_t *claims = json_pack(
        "{ss ss sI so so}", "sub", call->arguments[0], "aud",
        audience ? audience : KARST_DEFAULT_AUDIENCE, "exp", (json_int_t)time(NULL) + seconds,
        "worlds", list_of(call, &worlds_flag, "*"), "rights", list_of(call, &rights_flag, "read"));
    if (limits && json_object_size(limits) == 0)
        json_decref(limits);
    else
        claims = karst_json_with(claims, KARST_LIMITS_CLAIM, limits);
    if (!claims)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "the claims must be UTF-8");
    status = karst_token_mint(claims, keys->keys[0], token, &call->problem);
    json_decref(claims);
    return status;
}

static karst_status run_token(cli_call *call)
{
    enum {
        SECONDS_MAX = 10 * 366 * 24 * 3600
    };
    int64_t seconds = 3600;
    const char *path = cli_value(call, &key_flag);
    karst_keys keys;
    if (!path)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "give --key FILE, a private key from `karst keygen`");
    if (cli_integer(call, &life_flag, 1, SECONDS_MAX, &seconds) != KARST_OK ||
        karst_keys_read(path, KARST_SIGNING_KEY, &keys, &call->problem) != KARST_OK)
        return call->problem.status;
    karst_buffer token = {0};
    karst_status status = mint(call, &keys, seconds, &token);
    if (status == KARST_OK && call->json)
        status = cli_print_json(call, json_pack("{ss}", "token", (const char *)token.bytes));
    else if (status == KARST_OK)
        printf("%s\n", (const char *)token.bytes);
    karst_buffer_free(&token);
    return status;
}

const cli_command cli_keygen = {
    .name = "keygen",
    .arguments = "NAME",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Make a key pair, as NAME.key and NAME.pub",
    .details = "For tokens, your backend keeps the .key and karstd gets the .pub (--token-keys).\n"
               "With --tcp, karstd keeps the .key (--tcp-key) and clients pin the .pub.\n\n"
               "  karst keygen tokens\n"
               "  karst keygen tcp --tcp\n",
    .flags = {&tcp_flag},
    .run = run_keygen,
};

const cli_command cli_token = {
    .name = "token",
    .arguments = "SUBJECT",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "Print a signed token",
    .details =
        "  karst token player-17 --key tokens.key --worlds 'demo,match-*' --rights edit\n"
        "  karst token player-17 --key tokens.key --rights edit --ops dig,fill --adds sand\n",
    .flags = {&key_flag, &worlds_flag, &rights_flag, &life_flag, &audience_flag, &ops_flag,
              &adds_flag, &removes_flag, &size_flag, &boxes_flag},
    .run = run_token,
};
