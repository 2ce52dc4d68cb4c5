/* These tests check the files that stamps name: models in binary glTF, and lists of places. */
#include "tests/support/models.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "core/karst_stamp.h"

static const float LOW[] = {0, 0, 0}, HIGH[] = {1, 2, 3};

static void expect_same(const karst_buffer *expected, karst_buffer asset)
{
    assert_int_equal(asset.size, expected->size);
    assert_memory_equal(asset.bytes, expected->bytes, asset.size);
    karst_buffer_free(&asset);
}

/* It frees the file. */
static void expect_refusal(karst_asset_kind kind, karst_buffer file, const char *cause)
{
    karst_buffer asset = {0};
    karst_problem problem = {0};
    assert_int_not_equal(karst_asset_convert(&(karst_asset_use){kind}, &file, &asset, &problem),
                         KARST_OK);
    if (!strstr(problem.message, cause))
        fail_msg("'%s' lacks '%s'", problem.message, cause);
    karst_buffer_free(&asset);
    karst_buffer_free(&file);
}

static karst_buffer box_asset(const float low[3], const float high[3], const char *nodes)
{
    karst_buffer corners = {0};
    add_box(&corners, low, high);
    karst_buffer asset = mesh_asset_of(glb_of_corners(&corners, nodes), 12);
    karst_buffer_free(&corners);
    return asset;
}

/* The box's eight corners are interleaved with other data. Each digit is an index, and `primitives`
 * may use accessor 1 for all of them, or 2 and 3 for each half. */
static karst_buffer indexed_box(const char *digits, size_t index_size, const char *primitives,
                                const char *buffer)
{
    uint8_t binary[512] = {0};
    for (size_t i = 0; i < 24; i++)
        memcpy(binary + 20 * (i / 3) + 8 + 4 * (i % 3), (i / 3 >> i % 3 & 1 ? HIGH : LOW) + i % 3,
               4);
    size_t count = strlen(digits);
    for (size_t i = 0; i < count; i++)
        binary[160 + i * index_size] = (uint8_t)(digits[i] - '0');
    karst_buffer json = {0};
    add_text(&json,
             "\"meshes\":[{\"primitives\":[%s]}],\"buffers\":[%s],\"bufferViews\":[{\"buffer\":0,"
             "\"byteLength\":160,\"byteStride\":20},{\"buffer\":0,\"byteOffset\":160,"
             "\"byteLength\":%zu}],\"accessors\":[{\"bufferView\":0,\"byteOffset\":8,"
             "\"componentType\":5126,\"type\":\"VEC3\",\"count\":8}",
             primitives, buffer, count * index_size);
    for (size_t i = 0; i < 3; i++)
        add_text(&json,
                 ",{\"bufferView\":1,\"type\":\"SCALAR\",\"componentType\":%zu,\"count\":%zu,"
                 "\"byteOffset\":%zu}",
                 5121 + index_size / 2 * 2, i ? count / 2 : count, i / 2 * count / 2 * index_size);
    add_text(&json, "]");
    karst_buffer file = glb_of((const char *)json.bytes, binary, sizeof binary);
    karst_buffer_free(&json);
    return file;
}

#define PRIMITIVE(indices, mode) \
    "{\"attributes\":{\"POSITION\":0},\"indices\":" #indices ",\"mode\":" #mode "}"
#define BOX "021123456576014154263367042246135375"

/* Faces may be cut along either diagonal, which moves a distance by a step or two. */
static void expect_alike(const karst_buffer *expected, karst_buffer asset)
{
    assert_int_equal(asset.size, expected->size);
    assert_memory_equal(asset.bytes, expected->bytes, 40);
    for (size_t i = 40; i < asset.size; i += 2)
        assert_near((int16_t)karst_load16(asset.bytes + i),
                    (int16_t)karst_load16(expected->bytes + i), 2);
    karst_buffer_free(&asset);
}

