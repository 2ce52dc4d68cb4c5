#include "server/config_file.h"

#include <errno.h>
#include <stdbool.h>
#include <yaml.h>

#include "server/base/process.h"

typedef struct reader {
    karstd_take_pair *take;
    void *context;
    yaml_mark_t place; /* Of whatever is being read. */
    karst_problem problem;
} reader;

static const char *text_of(const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return NULL;
    const char *text = (const char *)node->data.scalar.value;
    return strlen(text) == node->data.scalar.length ? text : NULL;
}

static karst_status read_pairs(reader *file, yaml_document_t *document)
{
    const yaml_node_t *root = yaml_document_get_root_node(document);
    if (!root || (text_of(root) && !text_of(root)[0]))
        return KARST_OK;
    file->place = root->start_mark;
    if (root->type != YAML_MAPPING_NODE)
        return karst_fail(&file->problem, KARST_ERR_BAD_REQUEST,
                          "expected lines such as 'workers: 4'");
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(document, pair->key);
        const char *value = text_of(yaml_document_get_node(document, pair->value));
        file->place = key->start_mark;
        if (!text_of(key) || !value)
            return karst_fail(&file->problem, KARST_ERR_BAD_REQUEST,
                              "a setting is one name and one plain value, such as 'workers: 4'");
        if (file->take(file->context, text_of(key), value, &file->problem) != KARST_OK)
            return file->problem.status;
    }
    return KARST_OK;
}

static karst_status read_documents(reader *file, yaml_parser_t *parser)
{
    for (bool more = true; more;) {
        yaml_document_t document;
        if (!yaml_parser_load(parser, &document)) {
            file->place = parser->problem_mark;
            return karst_fail(&file->problem, KARST_ERR_BAD_REQUEST, "not readable as YAML: %s",
                              parser->problem ? parser->problem : "out of memory");
        }
        more = yaml_document_get_root_node(&document) != NULL;
        karst_status status = read_pairs(file, &document);
        yaml_document_delete(&document);
        if (status != KARST_OK)
            return status;
    }
    return KARST_OK;
}

karst_status karstd_config_file_read(const char *path, karstd_take_pair *take, void *context,
                                     karst_problem *problem)
{
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return karst_fail(problem, KARST_ERR_STORAGE, "cannot read %s: %s", path, strerror(errno));
    reader file = {.take = take, .context = context};
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        karstd_out_of("memory");
    yaml_parser_set_input_file(&parser, stream);
    karst_status status = read_documents(&file, &parser);
    yaml_parser_delete(&parser);
    (void)fclose(stream);
    if (status == KARST_OK)
        return status;
    return karst_fail(problem, status, "%s:%zu:%zu: %s", path, file.place.line + 1,
                      file.place.column + 1, file.problem.message);
}
