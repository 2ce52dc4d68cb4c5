extends SceneTree
## A scenario is a small game. `godot --script FILE -- NAME KEY=VALUE...` runs its method NAME, and
## prints PASSED if that comes to its end.

const PATIENCE_MSEC := 60000
const FLAT := "res://flat.yaml"

var given := {}
var _has_failed := false


class Walker:
	extends CharacterBody3D

	var way := Vector3.ZERO

	func _init() -> void:
		var holder := CollisionShape3D.new()
		holder.shape = CapsuleShape3D.new()
		add_child(holder)
		floor_max_angle = 1.2

	func _physics_process(delta: float) -> void:
		velocity = way + Vector3.UP * velocity.y + get_gravity() * delta
		if way and is_on_wall():
			velocity.y = 6
		move_and_slide()


func _initialize() -> void:
	var words := OS.get_cmdline_user_args()
	for word in words.slice(1):
		given[word.get_slice("=", 0)] = word.get_slice("=", 1)
	await process_frame
	await call(words[0])
	if not _has_failed:
		print("PASSED")
	quit(int(_has_failed))


func expect(is_true: Variant, what: Variant) -> void:
	if not is_true:
		_has_failed = true
		printerr("FAILED: ", what, " at ", get_stack().slice(1, 3))
		quit(1)


func expect_near(got: Variant, wanted: Variant, slack: float) -> void:
	var gap = got.distance_to(wanted) if got is Vector3 else absf(got - wanted)
	expect(gap <= slack, "%s is not %s" % [got, wanted])


func until(condition: Callable) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MSEC
	while not condition.call() and Time.get_ticks_msec() < deadline:
		await process_frame
	expect(Time.get_ticks_msec() < deadline, "waited in vain")


func frames(count: int) -> void:
	for i in count:
		await physics_frame


## The terrain takes any of its properties from the command line too.
func add_terrain(properties := {}) -> KarstTerrain:
	var terrain := KarstTerrain.new()
	terrain.view_distance = 100
	properties = properties.merged(given)
	for key in properties:
		terrain.set(key, properties[key])
	root.add_child(terrain)
	return terrain


func add_camera(parent: Node, at := Vector3.ZERO) -> Camera3D:
	var camera := Camera3D.new()
	camera.position = at
	parent.add_child(camera)
	camera.make_current()
	return camera


func add_walker(terrain: KarstTerrain, at := Vector3(0, 30, 0)) -> Walker:
	var walker := Walker.new()
	walker.position = at
	root.add_child(walker)
	add_camera(walker, Vector3.UP * 0.6)
	expect(await terrain.spawn(walker), "the spawn")
	await until(walker.is_on_floor)
	return walker


## Returns the height at which the physics engine finds ground, or -INF.
func floor_at(x: float, z: float, from := 6.0) -> float:
	var ray := PhysicsRayQueryParameters3D.create(Vector3(x, from, z), Vector3(x, from - 18, z))
	var hit := root.world_3d.direct_space_state.intersect_ray(ray)
	return hit.position.y if hit and hit.collider is KarstTerrain else -INF


func save_picture(path: String) -> void:
	RenderingServer.render_loop_enabled = true
	for i in 3:
		await RenderingServer.frame_post_draw
	expect(root.get_texture().get_image().save_png(path) == OK, path)
	RenderingServer.render_loop_enabled = false
