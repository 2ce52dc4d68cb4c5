/* This file is `karst render`. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "runtime/worlds/products.h"
#include "tools/cli/numbers.h"
#include "tools/cli/output.h"
#include "tools/cli/render/frame.h"
#include "tools/cli/report.h"

static const cli_flag output_flag = {"--output", "-o", "FILE", "the .png to write"};
static const cli_flag view_flag = {"--view", NULL, "KIND",
                                   "perspective, section or map (default perspective)"};
static const cli_flag strate_flag = {"--strate", NULL, "NAME",
                                     "count --at from this strate's landing"};
static const cli_flag at_flag = {
    "--at", NULL, "X,Y,Z", "the eye, or the middle of the cut (default: standing on the landing)"};
static const cli_flag yaw_flag = {"--yaw", NULL, "DEGREES",
                                  "where to look, anticlockwise from x (default 90)"};
static const cli_flag pitch_flag = {"--pitch", NULL, "DEGREES",
                                    "how far to look up, in perspective (default 0)"};
static const cli_flag span_flag = {"--span", NULL, "N",
                                   "voxels across a section or a map (default 1024)"};
static const cli_flag distance_flag = {"--distance", NULL, "N",
                                       "how deep to look, in voxels (default: to suit the view)"};
static const cli_flag width_flag = {"--width", NULL, "N", "in pixels (default 1280)"};
static const cli_flag height_flag = {"--height", NULL, "N", "in pixels (default 720)"};
static const cli_flag lod_flag = {"--lod", NULL, "N",
                                  "one LOD throughout (default: by size on the screen)"};
static const cli_flag grid_flag = {"--grid", NULL, NULL, "draw the borders of tiles"};
static const cli_flag routes_flag = {"--routes", NULL, NULL, "draw the routes within 2048 voxels"};
static const cli_flag no_props_flag = {"--no-props", NULL, NULL, "draw the bare ground"};
static const cli_flag plain_flag = {"--plain", NULL, NULL,
                                    "neither hide seams nor blend materials"};

enum {
    PERSPECTIVE,
    SECTION,
    MAP
};

enum {
    PIXELS_MAX = 4096,
    LENGTH_MAX = 1 << 16,
    EYE_HEIGHT = 6,
    ABOVE_THE_PEAKS = 1024
};

typedef struct job {
    cli_source source;
    int view;
    int64_t width, height, lod;
    render_frame frame;
} job;

static karst_status place_eye(cli_call *call, const karst_plan *plan, double eye[3])
{
    const char *names[256 + 1] = {0};
    for (int32_t i = 0; karst_plan_strate(plan, i); i++)
        names[i] = karst_plan_strate(plan, i)->name;
    int strate = 0;
    eye[2] = EYE_HEIGHT;
    if (cli_choice(call, &strate_flag, names, &strate) != KARST_OK ||
        cli_triple(call, &at_flag, eye) != KARST_OK)
        return call->problem.status;
    if (cli_value(call, &strate_flag) || !cli_value(call, &at_flag))
        eye[2] += (double)karst_plan_strate(plan, strate)->landing / KARST_UNIT;
    return KARST_OK;
}

static karst_status set_camera(cli_call *call, job *work)
{
    const karst_plan *plan = work->source.terrain->plan;
    render_camera *camera = &work->frame.camera;
    if (place_eye(call, plan, camera->eye) != KARST_OK)
        return call->problem.status;
    bool outdoors =
        karst_plan_strate(plan, karst_plan_strate_at(plan, cli_fixed_point(camera->eye[2])))
            ->open_sky;
    const double distances[] = {[PERSPECTIVE] = outdoors ? 3000 : 900,
                                [SECTION] = 160,
                                [MAP] = outdoors ? 2 * ABOVE_THE_PEAKS : 300};
    double yaw = 90, pitch = 0, span = 1024, distance = distances[work->view];
    if (cli_real(call, &yaw_flag, -360, 360, &yaw) != KARST_OK ||
        cli_real(call, &pitch_flag, -90, 90, &pitch) != KARST_OK ||
        cli_real(call, &span_flag, 8, LENGTH_MAX, &span) != KARST_OK ||
        cli_real(call, &distance_flag, 1, LENGTH_MAX, &distance) != KARST_OK)
        return call->problem.status;
    camera->eye[2] += work->view == MAP && outdoors ? ABOVE_THE_PEAKS : 0;
    camera->parallel = work->view != PERSPECTIVE;
    camera->width = (int)work->width * RENDER_OVERSAMPLING;
    camera->height = (int)work->height * RENDER_OVERSAMPLING;
    /* In perspective the picture is 60 degrees high. */
    camera->scale = (float)(camera->parallel ? camera->width / span : camera->height * sqrt(3) / 2);
    camera->near = camera->parallel ? 0 : 0.25F;
    camera->far = (float)distance;
    render_camera_aim(camera, yaw, (const double[]){pitch, 0, -90}[work->view]);
    return KARST_OK;
}

static void draw_route(void *frame, int32_t strate, const karst_route *route)
{
    (void)strate;
    render_route(frame, route);
}

