@tool
extends RefCounted
## This holds the ground that bodies collide with. A tile has a static body for each of a few parts,
## so that no one shape takes long to build. A part whose triangles stay the same is kept.

const Budget := preload("budget.gd")
const Tiles := preload("tiles.gd")
## The ground is ready at a place if it is known this many metres around.
const MARGIN := 2.0
const WOKEN_MAX := 256
## Jolt has room for 10,240 bodies unless a project says otherwise, so few wait to be freed.
const RETIRED_MAX := 512

var tiles: Dictionary[Vector4i, Tile] = {}
var origin: Vector3i

var _terrain: KarstTerrain
var _space: RID
var _layer: int
var _changes_begun := 0
# These are in no layer any more. Freeing them is spread over frames.
var _retired: Array[Part] = []
var _freeing := Budget.new()
var _disturbed: Array[Vector4i] = []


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


func close() -> void:
	tiles.clear()
	_retired.clear()


func tidy(deadline: int) -> void:
	while _retired and (_freeing.allows(deadline) or _retired.size() > RETIRED_MAX):
		_retired.pop_back()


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
	if change.tile.number > 0 and change.parts != change.tile.parts:
		_disturbed.append(change.tile.key)
	change.tile.number = change.number
	_swap_parts(change.tile, change.parts)


## A body that sleeps would not notice that the ground under it is gone. This is for a physics step,
## and looks at one changed tile each time.
func wake_bodies() -> void:
	if _disturbed.is_empty():
		return
	var key: Vector4i = _disturbed.pop_front()
	var box := BoxShape3D.new()
	var search := PhysicsShapeQueryParameters3D.new()
	box.size = Vector3.ONE * (Tiles.SIDE + 1)
	search.shape = box
	search.transform = Tiles.place(key, origin).translated(Vector3.ONE * Tiles.SIDE / 2.0)
	search.exclude = _list_parts_around(key)
	for found in PhysicsServer3D.space_get_direct_state(_space).intersect_shape(search, WOKEN_MAX):
		var body := found.collider as RigidBody3D
		if body:
			body.sleeping = false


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
		if parts.get(digest) != tile.parts[digest]:
			PhysicsServer3D.body_set_collision_layer(tile.parts[digest].body, 0)
			_retired.append(tile.parts[digest])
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


func _list_parts_around(key: Vector4i) -> Array[RID]:
	var bodies: Array[RID] = []
	for x in range(key.x - 1, key.x + 2):
		for y in range(key.y - 1, key.y + 2):
			for z in range(key.z - 1, key.z + 2):
				var tile: Tile = tiles.get(Vector4i(x, y, z, 0))
				for part: Part in tile.parts.values() if tile else []:
					bodies.append(part.body)
	return bodies
