#include "server/config_file.h"

#include "base/files.h"
#include "base/process.h"
#include "runtime/layout/document.h"

enum {
    FILE_MAX = 64 << 10
};

static karst_status take_pair(const karst_entry *pair, karstd_take_pair *take, void *context,
                              karst_problem *problem)
{
    const karst_item *value = pair->value;
    karst_buffer text = {0};
    bool is_flat = value->kind != KARST_ITEM_MAPPING && value->kind != KARST_ITEM_NULL;
    karstd_print(&text, "%s", value->text);
    for (size_t i = 0; i < value->count; i++) {
        is_flat &= value->entries[i].value->kind == KARST_ITEM_SCALAR;
        karstd_print(&text, "%s,", value->entries[i].value->text);
    }
    karst_status status =
        is_flat ? take(context, pair->key->text, (const char *)text.bytes,
                       value->kind == KARST_ITEM_LIST, problem)
                : karst_fail(problem, KARST_ERR_BAD_REQUEST, "%s needs one value, not %s",
                             pair->key->text, karst_item_phrase(value).text);
    karst_buffer_free(&text);
    return status;
}

static karst_status take_pairs(const karst_document *document, karstd_take_pair *take,
                               void *context)
{
    const karst_item *root = document->root;
    if (!root || root->kind == KARST_ITEM_NULL)
        return KARST_OK;
    if (root->kind != KARST_ITEM_MAPPING)
        return karst_document_fail(document, root->place, "expected lines such as 'workers: 4'");
    for (const karst_entry *pair = root->entries; pair < root->entries + root->count; pair++) {
        karst_problem problem;
        if (take_pair(pair, take, context, &problem) != KARST_OK)
            return karst_document_fail(document, pair->key->place, "%s", problem.message);
    }
    return KARST_OK;
}

karst_status karstd_config_file_read(const char *path, karstd_take_pair *take, void *context,
                                     karst_problem *problem)
{
    karst_buffer text = {0};
    karst_status status = karst_file_read(path, FILE_MAX, &text, problem);
    karst_document document = {.file_name = path, .problem = problem};
    if (status == KARST_OK)
        status = karst_document_read(&document, text.bytes, text.size);
    if (status == KARST_OK)
        status = take_pairs(&document, take, context);
    karst_document_free(&document);
    karst_buffer_free(&text);
    return status;
}
