#include <stdio.h>
#include <string.h>

#include "tools/cli/command.h"

enum {
    USAGE_WIDTH = 22 /* A flag that fills this column has its help on the next line. */
};

static void print_flag(const cli_flag *flag, const char *fallback)
{
    char usage[64];
    (void)snprintf(usage, sizeof usage, "%s%s%s %s", flag->brief ? flag->brief : "",
                   flag->brief ? ", " : "", flag->name, flag->value ? flag->value : "");
    if (strlen(usage) < USAGE_WIDTH)
        printf("  %-*s%s", USAGE_WIDTH, usage, flag->help);
    else
        printf("  %s\n  %*s%s", usage, USAGE_WIDTH, "", flag->help);
    for (int32_t i = 0; flag->choice && flag->choice(i); i++)
        printf(", %s", flag->choice(i));
    if (fallback)
        printf(" (default %s)", fallback);
    printf("\n");
}

static void print_kinds(const karst_member *member)
{
    printf("Values of %s:\n", member->flag);
    for (int32_t number = 1; member->kind(number); number++)
        printf("  %-10s%s\n", member->kind(number)->name, member->kind(number)->help);
    printf("\n");
}

static void print_command(const cli_command *command)
{
    printf("Usage: karst %s %s%s[FLAGS]\n\n%s.\n\n%s\n", command->name, command->arguments,
           command->arguments[0] ? " " : "", command->summary, command->details);
    for (int i = 0; command->members && command->members(i); i++) {
        if (command->members(i)->kind)
            print_kinds(command->members(i));
    }
    printf("Flags:\n");
    for (int i = 0; i < CLI_SLOTS; i++) {
        cli_flag flag = cli_flag_at(command, i);
        if (flag.name)
            print_flag(&flag, i < KARST_MEMBERS_MAX ? command->members(i)->flag_default : NULL);
    }
}

static void print_table(const cli_command *const *table, const char *group)
{
    printf("Usage: karst COMMAND [ARGUMENTS] [FLAGS]\n\n"
           "Manages the worlds of a Karst server or data folder, and saves terrain to files.\n"
           "'karst COMMAND --help' tells more.\n\nCommands:\n");
    for (; *table; table++) {
        if (!group || cli_verb(*table, group))
            printf("  %-22s%s\n", (*table)->name, (*table)->summary);
    }
    printf("\nFlags:\n");
}

void cli_print_help(const cli_command *const *table, const cli_call *call)
{
    if (call->command)
        print_command(call->command);
    else
        print_table(table, call->group);
    print_flag(&cli_json_flag, NULL);
    print_flag(&cli_help_flag, NULL);
    print_flag(&cli_version_flag, NULL);
}
