extends "scenario.gd"
## This is for `make bench`. It prints its figures as JSON.

const FRAMES := 1800


## In the demo's scene, a runner goes at 8 m/s and digs beside the way once a second.
func run() -> void:
	RenderingServer.render_loop_enabled = false
	Engine.max_fps = 60
	var start := Time.get_ticks_msec()
	var game: Node = load("res://game.tscn").instantiate()
	var terrain: KarstTerrain = game.get_node("KarstTerrain")
	game.remove_child(terrain)
	game.free()
	terrain.owner = null
	root.add_child(terrain)
	var walker := await add_walker(terrain, Vector3(0, 2.7, 0))
	var figures := {ready_ms = Time.get_ticks_msec() - start, frames = [], held = 0, digs = []}
	await until(terrain.is_view_complete)
	figures.complete_ms = Time.get_ticks_msec() - start
	figures.merge(terrain.get_statistics())
	walker.way = Vector3(-0.6, 0, 0.8) * 8
	walker.look_at(walker.position + walker.way)
	var dug := []
	terrain.edited.connect(
		func(edit): figures.digs.append(Time.get_ticks_msec() - dug[edit.revision - 1])
	)
	for frame in FRAMES:
		var before := terrain._work_usec
		if frame % 60 == 0:
			dug.append(Time.get_ticks_msec())
			terrain.dig(walker.position + Vector3(4, -1, 3), 1.5)
		await process_frame
		figures.frames.append(terrain._work_usec - before)
		figures.held += int(not walker.can_process())
	figures.speed = walker.position.slide(Vector3.UP).length() * 60 / FRAMES
	print(JSON.stringify(figures))