static void a_box_is_the_same_however_it_is_saved(void **state)
{
    (void)state;
    karst_buffer plain = box_asset(LOW, HIGH, NULL);
    for (size_t size = 1; size <= 4; size *= 2)
        expect_same(&plain, mesh_asset_of(indexed_box(BOX, size, PRIMITIVE(1, 4), "{}"), 12));
    static const char *const ways[][2] = {
        {BOX, PRIMITIVE(2, 4) "," PRIMITIVE(1, 1) "," PRIMITIVE(3, 4)},
        {BOX "001555", PRIMITIVE(1, 4)},
        {"573531642240763362451410675654321120", PRIMITIVE(1, 4)}, /* It is inside out. */
        {"01237150426745", PRIMITIVE(1, 5)},
        {"0132645171546231", PRIMITIVE(2, 6) "," PRIMITIVE(3, 6)}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        expect_alike(&plain, mesh_asset_of(indexed_box(ways[i][0], 2, ways[i][1], "{}"), 12));
    karst_buffer_free(&plain);
}

static void nodes_move_turn_scale_and_mirror_their_meshes(void **state)
{
    (void)state;
    karst_buffer moved = box_asset((float[]){5, 0, -2}, (float[]){11, 4, 0}, NULL);
    expect_alike(&moved, box_asset(LOW, HIGH,
                                   "[{\"translation\":[5,0,0],\"children\":[1]},{\"mesh\":0,"
                                   "\"matrix\":[0,0,-2,0, 0,2,0,0, 2,0,0,0, 0,0,0,1]}]"));
    karst_buffer_free(&moved);
    karst_buffer turned = box_asset((float[]){0.3F, 0.3F, 0.3F}, (float[]){6.3F, 1.3F, 2.3F}, NULL);
    expect_alike(&turned, box_asset(LOW, HIGH,
                                    "[{\"mesh\":0,\"rotation\":[0.5,0.5,0.5,0.5],"
                                    "\"scale\":[1,1,2],\"translation\":[0.3,0.3,0.3]}]"));
    karst_buffer_free(&turned);
    /* If the mirror turned its half inside out, the two would cancel where they overlap. */
    karst_buffer whole = box_asset((float[]){-2, 0, 0}, (float[]){2, 2, 3}, NULL);
    karst_buffer halves =
        box_asset((float[]){-1, 0, 0}, (float[]){2, 2, 3},
                  "[{\"mesh\":0,\"children\":[1]},{\"mesh\":0,\"scale\":[-1,1,1]}]");
    assert_int_equal(halves.size, whole.size);
    for (size_t i = 40; i < whole.size; i += 2)
        assert_near((int16_t)karst_load16(halves.bytes + i), (int16_t)karst_load16(whole.bytes + i),
                    64);
    karst_buffer_free(&whole);
    karst_buffer_free(&halves);
}

static void seams_that_differ_in_their_last_bits_are_joined(void **state)
{
    (void)state;
    uint64_t random = 1;
    karst_buffer corners = {0};
    add_torus(&corners, 3, 1, 24);
    for (size_t i = 0; i < corners.size / sizeof(float); i++)
        ((float *)corners.bytes)[i] += (float)random_real(&random, -1e-5, 1e-5);
    karst_buffer asset = mesh_asset_of(glb_of_corners(&corners, NULL), 32);
    karst_buffer_free(&asset);
    karst_buffer_free(&corners);
}

static void bad_models_are_refused_with_their_cause(void **state)
{
    (void)state;
    static const char *const boxes[][3] = {
        {"456576014154263367042246135375", "{}",
         "not closed: 4 of its edges are open, such as the one at 0.5, 0, 0 "},
        {"012123456576014154263367042246135375", "{}", "flipped: 3 of its edges"},
        {"012021", "{}", "encloses nothing"},
        {"019", "{}", "a vertex that is not there"},
        {"01", "{}", "no triangles"},
        {BOX, "{\"uri\":\"a.bin\"}", "a buffer outside the file"},
        {BOX, "{}],\"extensionsRequired\":[\"KHR_draco_mesh_compression\"", "Draco"},
        {BOX, "{}],\"extensionsRequired\":[\"EXT_meshopt_compression\"", "meshopt"},
        {BOX, "{", "damaged"}};
    for (size_t i = 0; i < sizeof boxes / sizeof *boxes; i++)
        expect_refusal(KARST_ASSET_MESH, indexed_box(boxes[i][0], 1, PRIMITIVE(1, 4), boxes[i][1]),
                       boxes[i][2]);
    static const char *const scenes[][2] = {
        {"[{\"children\":[0]}]", "loop"},
        {"[{\"mesh\":1}]", "a mesh that is not there"},
        {"[{\"mesh\":0,\"scale\":[1e300,1,1]}]", "not within 4096 m"},
        {"[{\"children\":[1,1,1,1,1,1,1,1,1,1]},{\"children\":[2,2,2,2,2,2,2,2,2,2]},"
         "{\"children\":[3,3,3,3,3,3,3,3,3,3]},{\"children\":[4,4,4,4,4,4,4,4,4,4]},"
         "{\"children\":[5,5,5,5,5,5,5,5,5,5]},{\"mesh\":0}]",
         "at most 1000000 triangles"},
        {"[{\"children\":[1,1,1,1,1,1,1,1,1,1]},{\"children\":[2,2,2,2,2,2,2,2,2,2]},"
         "{\"children\":[3,3,3,3,3,3,3,3,3,3]},{\"mesh\":0}]",
         "too many long or large triangles"}};
    karst_buffer corners = {0}, text = {0};
    add_box(&corners, LOW, HIGH);
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        expect_refusal(KARST_ASSET_MESH, glb_of_corners(&corners, scenes[i][0]), scenes[i][1]);
    karst_buffer cut = glb_of_corners(&corners, NULL);
    cut.size--;
    expect_refusal(KARST_ASSET_MESH, cut, "cut off");
    add_text(&text, "{\"asset\": {\"version\": \"2.0\"}}");
    expect_refusal(KARST_ASSET_MESH, text, "export the model as .glb");
    karst_buffer_free(&corners);
}

static void a_list_is_the_same_however_it_is_saved(void **state)
{
    (void)state;
    static const char *const tables[] = {
        "x,y,z,yaw,scale\n3,4,0,0,1\n1.5,-20,7,30,0.5",
        "\xef\xbb\xbfScale,YAW,Z,Y,X\r\n.5,390,7,-20,1.5\r\n\r\n,,,,\r\n,,,4,3\r\n",
        "sep=;\rx;y;z;yaw;scale\r1,5;-20;7;30;0,5\r3;4\r",
        ("Rocks, by the river\n\n\"\",\"x\", y ,z,yaw,scale,note\n"
         "1, \"1.5\" , -020,7,30,0.5,\"a, \"\"big\"\"\none\"\n2,+3,4,,,,6\" high\n"),
        "# x y z yaw scale\n1.500000000000000000e+00  -2e1 7 3E1 5e-1 \n 3 4 0 0 1\n",
        "x\ty\tz\tyaw\tscale\t\n1.5\t-20\t7\t30\t0.5\t\n3\t4\t\t\t\t\n"};
    karst_buffer plain = list_asset_of("x,y,z,yaw,scale\n1.5,-20,7,30,0.5\n3,4,0,0,1\n");
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
        expect_same(&plain, list_asset_of(tables[i]));
    karst_buffer_free(&plain);
}

static void bad_lists_are_refused_by_line(void **state)
{
    (void)state;
    static const char *const tables[][2] = {
        {"", "first row names its columns"},
        {"1,2\n3,4\n", "first row names its columns"},
        {"x,y,X\n", "line 1: two columns are called x"},
        {"x,y\r\n\r\n1,two\r\n", "line 3: y must be a number such as -1250.5, not 'two'"},
        {"x,y,a\n1,2,\"\n\"\n1\n", "line 4: y must be a number"},
        {"x,y\n\"1,250\",2\n", "line 2: x must be a number"},
        {"x,y\n1,5,2,5\n", "line 2: it has 4 cells, but the header has 2"},
        {"x,y\n1e7,0\n", "line 2: x must be from -4194304 to 4194304"},
        {"x,y,scale\n1,0,0\n", "line 2: scale must be from 0.001 to 1000"},
        {"x,y,a\n1,2,\"b\n3,4,c\n", "line 2: a quote is never closed"},
        {"\xff\xfex", "UTF-16"}};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        karst_buffer text = {0};
        add_text(&text, "%s", tables[i][0]);
        expect_refusal(KARST_ASSET_PLACES, text, tables[i][1]);
    }
    karst_buffer many = {0};
    add_text(&many, "x,y\n");
    for (int i = 0; i <= KARST_COPIES_MAX; i++)
        add_text(&many, "%d,0\n", i);
    expect_refusal(KARST_ASSET_PLACES, many, "line 100002: a list may have at most 100000 rows");
}

