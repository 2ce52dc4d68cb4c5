/* These are the corpus's worlds. One that is released never changes: add another, and run `make
 * goldens`. */
#include "core/check/corpus.h"

/* A preset's short recipe is longer than the 4,095 bytes that C promises, but every compiler takes
 * 65,535. */
#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Woverlength-strings"
#endif

#define VOXELS(count) ((int64_t)(count)*KARST_UNIT)
#define FAR VOXELS(KARST_WORLD_EDGE - 20)

// clang-format off
static const karst_stroke2 one_dig[] = {
    {{2100, 1900, 2300}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 1500, .rules = 1},
};

/* These strokes overlap, and have every op with every shape. */
static const karst_stroke2 brushes[] = {
    {{100, -200, 50}, .op = KARST_FILL, .shape = KARST_BOX, .size = {9000, 7000, 5000},
     .yaw = 9000, .material = KARST_MATERIAL_CLAY, .rules = 1},
    {{1800, 300, 2000}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 1700, .rules = 1},
    {{-4000, -900, 0}, {3000, 700, -1200}, .op = KARST_DIG, .shape = KARST_CAPSULE, .radius = 700,
     .rules = 1},
    {{-1500, 1500, 2500}, .op = KARST_DIG, .shape = KARST_BOX, .size = {2000, 900, 3000},
     .yaw = 51000, .rules = 1},
    {{-3000, -3000, 3000}, .op = KARST_FILL, .shape = KARST_SPHERE, .radius = 1300, .rules = 1},
    {{500, -2500, 2500}, {900, -2000, 7000}, .op = KARST_FILL, .shape = KARST_CAPSULE,
     .radius = 500, .material = KARST_MATERIAL_GOLD, .rules = 1},
    {{0, -1000, 2500}, .op = KARST_SCULPT, .shape = KARST_SPHERE, .radius = 2500, .strength = 700,
     .rules = 1},
    {{2500, -2500, 2400}, .op = KARST_SCULPT, .shape = KARST_BOX, .size = {3000, 3000, 2000},
     .yaw = 16384, .strength = -900, .rules = 1},
    {{-3500, 0, 2500}, {-2000, 2500, 2600}, .op = KARST_SCULPT, .shape = KARST_CAPSULE,
     .radius = 1100, .strength = 2048, .rules = 1},
    {{1000, 2000, 2300}, .op = KARST_PAINT, .shape = KARST_SPHERE, .radius = 1500,
     .material = KARST_MATERIAL_SNOW, .rules = 1},
    {{-2000, -2000, -2400}, .op = KARST_PAINT, .shape = KARST_BOX, .size = {3000, 3000, 3000},
     .yaw = 3000, .material = KARST_MATERIAL_MOSS, .rules = 1},
    {{0, 0, -2500}, {4000, 0, -2500}, .op = KARST_PAINT, .shape = KARST_CAPSULE, .radius = 800,
     .material = KARST_MATERIAL_ICE, .rules = 1},
    {{3000, 2500, 0}, .op = KARST_RESTORE, .shape = KARST_SPHERE, .radius = 1400, .rules = 1},
    {{-3500, -3500, -1000}, .op = KARST_RESTORE, .shape = KARST_BOX, .size = {1500, 4000, 2500},
     .yaw = 60000, .rules = 1},
    {{-1000, 3000, -2000}, {1500, 3200, 500}, .op = KARST_RESTORE, .shape = KARST_CAPSULE,
     .radius = 600, .rules = 1},
};

/* These strokes try protected materials, and the world's far corners. */
static const karst_stroke2 rules[] = {
    {{0, 0, 0}, .op = KARST_FILL, .shape = KARST_SPHERE, .radius = 3000, .rules = 1},
    {{1000, 0, 0}, .op = KARST_PAINT, .shape = KARST_BOX, .size = {1000, 8000, 8000},
     .material = KARST_MATERIAL_BEDROCK, .rules = 1},
    {{0, 1500, 0}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 2000, .rules = 1},
    {{0, -2000, 0}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 4000,
     .affects = {[KARST_MATERIAL_IRON / 8] = 1 << KARST_MATERIAL_IRON % 8}, .rules = 1},
    {{FAR, FAR, FAR}, .op = KARST_FILL, .shape = KARST_SPHERE, .radius = 2500,
     .material = KARST_MATERIAL_SAND, .rules = 1},
    {{FAR, FAR, FAR + 2000}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 1500, .rules = 1},
    {{-FAR, -FAR, -FAR}, .op = KARST_FILL, .shape = KARST_BOX, .size = {3000, 3000, 3000},
     .yaw = 5000, .material = KARST_MATERIAL_SLATE, .rules = 1},
};

