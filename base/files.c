#include "base/files.h"

#include <errno.h>
#include <string.h>

enum {
    CHUNK = 1 << 16
};

static karst_status unreadable(const char *name, karst_problem *problem)
{
    return karst_fail(problem, KARST_ERR_STORAGE, "cannot read %s: %s", name, strerror(errno));
}

karst_status karst_file_read_open(FILE *file, const char *name, size_t limit, karst_buffer *content,
                                  karst_problem *problem)
{
    do {
        uint8_t *room = karst_buffer_reserve(content, CHUNK + 1);
        if (!room)
            return karst_fail(problem, KARST_ERR_NO_MEMORY, "no memory to read %s", name);
        content->size += fread(room, 1, CHUNK, file);
        content->bytes[content->size] = '\0';
        if (ferror(file))
            return unreadable(name, problem);
        if (content->size > limit)
            return karst_fail(problem, KARST_ERR_TOO_LARGE, "%s is over the limit of %zu bytes",
                              name, limit);
    } while (!feof(file));
    return KARST_OK;
}

karst_status karst_file_read(const char *path, size_t limit, karst_buffer *content,
                             karst_problem *problem)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return unreadable(path, problem);
    karst_status status = karst_file_read_open(file, path, limit, content, problem);
    (void)fclose(file);
    return status;
}
