@tool
extends RefCounted
## This follows a terrain's bodies, and pauses those that have no ground around them yet.

## This comes after each step, and when the bodies are let go.
signal stepped

## A paused body has this metadata, which all terrains share: its own process mode, and how many of
## them hold it.
const HOLD := &"_karst_hold"

## These are where the bodies were at the last step.
var places: Array[Vector3] = []

# These are the bodies that this terrain has paused, and the count of each body's spawns that are
# under way. They go by the body's instance id, since it may be freed at any time.
var _held: Dictionary[int, bool] = {}
var _spawns: Dictionary[int, int] = {}


## Returns true if all bodies have ground.
func step(terrain: KarstTerrain) -> bool:
	var lacking: Dictionary[int, bool] = {}
	places.clear()
	for i in range(terrain.bodies.size() - 1, -1, -1):
		if not is_instance_valid(terrain.bodies[i]):
			terrain.bodies.remove_at(i)
		elif terrain.bodies[i].is_inside_tree():
			var body := terrain.bodies[i]
			var id := body.get_instance_id()
			places.append(body.global_position)
			if _spawns.has(id) or not terrain.is_ground_ready(body.global_position):
				lacking[id] = true
				if terrain.hold_bodies and body is PhysicsBody3D:
					_hold(body)
	for id: int in _held.keys():
		if not lacking.has(id) or not terrain.hold_bodies:
			_release(id)
	places.reverse()
	# Whoever awaits this may even free the terrain.
	stepped.emit.call_deferred()
	return lacking.is_empty()


func begin_spawn(id: int) -> void:
	_spawns[id] = _spawns.get(id, 0) + 1


func end_spawn(id: int) -> void:
	_spawns[id] -= 1
	if _spawns[id] == 0:
		_spawns.erase(id)


func release_all() -> void:
	for id: int in _held.keys():
		_release(id)
	stepped.emit()


func _hold(body: Node3D) -> void:
	if not _held.has(body.get_instance_id()):
		_held[body.get_instance_id()] = true
		var hold: Dictionary = body.get_meta(HOLD, {mode = body.process_mode, count = 0})
		hold.count += 1
		body.set_meta(HOLD, hold)
		body.process_mode = Node.PROCESS_MODE_DISABLED


func _release(id: int) -> void:
	_held.erase(id)
	var body := instance_from_id(id) as Node
	if not body:
		return
	var hold: Dictionary = body.get_meta(HOLD)
	hold.count -= 1
	if hold.count == 0:
		body.remove_meta(HOLD)
		body.process_mode = hold.mode
