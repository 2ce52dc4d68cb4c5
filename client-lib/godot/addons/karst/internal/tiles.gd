@tool
extends RefCounted
## A tile's key is a Vector4i: its low corner in Godot's axes, counted in tiles, and its LOD.

## A tile of LOD 0 has this many metres each way.
const SIDE := 8
## A surface of ground needs these flags, for the materials in its CUSTOM0.
const GROUND_FORMAT := Mesh.ARRAY_CUSTOM_RGBA_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT


## Returns the tile's low corner in the scene. Whole numbers keep it exact anywhere in the world.
static func place(key: Vector4i, origin: Vector3i) -> Transform3D:
	return Transform3D(Basis.IDENTITY, Vector3i(key.x, key.y, key.z) * (SIDE << key.w) - origin)


## Returns the key of the tile of LOD 0 that holds a place in the scene.
static func key_at(at: Vector3, origin: Vector3i) -> Vector4i:
	return Vector4i(
		floori(
			(at.x + origin.x) / SIDE
		), floori((at.y + origin.y) / SIDE), floori((at.z + origin.z) / SIDE), 0
	)
