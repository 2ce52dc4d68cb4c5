#include "server/config_file.h"

#include <errno.h>
#include <string.h>

#include "proto/layout/document.h"
#include "server/base/process.h"

enum {
    FILE_MAX = 64 << 10
};

static karst_status take_pairs(const karst_document *document, karstd_take_pair *take,
                               void *context)
{
    const karst_item *root = document->root;
    if (!root || root->kind == KARST_ITEM_NULL)
        return KARST_OK;
    if (root->kind != KARST_ITEM_MAPPING)
        return karst_document_fail(document, root->place, "expected lines such as 'workers: 4'");
    for (const karst_entry *pair = root->entries; pair < root->entries + root->count; pair++) {
        if (pair->value->kind != KARST_ITEM_SCALAR)
            return karst_document_fail(document, pair->key->place, "%s needs one value, not %s",
                                       pair->key->text, karst_item_phrase(pair->value).text);
        karst_problem problem;
        if (take(context, pair->key->text, pair->value->text, &problem) != KARST_OK)
            return karst_document_fail(document, pair->key->place, "%s", problem.message);
    }
    return KARST_OK;
}

karst_status karstd_config_file_read(const char *path, karstd_take_pair *take, void *context,
                                     karst_problem *problem)
{
    char text[FILE_MAX + 1];
    FILE *stream = fopen(path, "rb");
    size_t size = stream ? fread(text, 1, sizeof text, stream) : 0;
    karst_status status = KARST_OK;
    if (!stream || ferror(stream))
        status =
            karst_fail(problem, KARST_ERR_STORAGE, "cannot read %s: %s", path, strerror(errno));
    else if (size > FILE_MAX)
        status = karst_fail(problem, KARST_ERR_TOO_LARGE, "%s is over %d bytes", path, FILE_MAX);
    if (stream)
        (void)fclose(stream);
    karst_document document = {.file_name = path, .problem = problem};
    if (status == KARST_OK)
        status = karst_document_read(&document, text, size);
    if (status == KARST_OK)
        status = take_pairs(&document, take, context);
    karst_document_free(&document);
    return status;
}
