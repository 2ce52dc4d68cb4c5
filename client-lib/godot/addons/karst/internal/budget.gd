@tool
extends RefCounted
## This shares out a frame's time. Each kind of work has one, and asks it before each small step.

## Work that has found no time for this many frames takes one step anyway.
const STARVED_FRAMES := 4

var _served_frame := 0


## `deadline` is in the microseconds of Time.get_ticks_usec.
func allows(deadline: int) -> bool:
	var frame := Engine.get_process_frames()
	if Time.get_ticks_usec() > deadline and frame < _served_frame + STARVED_FRAMES:
		return false
	_served_frame = frame
	return true