/* A map keeps to the heights that it shows. */
static void draw_routes(job *work)
{
    const render_camera *camera = &work->frame.camera;
    karst_region region;
    for (int axis = 0; axis < 3; axis++) {
        region.low[axis] =
            karst_within((int64_t)camera->eye[axis] - KARST_DESCRIBE_SPAN / 2, KARST_WORLD_EDGE);
        region.high[axis] =
            karst_within((int64_t)camera->eye[axis] + KARST_DESCRIBE_SPAN / 2, KARST_WORLD_EDGE);
    }
    const karst_plan *plan = work->source.terrain->plan;
    const karst_strate_info *strate =
        karst_plan_strate(plan, karst_plan_strate_at(plan, cli_fixed_point(camera->eye[2])));
    if (work->view == MAP) {
        region.low[2] = strate->bottom;
        region.high[2] = strate->top;
    }
    karst_describe(plan, &region, &(karst_observer){&work->frame, NULL, draw_route});
}

static karst_status draw(cli_call *call, job *work, cli_output *output)
{
    size_t count = (size_t)(work->width * work->height);
    uint8_t *pixels = malloc(3 * count);
    size_t samples = count * RENDER_OVERSAMPLING * RENDER_OVERSAMPLING;
    work->frame.samples = calloc(2 * samples, sizeof(render_sample));
    work->frame.water = work->frame.samples ? work->frame.samples + samples : NULL;
    uint32_t tiles = 0;
    karst_status status = pixels && work->frame.samples
                              ? render_scene(&work->frame, &work->source, (int32_t)work->lod,
                                             !cli_value(call, &no_props_flag), &tiles)
                              : cli_no_memory(call);
    if (status == KARST_OK) {
        if (cli_value(call, &routes_flag))
            draw_routes(work);
        render_shade(&work->frame, work->source.terrain->plan, cli_value(call, &grid_flag) != NULL,
                     pixels);
        png_image image = {.version = PNG_IMAGE_VERSION,
                           .width = (uint32_t)work->width,
                           .height = (uint32_t)work->height,
                           .format = PNG_FORMAT_RGB};
        status = cli_output_check(
            output, png_image_write_to_stdio(&image, output->file, 0, pixels, 0, NULL));
    }
    free(pixels);
    free(work->frame.samples);
    if (status != KARST_OK || cli_output_commit(output) != KARST_OK)
        return call->problem.status;
    return cli_print_record(call, json_pack("{so sI so sI}", "file", cli_json_text(output->name),
                                            "bytes", (json_int_t)output->size, "eye",
                                            karst_json_point(cli_point(work->frame.camera.eye)),
                                            "tiles", (json_int_t)tiles));
}

static karst_status run(cli_call *call)
{
    job work = {.width = 1280, .height = 720, .lod = -1};
    cli_output output = {0};
    const char *path = cli_value(call, &output_flag);
    if (!path || !cli_has_extension(path, ".png"))
        return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                          "name the picture with -o FILE.png");
    karst_finish finish = {
        .options = cli_value(call, &plain_flag) ? 0 : KARST_FINISH_SEAMLESS | KARST_FINISH_BLEND};
    if (karst_parse_mesh_error(cli_simplify_flag.name, cli_value(call, &cli_simplify_flag),
                               &finish.max_error, &call->problem) == KARST_OK &&
        cli_choice(call, &view_flag, (const char *[]){"perspective", "section", "map", NULL},
                   &work.view) == KARST_OK &&
        cli_integer(call, &width_flag, 16, PIXELS_MAX, &work.width) == KARST_OK &&
        cli_integer(call, &height_flag, 16, PIXELS_MAX, &work.height) == KARST_OK &&
        cli_integer(call, &lod_flag, 0, KARST_LOD_MAX, &work.lod) == KARST_OK &&
        cli_source_open_terrain(call, call->arguments[0], &work.source) == KARST_OK &&
        set_camera(call, &work) == KARST_OK && cli_output_open(call, path, &output) == KARST_OK) {
        work.source.finish = finish;
        draw(call, &work, &output);
    }
    cli_output_close(&output);
    cli_source_close(&work.source);
    return call->problem.status;
}

const cli_command cli_render = {
    .name = "render",
    .arguments = "[WORLD] -o FILE.png",
    .most_arguments = 1,
    .summary = "Draw a lit view, a vertical section or a map",
    .details =
        "A section cuts the rock upright, and a map cuts it level; under the open sky a map is\n"
        "seen from above the peaks. Props are simple stand-ins, drawn on tiles of LOD 0 to 2.\n"
        "Lengths are in voxels of 25 cm, with Z up.\n\n" CLI_SOURCE_HELP "\n"
        "  karst render demo --strate crystal -o crystal.png\n"
        "  karst render --seed 7 --view section --at 0,0,-900 --span 4000 --routes -o stack.png\n",
    .flags = {&output_flag, &view_flag, &strate_flag, &at_flag, &yaw_flag, &pitch_flag, &span_flag,
              &distance_flag, &width_flag, &height_flag, &lod_flag, &grid_flag, &routes_flag,
              &no_props_flag, &plain_flag, &cli_lean_flag, &cli_simplify_flag, CLI_SOURCE_FLAGS},
    .run = run,
};
