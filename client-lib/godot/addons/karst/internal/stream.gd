@tool
extends RefCounted
## This takes a stream's batches into the scene, in order and each within one frame.
##
## A batch is decoded on another thread. Its meshes and shapes are then made over as many frames as
## that takes, out of sight, and at last swapped in together.

const Budget := preload("budget.gd")
const Collision := preload("collision.gd")
const Decoding := preload("decoding.gd")
const Picture := preload("picture.gd")
## No batch is taken while this many tiles wait. The server then sends fresh ones and no backlog.
const WAITING_MAX := 48
const BATCHES_MAX := 16
## Swapping one tile in or out takes about this long.
const SWAP_USEC := 5

var fault := {}
## This is true while the ground at the camera is shown.
var is_ready := false
## The world had this revision at the last batch that was swapped in.
var revision := 0

var _poll: Callable
var _picture: Picture
var _collision: Collision
var _simplify: float
var _is_anchors: bool
var _batches: Array[Batch] = []
var _waiting := 0
var _has_all := false
var _building := Budget.new()
var _taking := Budget.new()
var _decoding: Decoding
var _sent_to_decode := 0


class Batch:
	## This is what KarstConnection gave.
	var changes: Dictionary
	var size := 0
	## It is decoded once this many batches are.
	var turn := 0
	var fault := {}
	var pictures: Array[Picture.Tile] = []
	var collisions: Array[Collision.Change] = []
	## These tiles have nothing to draw, and may take the place of some that had.
	var emptied := []
	var has_waited := false
	var pictures_made := 0
	var collisions_made := 0

	func decode(decoder: KarstDecoder, simplify: float) -> void:
		var tiles: Dictionary = changes.pictures
		for key: Vector4i in tiles:
			var bytes: PackedByteArray = tiles[key]
			var decoded: Dictionary = {}
			if bytes:
				decoded = _checked(decoder.decode_picture(bytes, simplify), {})
			if decoded.values().any(func(part: Array) -> bool: return not part.is_empty()):
				pictures.append(Picture.Tile.new(key, decoded))
			else:
				emptied.append(key)
		for change in collisions:
			if change.bytes:
				change.take_faces(_checked(decoder.decode_collision(change.bytes), []))

	func _checked(result: Variant, nothing: Variant) -> Variant:
		var failure: Dictionary = result if result is Dictionary else {}
		fault = failure if failure.has("error") else fault
		return nothing if failure.has("error") else result


func _init(
	terrain: KarstTerrain, poll: Callable, picture: Picture, collision: Collision, is_anchors: bool
) -> void:
	_poll = poll
	_picture = picture
	_collision = collision
	_simplify = terrain.simplify
	_is_anchors = is_anchors
	_decoding = Decoding.new(terrain.get_materials())


func close() -> void:
	_decoding.close()
	_batches.clear()


func is_complete() -> bool:
	return _has_all and _batches.is_empty()


## Returns the edits of the batches that it swapped in.
func step(deadline: int) -> Array:
	var edits := []
	# Taking comes first, so that decoding goes on while this thread builds.
	while _waiting < WAITING_MAX and _batches.size() < BATCHES_MAX and _taking.allows(deadline):
		if not _take_batch():
			break
	var decoded := _decoding.count_done()
	while _batches and _batches[0].turn <= decoded and _building.allows(deadline):
		if _prepare_some(_batches[0]):
			continue
		# A large swap cannot be divided, so it waits for the start of a frame.
		var batch := _batches[0]
		var drops: Array = batch.changes.drops
		var end := Time.get_ticks_usec() + (batch.size + drops.size()) * SWAP_USEC
		if end > deadline and not batch.has_waited:
			batch.has_waited = true
			break
		_batches.pop_front()
		_swap_in(batch)
		edits += batch.changes.edits
	return edits


func _take_batch() -> bool:
	var next: Variant = _poll.call()
	if next == null:
		return false
	var changes: Dictionary = next
	if changes.has("error"):
		fault = changes
		return false
	fault = {}
	var batch := Batch.new()
	var pictures: Dictionary = changes.pictures
	var collisions: Dictionary = changes.collisions
	batch.changes = changes
	var boxes: Dictionary = changes.boxes
	for key: Vector4i in boxes.keys():
		if pictures.has(key):
			boxes.erase(key)
	pictures.merge(boxes)
	for record: Dictionary in changes.edits:
		record.origin = _collision.origin
		record.leaves_to_view = changes.leaves_to_view
	if changes.missed_edits:
		push_warning("KarstTerrain: %d edits came too fast to be told" % changes.missed_edits)
	if _is_anchors:
		for key: Vector4i in changes.drops:
			_collision.drop(key)
	for key: Vector4i in collisions:
		batch.collisions.append(_collision.begin_change(key, collisions[key]))
	batch.size = pictures.size() + collisions.size()
	if batch.size > 0:
		_sent_to_decode += 1
		batch.turn = _sent_to_decode
		_decoding.add(batch.decode.bind(_simplify))
	_waiting += batch.size
	_batches.append(batch)
	return true


# This builds one shape or mesh, and returns false if none was left.
func _prepare_some(batch: Batch) -> bool:
	if batch.collisions_made < batch.collisions.size():
		if _collision.prepare_some(batch.collisions[batch.collisions_made]):
			batch.collisions_made += 1
	elif batch.pictures_made < batch.pictures.size():
		var tile := batch.pictures[batch.pictures_made]
		if tile.key in batch.changes.boxes and _picture.has_ground(tile.key):
			batch.pictures.remove_at(batch.pictures_made)
		else:
			_picture.prepare(tile)
			batch.pictures_made += 1
	else:
		return false
	return true


func _swap_in(batch: Batch) -> void:
	if not _is_anchors:
		for key: Vector4i in batch.changes.drops + batch.emptied:
			_picture.drop(key)
	for tile in batch.pictures:
		_picture.put(tile)
	for change in batch.collisions:
		_collision.commit(change)
	fault = batch.fault if batch.fault else fault
	revision = batch.changes.revision
	is_ready = batch.changes.ready
	_has_all = batch.changes.waiting == 0
	_waiting -= batch.size
