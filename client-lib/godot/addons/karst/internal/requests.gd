@tool
extends RefCounted
## This keeps a terrain's edits and queries until they are answered. After a lost connection it
## sends them again. An edit keeps its id, so it is made once.

## The world's materials and strates are here, each time that a connection has been made.
signal greeted

const Tiles := preload("tiles.gd")
const OPTIONS: Array[String] = ["detach", "dry_run"]
const QUIT_WAIT_MSEC := 2000
const TIMEOUT := {error = &"timeout", message = "no answer came in time"}

var world := {}
## This tells why there is no connection, and is empty if there is one.
var fault := {}

var _connection: KarstConnection
var _is_greeted := false
var _unsent: Array[Request] = []
var _sent: Dictionary[int, Request] = {}
var _answered: Array[Request] = []
# All of this terrain's ids start with this, and no other player's do.
var _id_prefix := Crypto.new().generate_random_bytes(12).hex_encode()
var _id_count := 0


class Request:
	signal answered(reply: Dictionary)

	var body: Dictionary
	var reply := {}
	## This is the time in milliseconds from which it has waited, once the world is open.
	var since := 0
	var sent_as := 0


## Returns the request for an edit, or a fault.
func describe_edit(strokes: Array, options: Dictionary) -> Dictionary:
	for key: Variant in options:
		if str(key) not in OPTIONS:
			return {error = &"bad_request", message = "there is no option '%s'" % [key]}
	return options.merged({strokes = strokes.duplicate(true).map(_turn_by_angles)})


## Returns the reply, which never comes before the next poll or expiry.
func ask(body: Dictionary) -> Dictionary:
	var request := Request.new()
	request.body = body
	if not body.has("queries"):
		_id_count += 1
		body.id = "%s-%d" % [_id_prefix, _id_count]
	_unsent.append(request)
	return await request.answered


func attach(connection: KarstConnection) -> void:
	_connection = connection
	fault = {}


## Edits that were just made get a moment to reach the disk, so quitting loses none.
func detach() -> void:
	var deadline := Time.get_ticks_msec() + QUIT_WAIT_MSEC
	while not fault and _has_edits() and Time.get_ticks_msec() < deadline:
		_exchange()
		OS.delay_usec(200)
	_connection = null
	_is_greeted = false
	world = {}
	# What was asked of this world is not for whichever is opened next.
	expire(0.0, {error = &"cancelled", message = "the world was closed"}, true)


func poll() -> void:
	var was_greeted := _is_greeted
	_exchange()
	if _is_greeted and not was_greeted:
		greeted.emit()
	_deliver()


## Ends the requests that have waited for so many seconds, or all of them if there is a `failure`.
## With `spares_new`, those stay that were made in this frame.
func expire(seconds: float, failure: Dictionary, spares_new := false) -> void:
	var now := Time.get_ticks_msec()
	var waiting := _sent.values() + _unsent
	_unsent.clear()
	for request: Request in waiting:
		var is_spared := spares_new and request.since == 0 and not request.sent_as
		request.since = request.since if request.since else now
		if (failure and not is_spared) or (not failure and now - request.since > 1000.0 * seconds):
			_sent.erase(request.sent_as)
			_answer(request, failure if failure else TIMEOUT)
		elif not request.sent_as:
			_unsent.append(request)
	_deliver()


func edit_of(reply: Dictionary, material: Material) -> KarstEdit:
	var edit := KarstEdit.new()
	for key: StringName in reply:
		if key != &"pieces":
			edit.set(key, reply[key])
	edit.is_own = edit.id.begins_with(_id_prefix)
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
func answers_of(reply: Dictionary, count: int) -> Array[KarstAnswer]:
	var answers: Array[KarstAnswer] = []
	for i in count:
		var described: Dictionary = reply if reply.has("error") else reply.answers[i]
		answers.append(KarstAnswer.new())
		for key: StringName in described:
			answers[i].set(key, described[key])
	return answers


func _has_edits() -> bool:
	var waiting := _sent.values() + _unsent
	return waiting.any(func(request: Request) -> bool: return request.body.has("id"))


func _exchange() -> void:
	var next: Variant = _connection.poll_reply()
	while next != null:
		var reply: Dictionary = next
		var id: int = reply.get("request", 0)
		if not id:
			_take_state(reply)
		elif _sent.has(id):
			_answer(_sent[id], reply)
			_sent.erase(id)
		next = _connection.poll_reply()
	if not _is_greeted or _unsent.is_empty():
		return
	for request in _unsent:
		var body := request.body
		var sent: Variant = body if body.has("error") else _connection.send(body)
		if sent is int:
			request.sent_as = sent
			_sent[request.sent_as] = request
		else:
			_answer(request, sent)
	_unsent.clear()
	# Requests leave with a poll, and should not wait a frame for the next.
	_exchange()


func _take_state(state: Dictionary) -> void:
	_is_greeted = not state.has("error")
	fault = {} if _is_greeted else state
	world = state if _is_greeted else world
	if _is_greeted:
		return
	_unsent.assign(_sent.values() + _unsent)
	_sent.clear()
	for request in _unsent:
		request.sent_as = 0


func _answer(request: Request, reply: Dictionary) -> void:
	request.reply = reply
	_answered.append(request)
	# A script's own mistake would go unseen if it did not await the result.
	if reply.get("error") == &"bad_request":
		push_error("KarstTerrain: ", reply.message)


# Whoever awaits a reply may do anything, even close the terrain. So this is a step of its own.
func _deliver() -> void:
	while _answered:
		var request: Request = _answered.pop_front()
		request.answered.emit(request.reply)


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
