extends Control
## The menu chooses where the world is kept. The game is the same either way.

const Game := preload("game.gd")
const GAME := preload("game.tscn")

@onready var _alone: Button = %Alone
@onready var _name: LineEdit = %Name
@onready var _address: LineEdit = %Address
@onready var _hybrid: CheckBox = %Hybrid


func _ready() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	_alone.grab_focus()


func play_alone() -> void:
	get_tree().change_scene_to_node(GAME.instantiate())


func join() -> void:
	var game: Game = GAME.instantiate()
	var terrain: KarstTerrain = game.get_node("KarstTerrain")
	terrain.mode = KarstTerrain.Mode.HYBRID if _hybrid.button_pressed else KarstTerrain.Mode.SERVER
	terrain.address = _address.text.strip_edges()
	terrain.actor = _name.text.strip_edges()
	get_tree().change_scene_to_node(game)
