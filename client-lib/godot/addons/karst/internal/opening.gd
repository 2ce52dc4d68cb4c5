@tool
extends RefCounted
## This opens a terrain's world on a thread, since compiling and importing may take seconds.

const Layouts := preload("layouts.gd")
## A terrain that is being replaced may hold the save for a frame or two more.
const LOCK_TRIES := 10
const LOCK_PAUSE_MSEC := 50

var connection := KarstConnection.new()
## This is the terrain's choice of a world that is being opened. Requests explains it.
var choice: int

var _thread := Thread.new()
var _is_abandoned := false


func _init(terrain: KarstTerrain, number: int) -> void:
	choice = number
	var settings := {
		world = terrain.world,
		# The main thread and the one that decodes tiles each need a processor too.
		workers = maxi(OS.get_processor_count() - 2, 1),
	}
	if terrain.mode == KarstTerrain.Mode.LOCAL:
		settings.seed = terrain.seed
		settings.accept_loss = terrain.accept_loss
		if not Engine.is_editor_hint():
			settings.folder = ProjectSettings.globalize_path(terrain.save_folder)
		_thread.start(
			_open_local.bind(settings, terrain.preset, terrain.layout_file, terrain.world_file)
		)
		return
	settings.address = terrain.address
	settings.token = terrain.token
	settings.server_key = terrain.server_key
	settings.hybrid = terrain.mode == KarstTerrain.Mode.HYBRID
	settings.folder = OS.get_user_data_dir().path_join("karst_assets")
	_thread.start(_open_remote.bind(settings))


func is_done() -> bool:
	return not _thread.is_alive()


## Returns a fault, which is empty if the connection is open.
func finish() -> Dictionary:
	var result: Dictionary = _thread.wait_to_finish()
	if result.has("error"):
		connection.close()
		return result
	return {}


func abandon() -> void:
	_is_abandoned = true
	connection.cancel()
	_thread.wait_to_finish()
	connection.close()


func _open_remote(settings: Dictionary) -> Dictionary:
	if not settings.address:
		return {error = &"bad_request", message = "the server's address is empty"}
	return connection.open(settings)


func _open_local(
	settings: Dictionary, preset: String, layout_file: String, world_file: String
) -> Dictionary:
	var source := _read_source(preset, layout_file, world_file)
	if source.has("error"):
		return source
	settings.merge(source)
	var folder: String = settings.get("folder", "")
	if folder:
		DirAccess.make_dir_recursive_absolute(folder.get_base_dir())
	var result: Dictionary = connection.open(settings)
	for _try in LOCK_TRIES:
		if result.get("error") == &"conflict" and not _is_abandoned:
			OS.delay_msec(LOCK_PAUSE_MSEC)
			result = connection.open(settings)
	if world_file and result.has("error") and "world file" in result.message:
		result.message = "%s: %s" % [world_file, result.message]
	if result.get("is_other"):
		push_warning(
			"KarstTerrain: the save in %s has edits on other terrain, " % folder,
			"so it goes on with that. ",
			"To start afresh, choose another save_folder or world, or delete the folder."
		)
	return result


static func _read_source(preset: String, layout_file: String, world_file: String) -> Dictionary:
	if not world_file:
		if layout_file:
			return Layouts.compile(layout_file)
		return KarstCompiler.new().compile({preset = preset})
	var file := FileAccess.open(world_file, FileAccess.READ)
	if not file:
		return Layouts.fault_of_file(world_file)
	if file.get_length() == 0:
		return {error = &"storage", message = "%s: the file is empty" % world_file}
	return {world_file = file.get_buffer(file.get_length())}
