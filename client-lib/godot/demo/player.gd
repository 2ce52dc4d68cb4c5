extends CharacterBody3D
## The player walks, runs, jumps, digs and builds.

const WALK := 4.0
const RUN := 8.0
const JUMP := 5.5
const REACH := 16.0
const RADIANS_PER_PIXEL := 0.003
const DIG_RADIUS := 1.0
const BLOCK := 1.0

@export var terrain: KarstTerrain

@onready var camera: Camera3D = $Camera3D


func _ready() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _physics_process(delta: float) -> void:
	var way := basis * Vector3(_axis(KEY_A, KEY_D), 0, _axis(KEY_W, KEY_S)).normalized()
	var speed := RUN if Input.is_physical_key_pressed(KEY_SHIFT) else WALK
	velocity = way * speed + Vector3.UP * velocity.y + get_gravity() * delta
	if is_on_floor() and Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = JUMP
	move_and_slide()


func _unhandled_input(event: InputEvent) -> void:
	var motion := event as InputEventMouseMotion
	var click := event as InputEventMouseButton
	if motion:
		rotation.y -= motion.screen_relative.x * RADIANS_PER_PIXEL
		camera.rotation.x = clampf(
			camera.rotation.x - motion.screen_relative.y * RADIANS_PER_PIXEL, -1.55, 1.55
		)
	elif click and click.pressed and click.button_index == MOUSE_BUTTON_LEFT:
		dig()
	elif click and click.pressed and click.button_index == MOUSE_BUTTON_RIGHT:
		build()


func dig() -> void:
	var aim := await _aim()
	if aim.hit:
		await terrain.edit(
			[{op = "dig", center = aim.position, radius = DIG_RADIUS}], {detach = true}
		)


func build() -> void:
	var aim := await _aim()
	var corner := ((aim.position + 0.3 * aim.normal) / BLOCK).floor() * BLOCK
	var block := AABB(corner, Vector3.ONE * BLOCK)
	var own_room := AABB(position - Vector3(0.3, 0, 0.3), Vector3(0.6, 1.8, 0.6))
	if aim.hit and not block.intersects(own_room):
		await terrain.edit(
			[{op = "fill", center = block.get_center(), size = block.size, material = "marble"}]
		)


func _aim() -> KarstAnswer:
	return await terrain.raycast(
		camera.global_position, camera.global_transform * (Vector3.FORWARD * REACH)
	)


static func _axis(less: Key, more: Key) -> float:
	return float(Input.is_physical_key_pressed(more)) - float(Input.is_physical_key_pressed(less))