/* These strokes of rules 2 have each shape, turned and upright. The last lies on a dug floor, and
 * is too thin to turn a lattice point. */
static const karst_stroke2 blocks[] = {
    {{0, 0, 0}, .op = KARST_FILL, .shape = KARST_BOX, .size = {8192, 6144, 3072},
     .material = KARST_MATERIAL_CLAY},
    {{-2048, -2048, 1024}, .op = KARST_DIG, .shape = KARST_BOX, .size = {1536, 1024, 1024}},
    {{2500, 1800, 1500}, .op = KARST_DIG, .shape = KARST_BOX, .size = {2001, 900, 3000},
     .yaw = 51000, .pitch = 7000, .roll = 30000},
    {{-3000, 2000, 1400}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 1100},
    {{-4000, 0, -1500}, {3000, 700, -900}, .op = KARST_DIG, .shape = KARST_CAPSULE, .radius = 600},
    {{3500, -2500, 1500}, .op = KARST_FILL, .shape = KARST_CYLINDER, .radius = 700, .pitch = 5000,
     .height = 4000, .material = KARST_MATERIAL_GOLD, .only = KARST_ONLY_AIR},
    {{0, -3000, 0}, .op = KARST_DIG, .shape = KARST_CONE, .radius = 1200, .roll = 16384,
     .height = 2500, .top_radius = 200},
    {{4000, 0, 0}, .op = KARST_RESTORE, .shape = KARST_CONE, .radius = 1000, .height = 3000},
    {{-1000, 2500, 1500}, .op = KARST_PAINT, .shape = KARST_SPHERE, .radius = 1200,
     .material = KARST_MATERIAL_SNOW, .depth = 300},
    {{FAR, FAR, FAR}, .op = KARST_FILL, .shape = KARST_CYLINDER, .radius = 1500, .yaw = 100,
     .pitch = 20000, .height = 2000, .material = KARST_MATERIAL_SLATE},
    {{-1920, -1920, 500}, .op = KARST_FILL, .shape = KARST_SPHERE, .radius = 80},
};

/* These strokes of rules 2 read the ground. The first is long enough to take two parts and rounds. */
static const karst_stroke2 sculpts[] = {
    {{-3500, 0, 0}, {3500, 500, 300}, .op = KARST_SCULPT, .shape = KARST_CAPSULE, .radius = 1900,
     .strength = 1100},
    {{0, -2500, 1000}, .op = KARST_SCULPT, .shape = KARST_SPHERE, .radius = 2300, .strength = -500},
    {{2000, 2000, -1500}, .op = KARST_SCULPT, .shape = KARST_BOX, .size = {4000, 4000, 4000},
     .yaw = 5000, .strength = 20},
    {{-2000, 2000, 1000}, .op = KARST_SMOOTH, .shape = KARST_SPHERE, .radius = 2500, .strength = 200},
    {{2500, -1000, 1500}, .op = KARST_FLATTEN, .shape = KARST_CYLINDER, .radius = 2400,
     .height = 4000, .strength = 180, .normal = {1, -2, 3}},
    {{-2500, -2000, -2000}, .op = KARST_PAINT, .shape = KARST_SPHERE, .radius = 2200,
     .material = KARST_MATERIAL_MOSS},
    {{-1500, -1500, -2000}, .op = KARST_SCULPT, .shape = KARST_SPHERE, .radius = 2600,
     .strength = 400, .affects = {[KARST_MATERIAL_MOSS / 8] = 1 << KARST_MATERIAL_MOSS % 8}},
};

