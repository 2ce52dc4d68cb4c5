/* This file parses the command line. Flags may stand anywhere, and what looks like a negative
 * number is no flag. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "runtime/layout/suggest.h"
#include "tools/cli/command.h"

const cli_flag cli_json_flag = {"--json", NULL, NULL, "print the result or the error as JSON"};
const cli_flag cli_help_flag = {"--help", "-h", NULL, "show this help"};
const cli_flag cli_version_flag = {"--version", NULL, NULL, "show the version"};

enum {
    WORDS_MAX = 32
};

/* The command line is cut into plain words and flags before the command is known. */
typedef struct words {
    const char *plain[WORDS_MAX];
    int plain_count;
    struct {
        char name[64];
        const char *value;
    } flags[WORDS_MAX];
    int flag_count;
    bool too_many;
} words;

cli_flag cli_flag_at(const cli_command *command, int slot)
{
    static const char *const values[] = {[KARST_MEMBER_KIND] = "NAME",
                                         [KARST_MEMBER_POINT] = "X,Y,Z",
                                         [KARST_MEMBER_SIZE] = "X,Y,Z",
                                         [KARST_MEMBER_DIRECTION] = "X,Y,Z",
                                         [KARST_MEMBER_LENGTH] = "N",
                                         [KARST_MEMBER_OPTIONAL_LENGTH] = "N",
                                         [KARST_MEMBER_ANGLE] = "DEGREES",
                                         [KARST_MEMBER_MATERIAL] = "NAME",
                                         [KARST_MEMBER_MATERIALS] = "NAME,...",
                                         [KARST_MEMBER_CHOICE] = "NAME",
                                         [KARST_MEMBER_ID] = "ID"};
    if (slot >= KARST_MEMBERS_MAX) {
        const cli_flag *own = command->flags[slot - KARST_MEMBERS_MAX];
        return own ? *own : (cli_flag){0};
    }
    const karst_member *member = command->members ? command->members(slot) : NULL;
    return member ? (cli_flag){member->flag, NULL, values[member->type], member->help}
                  : (cli_flag){0};
}

const char *cli_value(const cli_call *call, const cli_flag *flag)
{
    for (int i = 0; i < CLI_FLAGS_MAX; i++) {
        if (call->command->flags[i] == flag)
            return call->values[KARST_MEMBERS_MAX + i];
    }
    return NULL;
}

const char *cli_verb(const cli_command *command, const char *group)
{
    size_t length = strlen(group);
    bool in_group = strncmp(command->name, group, length) == 0 && command->name[length] == ' ';
    return in_group ? command->name + length + 1 : NULL;
}

static bool is_called(const cli_flag *flag, const char *name)
{
    return strcmp(flag->name, name) == 0 || (flag->brief && strcmp(flag->brief, name) == 0);
}

static int find_flag(const cli_command *command, const char *name)
{
    for (int i = 0; i < CLI_SLOTS; i++) {
        cli_flag flag = cli_flag_at(command, i);
        if (flag.name && is_called(&flag, name))
            return i;
    }
    return -1;
}

static cli_flag find_any_flag(const cli_command *const *table, const char *name)
{
    for (; *table; table++) {
        int index = find_flag(*table, name);
        if (index >= 0)
            return cli_flag_at(*table, index);
    }
    return (cli_flag){0};
}

static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

static bool take_common_flag(const char *word, cli_call *call)
{
    bool *set = is_called(&cli_json_flag, word)      ? &call->json
                : is_called(&cli_help_flag, word)    ? &call->help
                : is_called(&cli_version_flag, word) ? &call->version
                                                     : NULL;
    if (set)
        *set = true;
    return set != NULL;
}

/* This returns true if the flag took `next` as its value. */
static bool take_flag(const cli_command *const *table, const char *word, const char *next,
                      words *line)
{
    int at = line->flag_count++;
    size_t length = strcspn(word, "=");
    (void)snprintf(line->flags[at].name, sizeof line->flags[at].name, "%.*s", (int)length, word);
    cli_flag flag = find_any_flag(table, line->flags[at].name);
    bool takes_next = !word[length] && flag.value && next && !looks_like_flag(next);
    if (word[length] || takes_next)
        line->flags[at].value = takes_next ? next : word + length + 1;
    return takes_next;
}

