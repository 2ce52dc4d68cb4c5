@tool
extends EditorPlugin
## Godot exports only the files that it imports. This adds Karst's layouts and world files.

const Layouts := preload("layouts.gd")

var _exporter := Exporter.new()


func _enter_tree() -> void:
	add_export_plugin(_exporter)


func _exit_tree() -> void:
	remove_export_plugin(_exporter)


class Exporter:
	extends EditorExportPlugin

	func _get_name() -> String:
		return "Karst"

	func _export_begin(
		_features: PackedStringArray, _debug: bool, _path: String, _flags: int
	) -> void:
		_add_folder("res://")

	# A script may choose any file at run time, so all of the project's are taken.
	func _add_folder(folder: String) -> void:
		if FileAccess.file_exists(folder.path_join(".gdignore")):
			return
		for file in DirAccess.get_files_at(folder):
			var path := folder.path_join(file)
			if file.get_extension() == "karst":
				add_file(path, FileAccess.get_file_as_bytes(path), false)
			elif Layouts.looks_like_layout(path):
				_add_layout(path)
		for child in DirAccess.get_directories_at(folder):
			_add_folder(folder.path_join(child))

	# The layout goes in compiled, with its assets, so the game needs none of the files that it
	# names.
	func _add_layout(path: String) -> void:
		var layout := Layouts.compile(path)
		var message: String = layout.get("message", "")
		if message:
			get_export_platform().add_message(
				EditorExportPlatform.EXPORT_MESSAGE_ERROR, "Karst", message
			)
		else:
			add_file(path + Layouts.COMPILED, var_to_bytes(layout), false)