/* These strokes remove props in each way, move some, and bring one back. */
static const karst_stroke2 felling[] = {
    {{4096, 4608, 6463}, .op = KARST_CLEAR, .shape = KARST_SPHERE, .radius = 3000,
     .prop = UINT64_C(0xc326c8953a7d3efc)},
    {{3000, 7000, 1200}, .op = KARST_CLEAR, .shape = KARST_BOX, .size = {2400, 2400, 3000},
     .yaw = 5000},
    {{5632, 144, 2816}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 800},
    {{7936, 2304, 6523}, .op = KARST_FILL, .shape = KARST_SPHERE, .radius = 700},
    {{6000, 3600, 5000}, .op = KARST_SCULPT, .shape = KARST_SPHERE, .radius = 2000, .strength = -500},
    {{2048, 700, 1319}, .op = KARST_SCULPT, .shape = KARST_SPHERE, .radius = 1800, .strength = 600},
    {{2560, 7680, 2313}, .op = KARST_RESTORE, .shape = KARST_SPHERE, .radius = 500},
};

/* These strokes dig a pit in a lake's bed, and one on dry land below its level. */
static const karst_stroke2 pits[] = {
    {{VOXELS(304), VOXELS(304), VOXELS(20)}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 4500},
    {{VOXELS(464), VOXELS(304), VOXELS(68)}, .op = KARST_DIG, .shape = KARST_SPHERE, .radius = 4500},
};

#define EDIT(strokes) strokes, KARST_COUNT_OF(strokes)

