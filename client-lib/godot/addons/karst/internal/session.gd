@tool
extends RefCounted
## A session is one opening of a terrain's world: its connection, and all that it has put in the
## scene.

signal opened
signal edited(edit: KarstEdit)

const Collision := preload("collision.gd")
const Look := preload("look.gd")
const Picture := preload("picture.gd")
const Requests := preload("requests.gd")
const Stream := preload("stream.gd")
## A camera that seems faster than this, in metres a second, has jumped.
const SPEED_MAX := 200.0
## Both streams may tell of one edit. This many revisions are remembered to skip the second.
const TOLD_MAX := 1024

var picture: Picture
var collision: Collision
var view: Stream
var anchors: Stream

var _connection: KarstConnection
var _requests: Requests
var _is_open := false
var _token := ""
var _last_camera := {}
var _last_anchors := []
var _own_fault := {}
var _told: Dictionary[int, bool] = {}


func _init(
	terrain: KarstTerrain, connection: KarstConnection, requests: Requests, look: Look
) -> void:
	_connection = connection
	_requests = requests
	picture = Picture.new(terrain, look)
	collision = Collision.new(terrain)
	view = Stream.new(connection.poll_view, picture, collision, terrain.simplify, false)
	anchors = Stream.new(connection.poll_anchors, picture, collision, 0.0, true)
	requests.attach(connection)
	requests.greeted.connect(_on_greeted)
	restyle(terrain)


func close() -> void:
	_is_open = false
	view.close()
	anchors.close()
	picture.close()
	collision.tiles.clear()
	_requests.greeted.disconnect(_on_greeted)
	_requests.detach()
	_connection.close()


func restyle(terrain: KarstTerrain) -> void:
	_connection.set_origin(terrain.origin)
	picture.restyle(terrain)
	collision.restyle(terrain)


func set_token(token: String) -> void:
	if token != _token:
		_token = token
		_note_fault(_connection.set_token(token))


## Returns an `error` and its `message`, or nothing if all is well.
func get_fault() -> Dictionary:
	var upstream: Variant = _connection.check_upstream()
	# A hybrid is without its server at first too, which is no fault until a request has failed.
	if upstream != null and (_is_open or _requests.fault):
		return upstream
	for fault: Dictionary in [_requests.fault, view.fault, anchors.fault]:
		if fault:
			return fault
	return _own_fault


## This does a frame's work, and starts no more of it after `deadline`, in microseconds.
func step(terrain: KarstTerrain, deadline: int) -> void:
	_requests.poll()
	if not _is_open:
		return
	if terrain.is_visible_in_tree():
		_look(terrain)
	var records := anchors.step(deadline) + view.step(deadline)
	picture.tidy(deadline)
	for record: Dictionary in records:
		var revision: int = record.revision
		if _is_open and not _told.has(revision):
			_told[revision] = true
			edited.emit(_requests.edit_of(record, null))
	if _told.size() > 2 * TOLD_MAX:
		for revision: int in _told.keys().slice(0, TOLD_MAX):
			_told.erase(revision)


func anchor(places: Array[Vector3], radius: float) -> void:
	# Whole metres are exact enough, and save the server most updates.
	var rounded: Array = places.map(func(place: Vector3) -> Vector3: return place.round())
	var state := [rounded, radius, collision.origin]
	if state != _last_anchors and (places or _last_anchors):
		_last_anchors = state
		_note_fault(_connection.anchor(rounded, radius))


func _note_fault(result: Variant) -> void:
	_own_fault = result if result != null else {}


func _on_greeted() -> void:
	var materials: Dictionary = _requests.world.materials
	view.colors = materials.values().map(func(color: Color) -> int: return color.to_rgba32())
	# A server may have gone back to a backup, so revisions may come again.
	_told.clear()
	if not _is_open:
		_is_open = true
		opened.emit()


func _look(terrain: KarstTerrain) -> void:
	var camera := _find_camera(terrain)
	var screen := _measure_screen(camera.get_viewport()) if camera else Vector2.ZERO
	if not screen.x or not screen.y:
		return
	var placed := camera.get_camera_transform()
	var velocity := Vector3.ZERO
	if _last_camera.get("origin") == terrain.origin:
		var moved: Vector3 = placed.origin - _last_camera.position
		velocity = moved / maxf(terrain.get_process_delta_time(), 1e-4)
	var fov := camera.fov
	if camera.keep_aspect == Camera3D.KEEP_WIDTH:
		fov = Projection.get_fovy(fov, 1.0 / screen.aspect())
	var described := {
		origin = terrain.origin,
		position = placed.origin,
		forward = -placed.basis.z,
		velocity = velocity if velocity.length() < SPEED_MAX else Vector3.ZERO,
		fov = fov,
		aspect = screen.aspect(),
		screen_height = screen.y,
		pixel_error = terrain.pixel_error,
		distance = minf(terrain.view_distance, camera.far),
		occlusion = terrain.occlusion,
	}
	if described != _last_camera:
		_last_camera = described
		_connection.look(described)


static func _find_camera(terrain: KarstTerrain) -> Camera3D:
	if Engine.is_editor_hint():
		# An exported game has no EditorInterface, so it cannot be named.
		var editor := Engine.get_singleton(&"EditorInterface")
		var viewport: Viewport = editor.call(&"get_editor_viewport_3d")
		return viewport.get_camera_3d()
	if is_instance_valid(terrain.camera) and terrain.camera.is_inside_tree():
		return terrain.camera
	return terrain.get_viewport().get_camera_3d()


static func _measure_screen(viewport: Viewport) -> Vector2:
	return viewport.get_visible_rect().size * viewport.scaling_3d_scale
