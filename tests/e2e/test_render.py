"""karst render draws what is there."""

import numpy
import pytest
from harness import karst, karst_json
from PIL import Image

FLAT = """
materials: [{name: red, color: "#ff0000"}]
stamps: [{op: fill, x: 40, y: 80, z: 30, radius: 16, material: red}]
strates: [{archetype: surface, elevation: 0, detail: 0, water: 0}]
"""


@pytest.fixture
def render(tmp_path):
    def render_one(*flags, width=160, height=120, **options):
        path = tmp_path / "picture.png"
        karst_json("render", "-o", path, "--width", width, "--height", height, *flags, **options)
        return numpy.asarray(Image.open(path)).astype(int)

    return render_one


def red_middle(picture):
    rows, columns = numpy.nonzero(picture[..., 0] > 3 * picture[..., 1] + 40)
    return columns.mean() + 0.5, rows.mean() + 0.5


@pytest.mark.parametrize("flags, expected", [
    (["--view", "map", "--span", 320], (100, 20)),
    (["--view", "section", "--span", 320, "--at", "0,80,0"], (100, 45)),
    (["--at", "40,0,30"], (80, 60)),
    (["--at", "140,80,30", "--yaw", 180], (80, 60)),
])
def test_a_sphere_appears_where_it_is(render, flags, expected):
    assert red_middle(render(*flags, "--layout", "-", input=FLAT)) == pytest.approx(expected, abs=1)


def test_sky_is_above_and_grass_below(render):
    picture = render("--layout", "-", "--yaw", 270, "--at", "0,-50,6", input=FLAT)
    assert picture[5].mean(0).argmax() == 2 and picture[-5].mean(0).argmax() == 1


@pytest.mark.parametrize("error", [0, 0.125])
def test_borders_between_lods_do_not_show(render, error):
    bumps = 'strates: [{archetype: custom, height: "3 * noise2(wavelength=14, octaves=2)"}]'
    view = ["--layout", "-", "--at", "5,5,25", "--yaw", 250, "--pitch", -12, "--distance", 700,
            "--simplify", error]
    plain, seamless = (render(*view, *more, width=480, height=240, input=bumps).mean(2)
                       for more in (["--plain"], []))
    skirts = abs(plain - seamless) > 3
    beside = numpy.roll(skirts, 4, 0) | numpy.roll(skirts, -4, 0)

    def contrast(picture, where):
        """How far those pixels stand out from the ones above and below."""
        return abs((numpy.roll(picture, 1, 0) + numpy.roll(picture, -1, 0)) / 2 - picture)[where]

    usual = contrast(plain, beside).mean()
    assert skirts.sum() > 100 and contrast(plain, skirts).mean() > 8 * usual
    assert contrast(seamless, skirts).mean() < 2 * usual
    assert (contrast(seamless, skirts) > 8).mean() < 0.03


def test_a_border_between_materials_has_no_teeth(render):
    disc = FLAT.replace("op: fill, x: 40, y: 80, z: 30, radius: 16", "op: paint, radius: 10, "
                        "x: 16, y: 16, z: 0")
    turn = numpy.linspace(0, 2 * numpy.pi, 360)
    rim = (60 + 50 * numpy.sin(turn)).astype(int), (80 + 50 * numpy.cos(turn)).astype(int), 0
    view = ["--layout", "-", "--view", "map", "--at", "16,16,50", "--span", 32]
    plain, blended = (render(*view, *more, input=disc)[rim].std() for more in (["--plain"], []))
    assert blended < 0.7 * plain, "the colour varies less along the true rim"


def test_a_prop_is_drawn_where_it_stands_until_it_is_cleared(render, start):
    server = start()
    flags = ["wood", "--server", server.address]
    wood = FLAT.replace("water: 0", "water: 0, props: [{name: oak, spacing: 400, density: 1}]")
    server.link().create("wood", layout=wood.encode())
    oak, = karst_json("props", *flags, "--from", "-200,-200,-32", "--to", "200,200,32")["props"]
    place = ",".join(map(str, oak["position"]))
    view = [*flags, "--view", "map", "--span", 160, "--at", place]
    bare = render(*view, "--no-props")
    rows, columns = numpy.nonzero((render(*view) != bare).any(2))
    assert (columns.mean(), rows.mean()) == pytest.approx((80, 60), abs=3)
    karst_json("edit", *flags, "--op", "clear", "--at", place)
    assert (render(*view) == bare).all()


def test_a_server_gives_the_same_picture_and_overlays_add_to_it(render, server):
    view = ["--strate", "islands", "--view", "map", "--at", "0,0,100", "--span", 600]
    plain = render(*view, "--seed", 1)
    assert (render("demo", "--server", server.address, *view) == plain).all()
    for overlay in "--grid", "--routes":
        assert 0.002 < (render(*view, "--seed", 1, overlay) != plain).any(2).mean() < 0.5


@pytest.mark.parametrize("flags, cause", [
    (["--view", "mop"], "did you mean 'map'"),
    (["--strate", "maez"], "did you mean 'maze'"),
    (["--at", "1,2"], "three numbers"),
    (["--width", 99999], "4096"),
    (["--lod", 0, "--distance", 60000], "--lod"),
])
def test_bad_flags_leave_no_file(tmp_path, flags, cause):
    result = karst("render", "--seed", 1, "-o", tmp_path / "a.png", *flags)
    assert result.returncode != 0 and cause in result.stderr
    assert not list(tmp_path.iterdir())
