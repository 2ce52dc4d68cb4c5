/* The table of settings. Flags, file keys, variables, help and the manual all follow it. */
#ifndef KARSTD_SETTINGS_H
#define KARSTD_SETTINGS_H

#include "server/config.h"

typedef enum karstd_setting_kind {
    KARSTD_NUMBER,
    KARSTD_ADDRESS,
    KARSTD_CHOICE, /* Kept as the word's place in `words`. */
    KARSTD_SWITCH, /* A choice whose flag alone means "true". */
    KARSTD_FOLDER, /* This and the rest are text, which may be empty if the default is. */
    KARSTD_FILE_NAME,
    KARSTD_TEXT,
    KARSTD_LIST /* For karst_list_has. It may always be empty. */
} karstd_setting_kind;

typedef struct karstd_setting {
    const char *key; /* In a file. The flag and the variable are spelled from it. */
    size_t offset;
    karstd_setting_kind kind;
    uint32_t min, max;
    const char *fallback, *help;
    const char *const *words; /* Ends with NULL. */
} karstd_setting;

enum {
    KARSTD_SETTINGS_MAX = 64
};

extern const karstd_setting karstd_setting_table[];
extern const size_t karstd_setting_count;

#endif
