@tool
extends RefCounted
## This puts the user's models where the tiles have props. A mesh is drawn with its tile. A scene
## becomes a node, which lives on when its tile gives way to one of another LOD.

const Budget := preload("budget.gd")
const Tiles := preload("tiles.gd")

var _models: Dictionary[StringName, Resource]
var _parent := Node3D.new()
var _origin: Vector3i
# These are the props that should have nodes, and the nodes that there are, by id.
var _wanted: Dictionary[int, Dictionary] = {}
var _nodes: Dictionary[int, Node3D] = {}
var _changed: Array[int] = []
var _budget := Budget.new()


func _init(terrain: KarstTerrain) -> void:
	_models = terrain.props.duplicate()
	_parent.name = "Props"
	_parent.top_level = true
	terrain.add_child(_parent, false, Node.INTERNAL_MODE_BACK)


func close() -> void:
	_parent.queue_free()


func select_scenes(props: Array) -> Array[Dictionary]:
	var scenes: Array[Dictionary] = []
	for prop: Dictionary in props:
		if _models.get(prop.kind) is PackedScene:
			scenes.append(prop)
	return scenes


## Returns one for each kind that is a mesh, placed from the tile's corner. The caller frees them.
func make_multimeshes(props: Array) -> Array[RID]:
	var by_mesh: Dictionary[Mesh, Array] = {}
	for prop: Dictionary in props:
		var mesh := _models.get(prop.kind) as Mesh
		if mesh:
			var list: Array = by_mesh.get_or_add(mesh, [])
			list.append(_stand(prop))
	var multimeshes: Array[RID] = []
	for mesh in by_mesh:
		var multimesh := RenderingServer.multimesh_create()
		RenderingServer.multimesh_allocate_data(
			multimesh, by_mesh[mesh].size(), RenderingServer.MULTIMESH_TRANSFORM_3D
		)
		RenderingServer.multimesh_set_mesh(multimesh, mesh.get_rid())
		for i in by_mesh[mesh].size():
			RenderingServer.multimesh_instance_set_transform(multimesh, i, by_mesh[mesh][i])
		multimeshes.append(multimesh)
	return multimeshes


func add(key: Vector4i, scenes: Array[Dictionary]) -> void:
	for prop in scenes:
		prop.tile = key
		_wanted[prop.id] = prop
		_changed.append(prop.id)


func remove(key: Vector4i, scenes: Array[Dictionary]) -> void:
	for prop in scenes:
		# A prop that follows sculpted ground may have passed into another tile.
		if _wanted.has(prop.id) and _wanted[prop.id].tile == key:
			_wanted.erase(prop.id)
			_changed.append(prop.id)


func move_origin(origin: Vector3i) -> void:
	for id in _nodes:
		if is_instance_valid(_nodes[id]):
			_nodes[id].position += Vector3(_origin - origin)
	_origin = origin


## This makes, moves and frees nodes.
func step(deadline: int) -> void:
	while _changed and _budget.allows(deadline):
		_update(_changed.pop_back())


func _update(id: int) -> void:
	# A game may have freed the node itself.
	var is_alive := _nodes.has(id) and is_instance_valid(_nodes[id])
	if not _wanted.has(id):
		if is_alive:
			_nodes[id].queue_free()
		_nodes.erase(id)
		return
	var prop := _wanted[id]
	var placed := Tiles.place(prop.tile, _origin) * _stand(prop)
	if _nodes.has(id):
		if is_alive:
			_nodes[id].position = placed.origin
		return
	var scene: PackedScene = _models[prop.kind]
	var root := scene.instantiate()
	if root is not Node3D:
		push_error(
			"KarstTerrain: the scene of the prop '%s' must have a Node3D as its root" % prop.kind
		)
		root.free()
		return
	_nodes[id] = root
	_nodes[id].transform = placed * _nodes[id].transform
	root.set_meta(&"karst_prop", {id = id, kind = prop.kind, normal = prop.normal})
	_parent.add_child(root)


# A prop is upright on a floor, hangs from a ceiling, and sticks out of a wall.
static func _stand(prop: Dictionary) -> Transform3D:
	var normal: Vector3 = prop.normal
	var yaw: float = prop.yaw
	var size: float = prop.scale
	var turn := Basis(Vector3.UP, yaw) * size
	if normal.y < -0.5:
		turn = Basis(Vector3.RIGHT, PI) * turn
	elif normal.y < 0.5:
		turn = Basis(Quaternion(Vector3.UP, normal)) * turn
	return Transform3D(turn, prop.position)