static void an_asset_that_is_cut_or_whose_bounds_are_wrong_is_refused(void **state)
{
    (void)state;
    karst_buffer assets[] = {box_asset(LOW, HIGH, NULL), list_asset_of("x,y\n1,2\n3,4\n5,6\n")};
    for (karst_buffer *asset = assets; asset < assets + 2; asset++) {
        for (size_t size = 0; size < asset->size; size++)
            assert_int_equal(karst_asset_check(asset->bytes, size), 0);
        for (uint8_t *at = asset->bytes + asset->size - 28; at < asset->bytes + asset->size; at++) {
            *at ^= 1;
            assert_int_equal(karst_asset_check(asset->bytes, asset->size), 0);
            *at ^= 1;
        }
        karst_buffer_free(asset);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_the_same_however_it_is_saved),
        cmocka_unit_test(nodes_move_turn_scale_and_mirror_their_meshes),
        cmocka_unit_test(seams_that_differ_in_their_last_bits_are_joined),
        cmocka_unit_test(bad_models_are_refused_with_their_cause),
        cmocka_unit_test(a_list_is_the_same_however_it_is_saved),
        cmocka_unit_test(bad_lists_are_refused_by_line),
        cmocka_unit_test(an_asset_that_is_cut_or_whose_bounds_are_wrong_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
