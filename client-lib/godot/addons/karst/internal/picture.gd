@tool
extends RefCounted
## This holds the tiles that are drawn. They are thousands, so they are instances of the
## RenderingServer and not nodes.

const Budget := preload("budget.gd")
const Look := preload("look.gd")
const Props := preload("props.gd")
const Tiles := preload("tiles.gd")
## No more tiles than this wait to be freed, however short of time the frames are.
const DROPPED_MAX := 4096

var tiles: Dictionary[Vector4i, Tile] = {}

var _look: Look
var _props: Props
var _origin: Vector3i
var _scenario: RID
var _layers: int
# This counts the changes of origin, layers and materials, which a prepared tile may have missed.
var _style_number := 0
var _materials: Array[RID] = []
# These are no longer shown. Freeing them is spread over frames.
var _dropped: Array[Tile] = []
var _freeing := Budget.new()


class Tile:
	var key: Vector4i
	## This is what KarstDecoder gave, until the tile is prepared.
	var decoded := {}
	var triangles := 0
	var style_number := 0
	var mesh: RID
	## Each of the mesh's surfaces has 0 here if it is ground, and 1 if it is water.
	var surfaces := PackedInt32Array()
	var multimeshes: Array[RID] = []
	var instances: Array[RID] = []
	## These are its props that are scenes.
	var scenes: Array[Dictionary] = []

	func _init(own_key: Vector4i, parts: Dictionary) -> void:
		key = own_key
		decoded = parts

	func _notification(what: int) -> void:
		if what == NOTIFICATION_PREDELETE and instances:
			for resource: RID in instances + multimeshes:
				RenderingServer.free_rid(resource)
			if mesh:
				RenderingServer.free_rid(mesh)


func _init(terrain: KarstTerrain, look: Look) -> void:
	_look = look
	_props = Props.new(terrain)


func close() -> void:
	tiles.clear()
	_dropped.clear()
	_props.close()


func has_ground(key: Vector4i) -> bool:
	return tiles.has(key) and tiles[key].surfaces.has(0)


func count_triangles() -> int:
	var sum := 0
	for tile: Tile in tiles.values():
		sum += tile.triangles
	return sum


## This takes over whatever the terrain's properties have changed.
func restyle(terrain: KarstTerrain) -> void:
	var scenario := terrain.get_world_3d().scenario if terrain.is_visible_in_tree() else RID()
	var materials: Array[RID] = [_look.ground.get_rid(), _look.water.get_rid()]
	var style := [scenario, terrain.render_layers, materials]
	var has_only_moved := style == [_scenario, _layers, _materials]
	if has_only_moved and terrain.origin == _origin:
		return
	_style_number += 1
	_origin = terrain.origin
	_scenario = scenario
	_layers = terrain.render_layers
	_materials = materials
	_props.move_origin(_origin)
	for tile: Tile in tiles.values():
		if has_only_moved:
			_place(tile)
		else:
			_style(tile)
			_show(tile)


## This makes a tile's meshes, and shows nothing yet.
func prepare(tile: Tile) -> void:
	var parts: Array[Array] = [tile.decoded.ground, tile.decoded.water]
	for part in parts.size():
		if parts[part]:
			var indices: PackedInt32Array = parts[part][Mesh.ARRAY_INDEX]
			tile.mesh = tile.mesh if tile.mesh else RenderingServer.mesh_create()
			var primitive := RenderingServer.PRIMITIVE_TRIANGLES
			RenderingServer.mesh_add_surface_from_arrays(
				tile.mesh, primitive, parts[part], [], {}, Tiles.GROUND_FORMAT
			)
			tile.surfaces.append(part)
			tile.triangles += roundi(indices.size() / 3.0)
	if tile.mesh:
		tile.instances.append(RenderingServer.instance_create2(tile.mesh, RID()))
	var props: Array = tile.decoded.props
	if props:
		tile.scenes = _props.select_scenes(props)
		tile.multimeshes = _props.make_multimeshes(props)
		for multimesh in tile.multimeshes:
			tile.instances.append(RenderingServer.instance_create2(multimesh, RID()))
	tile.decoded = {}
	_style(tile)


## This shows a prepared tile in place of any with its key.
func put(tile: Tile) -> void:
	drop(tile.key)
	if tile.instances or tile.scenes:
		tiles[tile.key] = tile
		if tile.style_number != _style_number:
			_style(tile)
		_show(tile)
		if tile.scenes:
			_props.add(tile.key, tile.scenes)


func drop(key: Vector4i) -> void:
	var tile: Tile = tiles.get(key)
	if not tile:
		return
	tiles.erase(key)
	for instance in tile.instances:
		RenderingServer.instance_set_scenario(instance, RID())
	if tile.scenes:
		_props.remove(key, tile.scenes)
	_dropped.append(tile)


## This does the work that need not happen in a batch's own frame.
func tidy(deadline: int) -> void:
	_props.step(deadline)
	while _dropped and (_freeing.allows(deadline) or _dropped.size() > DROPPED_MAX):
		_dropped.pop_back()


func _style(tile: Tile) -> void:
	tile.style_number = _style_number
	for i in tile.surfaces.size():
		RenderingServer.mesh_surface_set_material(tile.mesh, i, _materials[tile.surfaces[i]])
	_place(tile)
	for instance in tile.instances:
		RenderingServer.instance_set_layer_mask(instance, _layers)


func _show(tile: Tile) -> void:
	for instance in tile.instances:
		RenderingServer.instance_set_scenario(instance, _scenario)


func _place(tile: Tile) -> void:
	var placed := Tiles.place(tile.key, _origin)
	for instance in tile.instances:
		RenderingServer.instance_set_transform(instance, placed)
