extends Node3D
## The game builds an arch in a new world, drops loose rock, counts what was dug, and remembers
## where the player left off. Karst saves the ground by itself.

const Player := preload("player.gd")
const PLAYER_FILE := "user://player.cfg"
## The scene's origin follows a player who is this many metres from it.
const DRIFT_MAX := 1000.0
const RUBBLE_SECONDS := 60.0
const RUBBLE_CUBIC_METRES := 0.1

var _bag := {}

@onready var terrain: KarstTerrain = $KarstTerrain
@onready var player: Player = $Player
@onready var _bag_label: Label = %Bag
@onready var _notice: Label = %Notice


func _ready() -> void:
	var saved := ConfigFile.new()
	if terrain.mode == KarstTerrain.Mode.LOCAL and saved.load(PLAYER_FILE) == OK:
		terrain.origin = saved.get_value("player", "origin", Vector3i.ZERO)
		player.transform = saved.get_value("player", "transform", player.transform)
		_bag = saved.get_value("player", "bag", {})
	_show_bag()
	terrain.origin_shifted.connect(_shift_scene)
	_notice.text = "Loading…"
	await terrain.opened
	if terrain.get_opening_revision() == 0:
		await _build_arch(Vector3(-2, 0, -15))
	if await terrain.spawn(player):
		_notice.text = ""


func _exit_tree() -> void:
	if terrain.mode == KarstTerrain.Mode.LOCAL:
		var saved := ConfigFile.new()
		saved.set_value("player", "origin", terrain.origin)
		saved.set_value("player", "transform", player.transform)
		saved.set_value("player", "bag", _bag)
		saved.save(PLAYER_FILE)


func _physics_process(_delta: float) -> void:
	if player.position.length() > DRIFT_MAX:
		terrain.origin += Vector3i(player.position)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		get_tree().change_scene_to_file("res://menu.tscn")


func _build_arch(near: Vector3) -> void:
	var ground := await terrain.raycast(near + Vector3.UP * 100, near + Vector3.DOWN * 100)
	var at := ground.position
	var strokes: Array[Dictionary] = [{center = at + Vector3(0, 5.5, 0), size = Vector3(8, 1, 2)}]
	for side: float in [-3, 3]:
		strokes.append({center = at + Vector3(side, 1.5, 0), radius = 0.45, height = 8})
	for stroke in strokes:
		stroke.merge({op = "fill", material = "sandstone", only = "air"})
	await terrain.edit(strokes)


func _shift_scene(offset: Vector3) -> void:
	for child in get_children():
		if child is PhysicsBody3D:
			(child as PhysicsBody3D).position += offset


func _show_bag() -> void:
	var lines := PackedStringArray()
	for material: StringName in _bag:
		lines.append("%s  %.1f m³" % [material, _bag[material]])
	_bag_label.text = "\n".join(lines)


func _on_edited(edit: KarstEdit) -> void:
	if edit.is_own:
		for material: StringName in edit.removed:
			_bag[material] = _bag.get(material, 0.0) + edit.removed[material]
		_show_bag()
	else:
		var deed := "built" if edit.added else "dug"
		_notice.text = "%s %s nearby." % [edit.actor if edit.actor else "Someone", deed]


func _on_rock_detached(piece: KarstPiece) -> void:
	if piece.get_volume() >= RUBBLE_CUBIC_METRES:
		var body := piece.create_body()
		add_child(body)
		terrain.bodies.append(body)
		get_tree().create_timer(RUBBLE_SECONDS).timeout.connect(body.queue_free)


func _on_failed(_error: StringName, message: String) -> void:
	_notice.text = message


func _on_recovered() -> void:
	_notice.text = ""
