@tool
extends Node
## This node is part of a scene that the editor opens. It saves the layout as a designer would.

const LAYOUT := "res://edited.yaml"


func _ready() -> void:
	if Engine.is_editor_hint() and OS.get_cmdline_user_args():
		_follow.call_deferred(get_parent().get_node("KarstTerrain"), OS.get_cmdline_user_args()[0])


func _save(text: String) -> void:
	FileAccess.open(LAYOUT, FileAccess.WRITE).store_string(text)


func _height(terrain: KarstTerrain) -> float:
	return (await terrain.raycast(Vector3(0, 50, 0), Vector3(0, -50, 0))).position.y


func _follow(terrain: KarstTerrain, picture: String) -> void:
	RenderingServer.render_loop_enabled = false
	print("height %.1f" % await _height(terrain))
	_save("strates:\n  - archetype: custom\n    height: -8\n")
	await terrain.opened
	print("height %.1f" % await _height(terrain))
	_save("strates:\n  - archetype: custom\n    hieght: -8\n")
	await terrain.failed
	print(terrain._get_configuration_warnings()[0])
	print("height %.1f" % await _height(terrain))
	_save("strates:\n  - archetype: surface\n    landing: 0\n")
	terrain.origin = Vector3i(0, 14, 0)
	await terrain.opened
	while not terrain.is_view_complete():
		await get_tree().process_frame
	print("plug-in ", EditorInterface.is_plugin_enabled("karst"))
	print("warnings %d" % terrain._get_configuration_warnings().size())
	if DisplayServer.get_name() != "headless":
		EditorInterface.set_main_screen_editor("3D")
		EditorInterface.edit_node(terrain)
		RenderingServer.render_loop_enabled = true
		for i in 4:
			EditorInterface.get_base_control().queue_redraw()
			await RenderingServer.frame_post_draw
		get_tree().root.get_texture().get_image().save_png(picture)
	print("PASSED" if terrain.get_statistics().triangles > 0 else "FAILED")
	get_tree().quit()