const karst_case karst_cases[] = {
    {"surface", 1,
     "world\n"
     "strate land\n"
     "archetype surface\n"
     "modifier caves\n"
     "biome meadow\n"
     "biome highland relief=80 moisture=60 lift=10 mountains=130\n"
     "biome steppe moisture=15 rock=sandstone cover=dry_grass lift=6 detail=60\n"
     "prop oak biome=1 material=grass spacing=10 max_slope=25\n"
     "prop boulder spacing=16 water=either min_scale=50 max_scale=200"},
    {"tunnels", 2,
     "world\n"
     "strate caves\n"
     "archetype tunnels\n"
     "modifier dome\nmodifier pit\nmodifier chimney\nmodifier column\nmodifier arch\n"
     "modifier pinch\nmodifier ore\n"
     "biome dry\n"
     "biome damp moisture=70 cover=moss\n"
     "prop stalactite on=ceiling spacing=10"},
    {"underwater", 3,
     "world\nstrate sea\narchetype underwater\nprop anemone on=wall water=wet spacing=8"},
    {"plain", 0, "world\nstrate hall\narchetype plain\nmodifier layer_lines"},
    {"crystal", UINT64_MAX, "world\nstrate geode\narchetype crystal"},
    {"maze", UINT64_C(1) << 63, "world\nstrate maze\narchetype maze"},
    {"shafts", UINT32_MAX, "world\nstrate wells\narchetype shafts"},
    {"islands", UINT64_C(1) << 32, "world\nstrate sky\narchetype islands water=4"},
    {"noise", INT64_MAX, "world endless=1\nstrate all landing=0\narchetype noise"},
    {"dug", 4, "world endless=1\nstrate all landing=0\narchetype noise wavelength=24 octaves=2",
     EDIT(one_dig)},
    {"brushes", 5, "world endless=1\nstrate all landing=0\narchetype noise wavelength=32",
     EDIT(brushes)},
    {"rules", 6,
     "world endless=1\n"
     "material bedrock indestructible=1\n"
     "strate all landing=0\n"
     "archetype noise style=ridged gain=70\n"
     "modifier ore spacing=16 radius=3",
     EDIT(rules)},
    {"cliffs", 7,
     "world top=-16776000\n"
     "strate land height=512\n"
     "archetype surface elevation=160 mountains=100 snow=60 sky_cap=1\n"
     "modifier cliff\nmodifier terrace\nmodifier layer_lines\nmodifier overhang\n"
     "modifier chasm\nmodifier bridge\nmodifier ridge\nmodifier ore material=gold depth=1"},
    {"walls", 8,
     "world top=16777216\n"
     "strate caves rock=slate cover=gravel\n"
     "archetype tunnels roughness_style=mixed\n"
     "modifier terrace\nmodifier ribbing\nmodifier overhang\nmodifier cliff\nmodifier scallop"},
    {"scattered", 9,
     "world radius=400\n"
     "strate sky\narchetype islands arrangement=scattered roughness_style=ridged\n"
     "strate foam height=128\narchetype noise style=cellular wavelength=32 octaves=2"},
    {"passages", 10,
     "world\n"
     "strate a height=160 passage=worm gap=16\narchetype plain\n"
     "strate b height=128 passage=spiral\narchetype maze\n"
     "strate c height=192 passage=cascade\narchetype crystal\n"
     "strate d height=128 passage=shaft\narchetype shafts\n"
     "strate e height=128 passage=crack\narchetype tunnels\n"
     "strate f height=160 passage=none spine_shaft=5\narchetype plain\n"
     "strate g height=128 passage=ramp\narchetype underwater\n"
     "strate h height=160\narchetype plain water=30"},
    {"transitions", 11,
     "world deal=2\n"
     "strate a transition=gradient\narchetype surface\n"
     "strate b height=128 transition=interleaved\narchetype noise wavelength=128 octaves=6\n"
     "strate c height=128\narchetype maze\n"
     "strate d height=192 pool=1\narchetype plain\n"
     "strate e height=192 pool=1\narchetype crystal\n"
     "strate f height=128 pool=1\narchetype shafts"},
    {"stamps", 12,
     "world endless=1\n"
     "material brick color=11162931\n"
     "stamp op=fill shape=box x=8 length=40 width=20 height=12 yaw=3000 blend=2 material=brick\n"
     "stamp op=dig shape=cylinder x=4 y=2 radius=5 height=30 material=marble\n"
     "stamp op=paint shape=sphere x=18 y=4 z=4 radius=12 material=gold\n"
     "stamp op=fill shape=capsule x=4194000 y=-4194000 z=90 length=60 yaw=-7000\n"
     "strate all landing=0\n"
     "archetype noise wavelength=24 octaves=3"},
    {"walks", 31,
     "world\n"
     "strate land biome_size=128\narchetype surface\n"
     "biome heath\nbiome dunes moisture=0 cover=sand\n"
     "strate halls height=128\narchetype plain water=30\n"
     "strate warren height=128\narchetype tunnels"},
    {"blocks", 41, "world endless=1\nstrate all landing=0\narchetype noise wavelength=32",
     EDIT(blocks)},
    {"sculpts", 42,
     "world endless=1\nstrate all landing=0\narchetype noise wavelength=24 octaves=2",
     EDIT(sculpts)},
    {"props", 14,
     "world endless=1\n"
     "strate all landing=0\n"
     "archetype noise wavelength=32\n"
     "prop fern spacing=8 density=100 max_slope=60\n"
     "prop vine on=ceiling spacing=8 density=100 max_slope=60\n"
     "prop shelf on=wall spacing=8 density=100",
     EDIT(felling)},
    {"heights", 16,
     "world\n"
     "expression x y noise2 wavelength=300 octaves=8 ridged=1 120 multiply"
     " x y x 2 multiply sin y sin gullies wavelength=90 octaves=4 add"
     " x y cells2 wavelength=70 gives=1 ease start=150 20 multiply add"
     " x y cells2 wavelength=200 gives=2 9 multiply floor add"
     " x y cells2 wavelength=30 6 multiply add\n"
     "expression -20\n"
     "expression x y noise2 wavelength=200 seed=1 9 multiply\n"
     "expression ground 30 x y 0 length 400 divide mix\n"
     "expression slope 30 subtract 3 depth subtract min\n"
     "strate land\n"
     "archetype custom height=1 water=2\n"
     "modifier erosion mask=3\nmodifier reshape_ground height=4\n"
     "modifier paint material=slate mask=5\n"
     "biome heath\nbiome dunes cover=sand lift=9 mask=3\n"
     "prop gorse spacing=8 mask=3"},
    {"densities", 17,
     "world endless=1\n"
     "expression x y z noise3 wavelength=40 octaves=3 24 multiply"
     " x y z cells3_squared wavelength=24 sqrt 20 multiply 14 subtract smooth_min width=600\n"
     "expression density x y z x sin 9 multiply add noise3 wavelength=30 ridged=1 30 multiply max"
     " y z x cells3_squared wavelength=20 x y multiply 1000000 divide sin abs multiply 4 multiply add\n"
     "expression x y z noise3 wavelength=60 seed=2 5 multiply\n"
     "strate all landing=0\n"
     "archetype custom density=1\n"
     "modifier reshape density=2 mask=3\nmodifier ore spacing=16 mask=3"},
    {"images", 18,
     "world top=256\n"
     "asset mound\n"
     "expression x y image file=1 size=200 60 multiply"
     " y x image file=1 size=37 beyond=repeat 9 multiply add"
     " x 90 add y image file=1 size=700 beyond=zero blur=2 50 multiply add\n"
     "expression x y image file=1 size=9000 beyond=repeat blur=1 200 multiply z subtract\n"
     "strate land height=512\n"
     "archetype custom height=1\n"
     "modifier paint material=slate mask=2"},
    {"models", 19,
     "world top=256\n"
     "stamp op=fill mesh=1 x=300 y=10 z=4 scale=250 yaw=3500 blend=2 material=marble on_ground=1\n"
     "stamp op=dig mesh=1 x=-300 scale=130 material=gold\n"
     "stamp op=fill mesh=1 y=2000 scale=4000 yaw=-10000\n"
     "stamp op=fill mesh=1 list=2 scale=60 on_ground=1 material=slate\n"
     "stamp op=dig shape=box y=-400 yaw=1000 length=12 width=7 list=2\n"
     "stamp op=paint shape=sphere y=400 radius=6 list=2 on_ground=1 material=ice\n"
     "asset crag\nasset scatter\n"
     "expression x y noise2 wavelength=120 octaves=2 12 multiply 8 add\n"
     "strate land height=512\n"
     "archetype custom height=1"},
    {"splines", 20,
     "world top=256\n"
     /* One river runs into the lake, and another from there to the sea. */
     "point x=520 y=760\npoint x=400 y=560 z=80 has_z=1\npoint x=300 y=320 last=1\n"
     "point x=280 y=280\npoint x=100 y=100\npoint x=40 y=-300\npoint y=-1100 last=1\n"
     /* A road climbs in hairpins, and a second leaves it to dam the river. */
     "point x=-500 y=-300\npoint x=-150 y=-200\npoint x=-130 y=-170\npoint x=-350 y=-130\n"
     "point x=-350 y=-100 z=66 has_z=1\npoint x=-120 y=150 last=1\n"
     "point x=-150 y=-200\npoint x=200 y=-220 last=1\n"
     /* A tunnel passes under the lake, and ends in a shaft. */
     "point x=250 y=-100\npoint x=350 y=100 z=0 has_z=1\npoint x=335 y=300 z=2 has_z=1\n"
     "point x=345 y=320 z=-90 has_z=1 last=1\n"
     "point x=-200 y=-40\npoint x=200 y=60 last=1\n"
     "expression x y noise2 wavelength=500 octaves=4 50 multiply y 12 divide add 70 add"
     " x 300 subtract y 300 subtract 0 length 3 divide 30 add min\n"
     "expression 10\n"
     "expression 130 x 300 subtract y 300 subtract 0 length subtract\n"
     "strate land height=400 passage=none\n"
     "archetype custom height=1 water=2\n"
     "prop reeds spacing=8 water=wet\n"
     "spline kind=river points=1 width=10 falloff=20 depth=3\n"
     "spline kind=river points=4 width=24 wander=30 material=gravel\n"
     "spline kind=road points=8 width=10 grade=8 material=path\n"
     "spline kind=road points=14 wander=9 falloff=12\n"
     "spline kind=tunnel points=16 depth=0 wander=6 material=marble\n"
     "water level=62 mask=3\n"
     "strate halls height=128\n"
     "archetype plain water=30\n"
     "spline kind=tunnel points=20 width=40",
     EDIT(pits)},
    {"far-splines", 21,
     "world\n"
     "point x=1999900 y=-1999900\npoint x=1999600 y=-1999750\npoint x=1999300 y=-1999800 last=1\n"
     "point x=1999600 y=-2000000\npoint x=1999620 y=-1999500 last=1\n"
     "point x=2000000 y=-1999600\npoint x=1999700 y=-1999600 last=1\n"
     "strate land\n"
     "archetype surface\n"
     "spline kind=road points=1 width=6 material=path\n"
     "spline kind=river points=4 width=60 wander=40 depth=9\n"
     "spline kind=tunnel points=6 material=slate\n"
     "water level=24"},
#include "core/check/preset_cases.inc"
};
// clang-format on

const int32_t karst_case_count = KARST_COUNT_OF(karst_cases);

const karst_golden karst_goldens[] = {
#include "core/check/goldens.inc"
};

const int32_t karst_golden_count = KARST_COUNT_OF(karst_goldens);
