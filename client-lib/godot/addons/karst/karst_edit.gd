@tool
class_name KarstEdit
extends RefCounted
## What an edit of a [KarstTerrain] did.
##
## Places are in the scene's metres, as of when the result came.

## This is empty unless the edit failed. It is then a code such as [code]forbidden[/code]. After
## [code]timeout[/code] and [code]cancelled[/code] the edit may still have been made.
var error: StringName
## After an [member error], this names the cause.
var message: String
## This counts the world's edits, from 1. [method KarstTerrain.undo] takes it.
var revision: int
## This tells the edit from all others.
var id: String
## This is the [member KarstTerrain.actor] who made it, or the subject of their token.
var actor: String
## This is true if this terrain made the edit.
var is_own: bool
## These are Dictionaries, as [method KarstTerrain.edit] takes them.
var strokes: Array
## This holds all that changed. It has no size if nothing did.
var bounds: AABB
## This has the cubic metres that were dug out, by the name of their material. Two players who dig
## in one place get them once in all.
var removed: Dictionary
## This has the cubic metres that were put in, likewise.
var added: Dictionary
## These are the props that the edit removed. Each is a Dictionary with [code]id[/code],
## [code]kind[/code], [code]position[/code], [code]normal[/code], [code]yaw[/code] and
## [code]scale[/code].
var removed_props: Array
## These are the props that an undo or a restore brought back.
var restored_props: Array
## These are the pieces that an edit with [code]detach[/code] cut off, the largest first. Only the
## player who made the edit gets them.
var pieces: Array[KarstPiece]
