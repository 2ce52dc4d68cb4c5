@tool
extends RefCounted
## This keeps a terrain's edits and queries until they are answered. After a lost connection it
## sends them again. An edit keeps its id, so it is made once.

const QUIT_WAIT_MSEC := 2000
const TIMEOUT := {error = &"timeout", message = "no answer came in time"}

## This has the world's materials and strates, and is empty until the first connection is made.
var world := {}
## This tells why there is no connection, and is empty if there is one.
var fault := {}
## This counts the terrain's choices of a world. A request that is made after a new choice waits for
## that world, though the old one is open until the next frame.
var choice := 0
var origin := Vector3i.ZERO

var _connection: KarstConnection
var _connected_choice := 0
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
	var choice: int
	var reply := {}
	## This is the time in milliseconds from which it has waited, once the world is open.
	var since := 0
	var sent_as := 0


## Returns the reply, which never comes at once.
func ask(body: Dictionary) -> Dictionary:
	var request := Request.new()
	request.body = body
	request.choice = choice
	body.origin = origin
	if not body.has("queries"):
		_id_count += 1
		body.id = "%s-%d" % [_id_prefix, _id_count]
	_unsent.append(request)
	return await request.answered


func is_own(edit: KarstEdit) -> bool:
	return edit.id.begins_with(_id_prefix)


func attach(connection: KarstConnection, number: int) -> void:
	_connection = connection
	_connected_choice = number


## This closes the connection. Edits that were just made get a moment to reach the disk, so that
## quitting loses none. Call `deliver` afterwards.
func detach() -> void:
	var deadline := Time.get_ticks_msec() + QUIT_WAIT_MSEC
	while not fault and _has_edits() and Time.get_ticks_msec() < deadline:
		exchange()
		OS.delay_usec(200)
	_connection.close()
	_connection = null
	_is_greeted = false
	world = {}
	fault = {}
	fail({error = &"cancelled", message = "the world was closed"}, _connected_choice)


## This ends the requests that were made up to a choice of a world.
func fail(failure: Dictionary, last_choice: int) -> void:
	for request: Request in _sent.values() + _unsent:
		if request.choice <= last_choice:
			_answer(request, failure)
	_forget_answered()


## This ends the requests that have waited for so many seconds.
func expire(seconds: float) -> void:
	var now := Time.get_ticks_msec()
	for request: Request in _sent.values() + _unsent:
		request.since = request.since if request.since else now
		if now - request.since > 1000.0 * seconds:
			_answer(request, TIMEOUT)
	_forget_answered()


## This sends and receives.
func exchange() -> void:
	_receive()
	if not _is_greeted or _unsent.is_empty():
		return
	for request in _unsent:
		if request.choice > _connected_choice:
			continue
		var body := request.body
		var sent: Variant = body if body.has("error") else _connection.send(body)
		if sent is int:
			request.sent_as = sent
			_sent[request.sent_as] = request
		else:
			_answer(request, sent)
	_forget_answered()
	# Requests leave with a poll, and should not wait a frame for the next.
	_receive()


## Whoever awaits a reply may do anything, even remove the terrain. So this is a step of its own.
func deliver() -> void:
	while _answered:
		var request: Request = _answered.pop_front()
		request.answered.emit(request.reply)


func _has_edits() -> bool:
	for request: Request in _sent.values() + _unsent:
		if request.body.has("id") and request.choice <= _connected_choice:
			return true
	return false


func _receive() -> void:
	var next: Variant = _connection.poll_reply()
	while next != null:
		var reply: Dictionary = next
		var id: int = reply.get("request", 0)
		if not id:
			_take_state(reply)
		elif _sent.has(id):
			reply.origin = origin
			_answer(_sent[id], reply)
		next = _connection.poll_reply()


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
	if reply.has("error") and "voxel" in reply.message:
		reply.message += " (a voxel is 0.25 m)"
	_sent.erase(request.sent_as)
	_answered.append(request)
	# A script's own mistake would go unseen if it did not await the result.
	if reply.get("error") == &"bad_request":
		push_error("KarstTerrain: ", reply.message)


func _forget_answered() -> void:
	if _unsent:
		_unsent = _unsent.filter(func(it: Request) -> bool: return not (it.reply or it.sent_as))
