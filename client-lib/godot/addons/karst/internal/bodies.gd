@tool
extends RefCounted
## This follows a terrain's bodies, and pauses those that have no ground around them yet.

## These are where the bodies were at the last step.
var places: Array[Vector3] = []

# These have the process mode that each paused body had, and the count of its spawns that are under
# way. They go by the body's instance id, since it may be freed at any time.
var _held: Dictionary[int, Node.ProcessMode] = {}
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


func _hold(body: Node3D) -> void:
	if not _held.has(body.get_instance_id()):
		_held[body.get_instance_id()] = body.process_mode
		body.process_mode = Node.PROCESS_MODE_DISABLED


func _release(id: int) -> void:
	var body := instance_from_id(id) as Node
	if body:
		body.process_mode = _held[id]
	_held.erase(id)
