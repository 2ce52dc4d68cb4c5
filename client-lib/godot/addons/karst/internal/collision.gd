@tool
extends RefCounted
## This holds the ground that bodies collide with. A tile has a static body for each of a few parts,
## so that no one shape takes long to build, and a dig keeps the parts that it leaves alone.

const Tiles := preload("tiles.gd")
## The ground is ready at a place if it is known this many metres around.
const MARGIN := 2.0

var tiles: Dictionary[Vector4i, Tile] = {}
var origin: Vector3i

var _terrain: KarstTerrain
var _space: RID
var _layer: int
var _changes_begun := 0


class Part:
	var shape := PhysicsServer3D.concave_polygon_shape_create()
	var body := PhysicsServer3D.body_create()

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE:
			PhysicsServer3D.free_rid(body)
			PhysicsServer3D.free_rid(shape)


class Tile:
	var key: Vector4i
	## This is the number of the change that it shows, and 0 before the first.
	var number := 0
	## They go by the hash of their triangles.
	var parts: Dictionary[int, Part] = {}


class Change:
	var tile: Tile
	## Changes come from two streams, and may be ready out of turn. This tells which is the later.
	var number: int
	var bytes: PackedByteArray
	## These are the triangles of the parts that are yet to be made, by their hash.
	var faces: Dictionary[int, PackedVector3Array] = {}
	var parts: Dictionary[int, Part] = {}

	func take_faces(decoded: Array) -> void:
		for triangles: PackedVector3Array in decoded:
			faces[hash(triangles)] = triangles


func _init(terrain: KarstTerrain) -> void:
	_terrain = terrain
	_space = terrain.get_world_3d().space


func restyle(terrain: KarstTerrain) -> void:
	if terrain.origin == origin and terrain.collision_layer == _layer:
		return
	origin = terrain.origin
	_layer = terrain.collision_layer
	for tile: Tile in tiles.values():
		for part: Part in tile.parts.values():
			_enable(part, tile.key)


func covers(at: Vector3) -> bool:
	var low := Tiles.key_at(at - Vector3.ONE * MARGIN, origin)
	var high := Tiles.key_at(at + Vector3.ONE * MARGIN, origin)
	for x in range(low.x, high.x + 1):
		for y in range(low.y, high.y + 1):
			for z in range(low.z, high.z + 1):
				var tile: Tile = tiles.get(Vector4i(x, y, z, 0))
				if not tile or tile.number == 0:
					return false
	return true


func drop(key: Vector4i) -> void:
	var tile: Tile = tiles.get(key)
	if tile:
		tiles.erase(key)
		_swap_parts(tile, {})


func begin_change(key: Vector4i, bytes: PackedByteArray) -> Change:
	if not tiles.has(key):
		tiles[key] = Tile.new()
		tiles[key].key = key
	var change := Change.new()
	_changes_begun += 1
	change.number = _changes_begun
	change.tile = tiles[key]
	change.bytes = bytes
	return change


## This builds one more part, in no layer yet. It returns true once the change has all of them.
func prepare_some(change: Change) -> bool:
	if not _is_wanted(change):
		return true
	for digest: int in change.faces.keys():
		var faces := change.faces[digest]
		change.faces.erase(digest)
		if not change.tile.parts.has(digest):
			change.parts[digest] = _build(change.tile.key, faces)
			break
		change.parts[digest] = change.tile.parts[digest]
	return change.faces.is_empty()


func commit(change: Change) -> void:
	if not _is_wanted(change):
		return
	var is_update := change.tile.number > 0
	change.tile.number = change.number
	_swap_parts(change.tile, change.parts)
	if is_update:
		_wake_bodies(change.tile.key)


func _is_wanted(change: Change) -> bool:
	return tiles.get(change.tile.key) == change.tile and change.number > change.tile.number


func _build(key: Vector4i, faces: PackedVector3Array) -> Part:
	var part := Part.new()
	PhysicsServer3D.shape_set_data(part.shape, {faces = faces, backface_collision = false})
	PhysicsServer3D.body_set_mode(part.body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_set_collision_layer(part.body, 0)
	PhysicsServer3D.body_set_collision_mask(part.body, 0)
	PhysicsServer3D.body_attach_object_instance_id(part.body, _terrain.get_instance_id())
	_place(part, key)
	PhysicsServer3D.body_add_shape(part.body, part.shape)
	# Jolt builds a shape when its body enters a space, which must not wait for the swap.
	PhysicsServer3D.body_set_space(part.body, _space)
	return part


func _swap_parts(tile: Tile, parts: Dictionary[int, Part]) -> void:
	for digest in tile.parts:
		# Another change that is under way may keep the part alive.
		if parts.get(digest) != tile.parts[digest]:
			PhysicsServer3D.body_set_collision_layer(tile.parts[digest].body, 0)
	for digest in parts:
		if tile.parts.get(digest) != parts[digest]:
			_enable(parts[digest], tile.key)
	tile.parts = parts


func _enable(part: Part, key: Vector4i) -> void:
	_place(part, key)
	PhysicsServer3D.body_set_collision_layer(part.body, _layer)


func _place(part: Part, key: Vector4i) -> void:
	var placed := Tiles.place(key, origin)
	PhysicsServer3D.body_set_state(part.body, PhysicsServer3D.BODY_STATE_TRANSFORM, placed)


# A body that sleeps would not notice that the ground under it is gone.
func _wake_bodies(key: Vector4i) -> void:
	var middle := Tiles.place(key, origin).origin + Vector3.ONE * Tiles.SIDE / 2.0
	for node: Variant in _terrain.bodies:
		if is_instance_valid(node) and node is RigidBody3D:
			var body: RigidBody3D = node
			if body.is_inside_tree() and body.global_position.distance_to(middle) < 2 * Tiles.SIDE:
				body.sleeping = false
