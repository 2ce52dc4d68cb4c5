extends "scenario.gd"
## This is the linter and type checker of the add-on's and the demo's scripts.

const WARNINGS := "debug/gdscript/warnings/"
const WIDTH := 100
## Dictionaries carry values from the library, and are checked as the game runs.
const ALLOWED := [
	"inferred_declaration",
	"return_value_discarded",
	"missing_await",
	"unsafe_call_argument",
	"unsafe_cast",
]


func compile_strictly() -> void:
	for property in ProjectSettings.get_property_list():
		var setting: String = property.name
		if setting.begins_with(WARNINGS) and property.type == TYPE_INT:
			ProjectSettings.set_setting(setting, 0 if setting.get_file() in ALLOWED else 2)
	ProjectSettings.set_setting(WARNINGS + "directory_rules", {})
	await frames(2)
	var paths := ["res://game.gd", "res://menu.gd", "res://player.gd"]
	for folder in ["res://addons/karst", "res://addons/karst/internal"]:
		for file in DirAccess.get_files_at(folder):
			if file.ends_with(".gd"):
				paths.append(folder.path_join(file))
	for path in paths:
		var script: GDScript = load(path)
		expect(script.reload() == OK, path)
		for line in script.source_code.split("\n"):
			expect(line.replace("\t", "    ").length() <= WIDTH, "too long: " + line)
	var untyped := GDScript.new()
	untyped.source_code = "var count = 1"
	Engine.print_error_messages = false
	var status := untyped.reload()
	Engine.print_error_messages = true
	expect(status != OK, "the warnings are in force")
