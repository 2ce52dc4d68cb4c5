@tool
extends RefCounted
## This takes a stream's batches into the scene, in order and each within one frame.
##
## A batch is decoded on a worker thread. Its meshes and shapes are then made over as many frames as
## that takes, out of sight, and at last swapped in together.

const Collision := preload("collision.gd")
const Picture := preload("picture.gd")
## No batch is taken while this many tiles wait. The server then sends fresh ones and no backlog.
const WAITING_MAX := 96
const BATCHES_MAX := 16

## These are the materials' colours, as KarstDecoder takes them.
var colors := []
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
var _decoders: Array[KarstDecoder] = []


class Batch:
	## This is what KarstConnection gave.
	var changes: Dictionary
	var size := 0
	var task := -1
	var decoder: KarstDecoder
	var fault := {}
	var pictures: Array[Picture.Tile] = []
	var collisions: Array[Collision.Change] = []
	var pictures_made := 0
	var collisions_made := 0

	func decode(simplify: float) -> void:
		var tiles: Dictionary = changes.pictures
		for key: Vector4i in tiles:
			var bytes: PackedByteArray = tiles[key]
			var tile := Picture.Tile.new()
			tile.key = key
			if bytes:
				tile.decoded = _checked(decoder.decode_picture(bytes, simplify), {})
			pictures.append(tile)
		for change in collisions:
			if change.bytes:
				change.take_faces(_checked(decoder.decode_collision(change.bytes), []))

	func _checked(result: Variant, nothing: Variant) -> Variant:
		var failure: Dictionary = result if result is Dictionary else {}
		fault = failure if failure.has("error") else fault
		return nothing if failure.has("error") else result


func _init(
	poll: Callable, picture: Picture, collision: Collision, simplify: float, is_anchors: bool
) -> void:
	_poll = poll
	_picture = picture
	_collision = collision
	_simplify = simplify
	_is_anchors = is_anchors


func close() -> void:
	for batch in _batches:
		if batch.task >= 0:
			WorkerThreadPool.wait_for_task_completion(batch.task)
	_batches.clear()


func is_complete() -> bool:
	return _has_all and _batches.is_empty()


## Returns the edits of the batches that it swapped in. It does a little even after the deadline.
func step(deadline: int) -> Array:
	var edits := []
	while _batches and _prepare(_batches[0], deadline):
		var batch: Batch = _batches.pop_front()
		_swap_in(batch)
		edits += batch.changes.edits
		if Time.get_ticks_usec() > deadline:
			break
	while _waiting < WAITING_MAX and _batches.size() < BATCHES_MAX and _take_batch():
		if Time.get_ticks_usec() > deadline:
			break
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
	for record: Dictionary in changes.edits:
		record.origin = _collision.origin
	if changes.missed_edits:
		push_warning("KarstTerrain: %d edits came too fast to be told" % changes.missed_edits)
	if _is_anchors:
		for key: Vector4i in changes.drops:
			_collision.drop(key)
	for key: Vector4i in collisions:
		batch.collisions.append(_collision.begin_change(key, collisions[key]))
	batch.size = pictures.size() + collisions.size()
	if batch.size > 0:
		batch.decoder = _decoders.pop_back() if _decoders else KarstDecoder.new()
		batch.task = WorkerThreadPool.add_task(_decode.bind(batch, colors), _is_anchors, "Karst")
	_waiting += batch.size
	_batches.append(batch)
	return true


func _decode(batch: Batch, palette: Array) -> void:
	batch.decoder.set_colors(palette)
	batch.decode(_simplify)


func _prepare(batch: Batch, deadline: int) -> bool:
	if batch.task >= 0:
		if not WorkerThreadPool.is_task_completed(batch.task):
			return false
		WorkerThreadPool.wait_for_task_completion(batch.task)
		batch.task = -1
		_decoders.append(batch.decoder)
	while batch.collisions_made < batch.collisions.size():
		if _collision.prepare_some(batch.collisions[batch.collisions_made]):
			batch.collisions_made += 1
		if Time.get_ticks_usec() > deadline:
			return false
	while batch.pictures_made < batch.pictures.size():
		_picture.prepare(batch.pictures[batch.pictures_made])
		batch.pictures_made += 1
		if Time.get_ticks_usec() > deadline:
			return false
	return true


func _swap_in(batch: Batch) -> void:
	if not _is_anchors:
		for key: Vector4i in batch.changes.drops:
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
