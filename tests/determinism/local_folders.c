/* local_folders FOLDER: checks what libkarst-local leaves to the operating system, which is paths
 * in UTF-8 and the folder's lock. It prints the status of each step. */
#include <stdio.h>

#include "karst_local.h"

static karst_local *open_save(const char *parent, uint32_t must_exist)
{
    char folder[1024];
    (void)snprintf(folder, sizeof folder, "%s/H\xc3\xb6hle \xe6\xb4\x9e", parent);
    karst_local_def def = {sizeof def, .folder = folder, .must_exist = must_exist};
    karst_local *local = NULL;
    karst_status status = karst_local_open(&def, &local, NULL);
    printf("%s ", status == KARST_OK ? "open" : karst_status_code(status));
    return local;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    karst_local_close(open_save(argv[1], 1));
    karst_local *first = open_save(argv[1], 0);
    karst_local_close(open_save(argv[1], 0));
    karst_local_close(first);
    karst_local_close(open_save(argv[1], 1));
    return 0;
}
