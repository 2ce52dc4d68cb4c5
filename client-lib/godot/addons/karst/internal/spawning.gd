@tool
extends RefCounted
## This finds a place for a body to stand.

## These are the longest ray and the widest search that a query may have, in metres.
const RAY := 1024.0
const SEARCH := 48.0
## A body starts this many metres above its place, so that it does not touch the ground yet.
const LIFT := 0.1
## This is a player, for a node that has no shapes.
const PLAYER := AABB(Vector3(-0.34, 0, -0.34), Vector3(0.68, 1.76, 0.68))


## This moves the body, and returns false if there is no place for it.
static func place(terrain: KarstTerrain, body: Node3D) -> bool:
	var box := _measure(body)
	var foot := Vector3(box.get_center().x, box.position.y, box.get_center().z)
	var radius := clampf(maxf(box.size.x, box.size.z) / 2, 0.125, 2.0)
	var height := clampf(box.size.y, 2 * radius, 8.0)
	var search := {kind = "spawn", distance = SEARCH, radius = radius, height = height}
	# The ray starts at the head, since a foot may be a little in the ground.
	var head := body.global_position + foot + Vector3.UP * height
	var ground := await terrain.raycast(head, head + Vector3.DOWN * (RAY - 1))
	if ground.error:
		return false
	search.position = ground.position if ground.hit else head
	var found := (await terrain.query([search]))[0]
	if not found.hit and not found.error and ground.distance > 0:
		# Steep or flooded ground is better than none.
		found = ground
	if not found.hit and not found.error and terrain.get_strates()[0].open_sky:
		# The body is deep inside a mountain, so it goes to the top.
		var sky := ground.position
		sky.y = terrain.get_strates()[0].top - terrain.origin.y + SEARCH
		found = await terrain.raycast(sky, sky + Vector3.DOWN * (RAY - 1))
	if not found.hit or not is_instance_valid(body) or not body.is_inside_tree():
		return false
	body.global_position = found.position - foot + Vector3.UP * LIFT
	body.reset_physics_interpolation()
	return true


# Returns the box around the body's shapes, from its origin.
static func _measure(body: Node3D) -> AABB:
	var box := AABB()
	for child in body.get_children():
		var holder := child as CollisionShape3D
		if holder and holder.shape and not holder.disabled:
			var placed := Transform3D(body.global_basis) * holder.transform
			var own := placed * holder.shape.get_debug_mesh().get_aabb()
			box = box.merge(own) if box.has_volume() else own
	return box if box.has_volume() else PLAYER
