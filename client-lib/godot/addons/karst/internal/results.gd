@tool
extends RefCounted
## This turns the library's Dictionaries into the objects that a game gets, and strokes the other
## way.

const Tiles := preload("tiles.gd")


## Returns the request for an edit, or a fault.
static func describe_edit(strokes: Array, options: Dictionary) -> Dictionary:
	for key: Variant in options:
		if str(key) not in ["detach", "dry_run"]:
			return {error = &"bad_request", message = "there is no option '%s'" % [key]}
	return options.merged({strokes = strokes.duplicate(true).map(_turn_by_angles)})


static func edit_of(reply: Dictionary, origin: Vector3i, material: Material) -> KarstEdit:
	_follow_origin(reply, origin)
	var edit := KarstEdit.new()
	for key: StringName in reply:
		if key != &"pieces":
			edit.set(key, reply[key])
	edit.strokes = edit.strokes.map(_turn_by_basis)
	for described: Dictionary in reply.get("pieces", []):
		var piece := KarstPiece.new()
		var arrays: Array = described.arrays
		piece.position = described.position
		piece.volumes = described.volumes
		piece.mesh = ArrayMesh.new()
		piece.mesh.add_surface_from_arrays(
			Mesh.PRIMITIVE_TRIANGLES, arrays, [], {}, Tiles.GROUND_FORMAT
		)
		piece.mesh.surface_set_material(0, material)
		edit.pieces.append(piece)
	return edit


## After a failure, each of the `count` answers has it.
static func answers_of(reply: Dictionary, origin: Vector3i, count: int) -> Array[KarstAnswer]:
	_follow_origin(reply, origin)
	var answers: Array[KarstAnswer] = []
	for i in count:
		var described: Dictionary = reply if reply.has("error") else reply.answers[i]
		answers.append(KarstAnswer.new())
		for key: StringName in described:
			answers[i].set(key, described[key])
	return answers


# A reply has the origin that its places count from, and that may have been shifted since it came.
static func _follow_origin(reply: Dictionary, origin: Vector3i) -> void:
	var then: Vector3i = reply.get("origin", origin)
	if then != origin:
		_move(reply, Vector3(then - origin))


static func _move(entry: Dictionary, offset: Vector3) -> void:
	for key: StringName in entry:
		match key:
			&"center", &"end", &"position":
				entry[key] += offset
			&"bounds", &"points":
				entry[key] = Transform3D(Basis.IDENTITY, offset) * entry[key]
			&"water_level":
				entry[key] += offset.y
			&"strokes", &"removed_props", &"restored_props", &"pieces", &"answers":
				for inner: Dictionary in entry[key]:
					_move(inner, offset)


# Karst rolls a shape about x, pitches it about Godot's -z, and then turns it about y.
static func _turn_by_angles(given: Variant) -> Variant:
	var stroke: Dictionary = given if given is Dictionary else {}
	if stroke.get("basis") is Basis:
		var basis: Basis = stroke.basis
		var angles := basis.orthonormalized().get_euler(EULER_ORDER_YZX)
		stroke.erase("basis")
		stroke.merge({yaw = angles.y, pitch = -angles.z, roll = angles.x})
	return given


static func _turn_by_basis(stroke: Dictionary) -> Dictionary:
	var yaw: float = stroke.get("yaw", 0.0)
	var pitch: float = stroke.get("pitch", 0.0)
	var roll: float = stroke.get("roll", 0.0)
	if yaw or pitch or roll:
		stroke.basis = Basis.from_euler(Vector3(roll, yaw, -pitch), EULER_ORDER_YZX)
	for key: String in ["yaw", "pitch", "roll"]:
		stroke.erase(key)
	return stroke
