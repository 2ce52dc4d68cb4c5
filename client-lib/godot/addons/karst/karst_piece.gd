@tool
class_name KarstPiece
extends RefCounted
## A piece of rock that an edit cut off from a [KarstTerrain].
##
## It is no longer part of the terrain. Make it fall with [method create_body].

const _KILOGRAMS_PER_CUBIC_METRE := 2500.0

## This is its centre of volume in the scene.
var position: Vector3
## This has its cubic metres, by the name of their material.
var volumes: Dictionary
## This is a closed mesh around [member position], with the terrain's material.
var mesh: ArrayMesh


## Returns the piece's cubic metres.
func get_volume() -> float:
	var sum := 0.0
	for volume: float in volumes.values():
		sum += volume
	return sum


## Returns a new body at [member position], with the mesh and its convex hull. Add it to the scene,
## and to [member KarstTerrain.bodies] unless it stays near one of those.
func create_body() -> RigidBody3D:
	var body := RigidBody3D.new()
	var picture := MeshInstance3D.new()
	var hull := CollisionShape3D.new()
	picture.mesh = mesh
	hull.shape = mesh.create_convex_shape()
	body.add_child(picture)
	body.add_child(hull)
	body.mass = maxf(get_volume() * _KILOGRAMS_PER_CUBIC_METRE, 1.0)
	body.position = position
	# The ground is only a surface, which a small and fast body could pass between two steps.
	body.continuous_cd = true
	return body
