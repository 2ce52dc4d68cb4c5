@tool
extends RefCounted
## This keeps a terrain's materials, and gives them what ground.gdshaderinc asks for.

const GROUND := preload("../ground.gdshader")
const WATER := preload("../water.gdshader")
const PATTERN_SIDE := 256
const TEXTURE_SIDE_MAX := 2048
## The shader's broadest pattern spans this many repeats of a texture.
const PERIOD := 16.0
## These materials get the soft pattern, and all others the stony one.
const SOFT: Array[StringName] = [
	&"soil", &"grass", &"sand", &"snow", &"clay", &"moss", &"dry_grass", &"ice", &"path"
]

var ground: Material
var water: Material
var loose_rock: Material

var _defaults: Array[ShaderMaterial] = []
var _patterns: Array[Image] = []
var _palette: ImageTexture
var _textures: Texture2DArray
var _given: Dictionary
var _layer_names: Array[StringName] = []


func has_textures_of(terrain: KarstTerrain) -> bool:
	return _textures != null and _given == terrain.textures


func update(terrain: KarstTerrain) -> void:
	if not _defaults:
		_make_defaults()
	if not has_textures_of(terrain):
		_given = terrain.textures.duplicate()
		_make_textures(terrain.textures)
	_make_palette(terrain.get_materials())
	ground = terrain.material if terrain.material else _defaults[0]
	loose_rock = terrain.material if terrain.material else _defaults[1]
	water = terrain.water_material if terrain.water_material else _defaults[2]
	var size := maxf(terrain.texture_size, 0.01)
	var offset := Vector3.ZERO
	for axis in 3:
		offset[axis] = fposmod(terrain.origin[axis] / size, PERIOD)
	var uniforms := {
		karst_palette = _palette.get_rid(),
		karst_textures = _textures.get_rid(),
		karst_repeats_per_metre = 1.0 / size,
		karst_offset = offset,
	}
	# What is set through the server is not saved with a user's material.
	for material: Material in [ground, loose_rock, water]:
		if material is ShaderMaterial:
			for name: StringName in uniforms:
				RenderingServer.material_set_param(material.get_rid(), name, uniforms[name])
	RenderingServer.material_set_param(_defaults[1].get_rid(), &"karst_offset", Vector3.ZERO)


func _make_defaults() -> void:
	for shader: Shader in [GROUND, GROUND, WATER]:
		_defaults.append(ShaderMaterial.new())
		_defaults[-1].shader = shader
	_defaults[1].set_shader_parameter(&"moves", true)
	var stone := FastNoiseLite.new()
	stone.fractal_type = FastNoiseLite.FRACTAL_RIDGED
	stone.frequency = 0.014
	stone.fractal_gain = 0.7
	var soft := FastNoiseLite.new()
	soft.frequency = 0.025
	soft.fractal_gain = 0.85
	_patterns = [_make_pattern(stone, true, 0.32), _make_pattern(soft, false, 0.26)]


# A pattern is middle grey on the whole, so that it leaves a material's colour as it is.
static func _make_pattern(noise: FastNoiseLite, is_inverted: bool, contrast: float) -> Image:
	var image := noise.get_seamless_image(PATTERN_SIDE, PATTERN_SIDE, is_inverted)
	image.convert(Image.FORMAT_RGBA8)
	image.adjust_bcs(1.0, contrast, 1.0)
	return image


# The layers of an array must all have one size and format.
func _make_textures(given: Dictionary[StringName, Texture2D]) -> void:
	var images: Array[Image] = []
	var side := PATTERN_SIDE
	for pattern in _patterns:
		images.append(pattern.duplicate())
	_layer_names.clear()
	for name in given:
		var image := given[name].get_image() if given[name] else null
		if image:
			images.append(image.duplicate())
			_layer_names.append(name)
			side = clampi(image.get_width(), side, TEXTURE_SIDE_MAX)
	for image in images:
		image.decompress()
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
		image.resize(side, side)
		image.generate_mipmaps()
	_textures = Texture2DArray.new()
	_textures.create_from_images(images)


func _make_palette(colors: Dictionary) -> void:
	var image := Image.create_empty(256, 1, false, Image.FORMAT_RGBA8)
	var id := 0
	for name: StringName in colors:
		var color: Color = colors[name]
		var own_layer := _layer_names.find(name)
		color.a8 = _patterns.size() + own_layer if own_layer >= 0 else int(name in SOFT)
		id += 1
		image.set_pixel(id, 0, color)
	_palette = ImageTexture.create_from_image(image)
