extends "scenario.gd"
## These are about things that go wrong. A scenario prints a word when the test is to act.


func print_the_fault() -> void:
	var terrain := add_terrain({request_timeout = 1.0})
	var fault: Array = await terrain.failed
	print(fault[0], ": ", fault[1])
	expect(terrain.get_fault() == fault[1], "the fault is kept")
	expect((await terrain.dig(Vector3.ZERO, 1)).error, "a dig ends")
	var walker := Walker.new()
	root.add_child(walker)
	expect(not await terrain.spawn(walker), "a spawn ends")
	await frames(10)
	expect(walker.position == Vector3.ZERO, "the body is held")


func outlive_the_server() -> void:
	var terrain := add_terrain({world = "flat"})
	var walker := await add_walker(terrain, Vector3(0, 3, 6))
	# A terrain that follows nothing has to recover too.
	var unused := add_terrain({world = "flat", visible = false})
	await unused.opened
	print("STOP")
	await terrain.failed
	var edits := []
	(func(): edits.append(await terrain.dig(Vector3.ZERO, 2))).call()
	await frames(10)
	expect(walker.is_on_floor() and not edits, "the ground stays, and the dig waits")
	print("START")
	await terrain.recovered
	await until(func(): return edits and floor_at(0, 0) < -1.9 and not unused.get_fault())
	expect(edits[0].revision == 1, edits[0].message)


## Each terrain is replaced at another point of its opening and streaming.
func reload_again_and_again() -> void:
	add_camera(root, Vector3(0, 20, 0))
	var answers := []
	for turn in 12:
		var terrain := add_terrain({save_folder = "user://reloaded", view_distance = 2000})
		terrain.failed.connect(func(_error, message): expect(false, message))
		(func(): answers.append(await terrain.fill(Vector3(4 * turn, 90, 0), 1))).call()
		await frames(turn * turn / 4)
		if turn % 3 == 0:
			root.remove_child(terrain)
			root.add_child(terrain)
		terrain.queue_free()
	var last := add_terrain({save_folder = "user://reloaded"})
	var edit := await last.fill(Vector3(0, 99, 0), 1)
	var made := answers.filter(func(answer): return not answer.error)
	expect(
		answers.size() == 12 and edit.revision == made.size() + 1,
		[answers.size(), edit.revision, edit.message]
	)


func free_the_terrain_in_its_signals() -> void:
	add_camera(root, Vector3(0, 3, 0))
	for signal_name in ["opened", "ground_ready", "edited"]:
		var terrain := add_terrain({layout_file = FLAT})
		terrain.ground_ready.connect(terrain.dig.bind(Vector3.ZERO, 1))
		await Signal(terrain, signal_name)
		root.remove_child(terrain)
		terrain.queue_free()
		await frames(2)
	var leaving := add_terrain({save_folder = "user://left"})
	await leaving.opened
	leaving.raycast(Vector3.ZERO, Vector3.ONE)
	leaving.reopen()
	await leaving.raycast(Vector3.ZERO, Vector3.ONE)
	root.remove_child(leaving)
	expect(
		not (await add_terrain({save_folder = "user://left"}).dig(Vector3.ZERO, 1)).error,
		"it is free"
	)
	leaving.free()
	for turn in 2:
		var level := Node3D.new()
		root.add_child(level)
		var terrain := KarstTerrain.new()
		var marker := Node3D.new()
		level.add_child(terrain)
		level.add_child(marker)
		if turn == 0:
			await terrain.raycast(Vector3.ZERO, Vector3.ONE)
		else:
			await terrain.spawn(marker)
		level.free()
		await frames(2)
