@tool
class_name KarstAnswer
extends RefCounted
## The answer to a query of a [KarstTerrain].
##
## Places and lengths are in the scene's metres.

## This is empty unless the query failed. It is then a code such as [code]bad_request[/code].
var error: StringName
## After an [member error], this names the cause.
var message: String
## This is true if the point is in rock, the ray or capsule met rock, or a spawn or path was found.
var hit: bool
## This is where a ray hit or ended, or where the capsule's foot is.
var position: Vector3
## This points away from the rock that was hit. It is zero from inside rock.
var normal: Vector3
## This is how far a ray or sweep went, how deep an overlap is, or how long a path is.
var distance: float
## This is the name of the material that was hit.
var material: StringName
## This is the biome at [member position], if its strate has biomes.
var biome: StringName
## This is the strate at [member position], as an index of [method KarstTerrain.get_strates].
var strate: int
## This is true if [member position] is in water.
var underwater: bool
## If it is [member underwater], this is the height of that water's surface.
var water_level: float
## A path leads through these places of the capsule's foot.
var points: PackedVector3Array
## For a path this is [code]found[/code], [code]no_way[/code], [code]bad_start[/code],
## [code]bad_end[/code] or [code]gave_up[/code].
var outcome: StringName
