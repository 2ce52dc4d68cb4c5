extends "scenario.gd"
## These draw. Without a GPU a frame takes long, so only the pictures themselves are drawn.


func _draw(terrain: KarstTerrain, at: Vector3, pitch: float, path: String) -> void:
	RenderingServer.render_loop_enabled = false
	var camera := add_camera(root, at)
	camera.rotation.x = pitch
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color.MAGENTA
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
	camera.environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	var sun := DirectionalLight3D.new()
	sun.rotation = Vector3(-1.1, 2.6, 0)
	root.add_child(sun)
	await until(terrain.is_view_complete)
	await save_picture(path)


## Gentle hills in one stock material have nothing dark, unless a seam shows.
func draw_seams() -> void:
	var grey := StandardMaterial3D.new()
	grey.albedo_color = Color(0.8, 0.8, 0.8)
	var terrain := add_terrain(
		{layout_file = "res://hills.yaml", view_distance = 600, pixel_error = 24, material = grey}
	)
	await _draw(terrain, Vector3(0.7, 14, 0.3), -0.8, given.picture)


## A patch that is painted with a material of a red texture lies left of a pond.
func draw_textures_and_water() -> void:
	var red := Image.create_empty(8, 8, false, Image.FORMAT_RGB8)
	red.fill(Color.RED)
	var textures: Dictionary[StringName, Texture2D] = {
		&"marble": ImageTexture.create_from_image(red)
	}
	var terrain := add_terrain({seed = 7, textures = textures})
	var ground := await terrain.raycast(Vector3(0, 50, 0), Vector3(0, -50, 0))
	await terrain.edit([
		{
			op = "paint",
			center = ground.position + Vector3.LEFT * 6,
			radius = 4,
			material = "marble"
		},
		{op = "dig", center = ground.position + Vector3.RIGHT * 7, radius = 4, height = 16},
	])
	await _draw(terrain, ground.position + Vector3(0.1, 20, 0.1), -PI / 2 + 0.01, given.picture)
