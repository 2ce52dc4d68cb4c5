/* Flags, file keys, variables, help and the manual all follow this table of settings. */
#ifndef KARSTD_SETTINGS_H
#define KARSTD_SETTINGS_H

#include "server/config.h"

typedef enum karstd_setting_kind {
    KARSTD_NUMBER,
    KARSTD_ADDRESS,
    KARSTD_CHOICE, /* The value is kept as the word's index in `words`. */
    KARSTD_SWITCH, /* This is a choice whose flag alone means "true". */
    KARSTD_FOLDER, /* This and the rest are text, which may be empty if the default is. */
    KARSTD_FILE_NAME,
    KARSTD_TEXT,
    KARSTD_LIST /* karst_list_has reads this. It may always be empty. */
} karstd_setting_kind;

typedef struct karstd_setting {
    const char *key; /* A file names it so. The flag and the variable are spelled from this. */
    size_t offset;
    karstd_setting_kind kind;
    uint32_t min, max;
    const char *fallback, *help;
    const char *const *words; /* The list ends with NULL. */
} karstd_setting;

enum {
    KARSTD_SETTINGS_MAX = 64
};

extern const karstd_setting karstd_setting_table[];
extern const size_t karstd_setting_count;

#endif
