#include <stdio.h>

#include "tools/cli/command.h"

static void print_flag(const cli_flag *flag)
{
    char usage[64];
    (void)snprintf(usage, sizeof usage, "%s%s%s %s", flag->brief ? flag->brief : "",
                   flag->brief ? ", " : "", flag->name, flag->value ? flag->value : "");
    printf("  %-22s%s\n", usage, flag->help);
}

static void print_command(const cli_command *command)
{
    printf("Usage: karst %s %s%s[FLAGS]\n\n%s.\n\n%s\nFlags:\n", command->name, command->arguments,
           command->arguments[0] ? " " : "", command->summary, command->details);
    for (int i = 0; i < CLI_FLAGS_MAX && command->flags[i]; i++)
        print_flag(command->flags[i]);
}

static void print_table(const cli_command *const *table, const char *group)
{
    printf("Usage: karst COMMAND [ARGUMENTS] [FLAGS]\n\n"
           "Manages the worlds of a Karst server, and saves terrain to files.\n"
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
    print_flag(&cli_json_flag);
    print_flag(&cli_help_flag);
    print_flag(&cli_version_flag);
}