static void cut(const cli_command *const *table, int argc, char **argv, words *line, cli_call *call)
{
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        bool is_flag = !flags_ended && looks_like_flag(argv[i]);
        if (is_flag && take_common_flag(argv[i], call))
            continue;
        if (is_flag && strcmp(argv[i], "--") == 0)
            flags_ended = true;
        else if (line->plain_count + line->flag_count == WORDS_MAX)
            line->too_many = true;
        else if (is_flag)
            i += take_flag(table, argv[i], argv[i + 1], line);
        else if (line->plain_count == 0 && strcmp(argv[i], "help") == 0)
            call->help = true;
        else
            line->plain[line->plain_count++] = argv[i];
    }
}

static karst_status unknown_command(const cli_command *const *table, const words *line,
                                    cli_call *call)
{
    const char *group = call->group;
    const char *typed = line->plain[group ? 1 : 0];
    karst_suggestion nearest = karst_suggest_for(typed);
    for (; *table; table++) {
        char first[32];
        const char *name = (*table)->name;
        (void)snprintf(first, sizeof first, "%.*s", (int)strcspn(name, " "), name);
        const char *offer = group ? cli_verb(*table, group) : first;
        if (offer)
            karst_suggest_offer(&nearest, offer);
    }
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "there is no command '%s%s%.64s'%s",
                      group ? group : "", group ? " " : "", typed,
                      nearest.hint[0] ? nearest.hint : "; 'karst --help' lists them");
}

/* This returns the number of plain words that name the command, or 0 if there is none. */
static int find_command(const cli_command *const *table, const words *line, cli_call *call)
{
    for (; *table && line->plain_count > 0; table++) {
        const char *verb = cli_verb(*table, line->plain[0]);
        if (verb)
            call->group = line->plain[0];
        bool two_words = verb && line->plain_count > 1 && strcmp(verb, line->plain[1]) == 0;
        if (two_words || strcmp((*table)->name, line->plain[0]) == 0) {
            call->command = *table;
            return two_words ? 2 : 1;
        }
    }
    return 0;
}

static karst_status unknown_flag(const char *name, cli_call *call)
{
    karst_suggestion nearest = karst_suggest_for(name);
    for (int i = 0; call->command && i < CLI_SLOTS; i++) {
        if (cli_flag_at(call->command, i).name)
            karst_suggest_offer(&nearest, cli_flag_at(call->command, i).name);
    }
    karst_suggest_offer(&nearest, cli_json_flag.name);
    karst_suggest_offer(&nearest, cli_help_flag.name);
    karst_suggest_offer(&nearest, cli_version_flag.name);
    if (nearest.name && strcmp(nearest.name, name) == 0)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s takes no value", name);
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "'%s' has no flag '%s'%s",
                      call->command ? call->command->name : "karst", name, nearest.hint);
}

static karst_status set_flag(const char *name, const char *value, cli_call *call)
{
    int index = call->command ? find_flag(call->command, name) : -1;
    if (index < 0)
        return unknown_flag(name, call);
    cli_flag flag = cli_flag_at(call->command, index);
    if (call->values[index])
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s is given twice", flag.name);
    if (flag.value && !value)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s needs a value: %s %s", name,
                          name, flag.value);
    if (!flag.value && value)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "%s is a switch, without a value",
                          name);
    call->values[index] = value ? value : "";
    return KARST_OK;
}

static karst_status set_arguments(const words *line, int first, cli_call *call)
{
    const cli_command *command = call->command;
    int count = line->plain_count - first;
    bool too_many = line->too_many || count > command->most_arguments;
    if (too_many || count < command->least_arguments)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "too %s arguments; usage: karst %s%s%s", too_many ? "many" : "few",
                          command->name, command->arguments[0] ? " " : "", command->arguments);
    for (int i = first; i < line->plain_count; i++)
        call->arguments[call->argument_count++] = line->plain[i];
    return KARST_OK;
}

karst_status cli_parse(const cli_command *const *table, int argc, char **argv, cli_call *call)
{
    words line = {0};
    cut(table, argc, argv, &line, call);
    int command_words = find_command(table, &line, call);
    if (!call->command && line.plain_count > (call->group ? 1 : 0))
        return unknown_command(table, &line, call);
    if (call->help || call->version)
        return KARST_OK;
    for (int i = 0; i < line.flag_count; i++) {
        bool judged = call->command || !find_any_flag(table, line.flags[i].name).name;
        if (judged && set_flag(line.flags[i].name, line.flags[i].value, call) != KARST_OK)
            return call->problem.status;
    }
    if (!call->command)
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "a command is missing; 'karst %s%s--help' lists them",
                          call->group ? call->group : "", call->group ? " " : "");
    return set_arguments(&line, command_words, call);
}
