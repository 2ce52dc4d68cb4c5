/* Queries, props and manifests. A worker reads the body, too. */
#include "server/http/routes.h"

#include "base/process.h"
#include "runtime/layout/requests.h"
#include "runtime/worlds/lookup.h"

typedef struct survey_errand {
    karstd_errand errand;
    karst_lookup lookup;
    karst_buffer body;
    uint32_t work_limit;
} survey_errand;

static karst_status run(karstd_errand *errand, const karstd_errand_view *view, karst_buffer *text,
                        karst_problem *problem)
{
    survey_errand *asked = KARSTD_OWNER(errand, survey_errand, errand);
    karst_lookup *lookup = &asked->lookup;
    const karst_plan *plan = view->terrain->plan;
    if ((lookup->kind == KARST_LOOKUP_QUERIES &&
         karst_queries_read("body", asked->body.bytes, asked->body.size, &lookup->queries,
                            problem) != KARST_OK) ||
        karst_lookup_check(lookup, plan, asked->work_limit, problem) != KARST_OK ||
        karst_lookup_run(lookup, view->terrain, karst_codec_scratch(view->codec), problem) !=
            KARST_OK)
        return problem->status;
    if (lookup->kind == KARST_LOOKUP_MANIFEST)
        karstd_append(text, lookup->result.bytes, lookup->result.size);
    else if (!karst_json_print(karst_json_lookup(lookup, karst_legend_of(plan), view->revision),
                               false, text))
        karstd_out_of("memory");
    return KARST_OK;
}

static void release(karstd_errand *errand)
{
    survey_errand *asked = KARSTD_OWNER(errand, survey_errand, errand);
    karst_lookup_free(&asked->lookup);
    karst_buffer_free(&asked->body);
    free(asked);
}

static karst_status start(karstd_exchange *exchange, const char *name, karst_lookup_kind kind,
                          karst_problem *problem)
{
    const char *names[] = {KARSTD_WORLD_PARAMETERS, kind == KARST_LOOKUP_QUERIES ? NULL : "from",
                           "to", NULL};
    const char *values[sizeof names / sizeof *names] = {0};
    karst_lookup lookup = {.kind = kind};
    if (karstd_read_query(&exchange->target, names, values, problem) != KARST_OK ||
        (names[2] &&
         karst_parse_region(&names[2], &values[2], &lookup.region, problem) != KARST_OK))
        return problem->status;
    karstd_world *world = karstd_read_world(exchange, name, problem);
    if (!world)
        return problem->status;
    survey_errand *asked = karstd_alloc(sizeof *asked);
    *asked = (survey_errand){{run, release},
                             lookup,
                             exchange->request.body,
                             exchange->service->config->runtime.query_work};
    exchange->request.body = (karst_buffer){0};
    karstd_respond_by_errand(exchange, world, &asked->errand);
    return KARST_OK;
}

karst_status karstd_http_post_queries(karstd_exchange *exchange, char **parts,
                                      karst_problem *problem)
{
    return start(exchange, parts[0], KARST_LOOKUP_QUERIES, problem);
}

karst_status karstd_http_get_props(karstd_exchange *exchange, char **parts, karst_problem *problem)
{
    return start(exchange, parts[0], KARST_LOOKUP_PROPS, problem);
}

karst_status karstd_http_get_manifest(karstd_exchange *exchange, char **parts,
                                      karst_problem *problem)
{
    return start(exchange, parts[0], KARST_LOOKUP_MANIFEST, problem);
}
