@tool
extends RefCounted
## This decodes one stream's batches in turn, on a thread of its own. One thread decodes faster than
## the main thread can take tiles in, and the engine's pool may be busy with shaders for seconds.

var _thread := Thread.new()
var _wake := Semaphore.new()
var _lock := Mutex.new()
# The lock guards these two.
var _queue: Array[Callable] = []
var _done := 0


func _init(colors: Dictionary) -> void:
	var packed := colors.values().map(func(color: Color) -> int: return color.to_rgba32())
	_thread.start(_run.bind(packed), Thread.PRIORITY_LOW)


## `work` is called with a KarstDecoder.
func add(work: Callable) -> void:
	_lock.lock()
	_queue.append(work)
	_lock.unlock()
	_wake.post()


func count_done() -> int:
	_lock.lock()
	var count := _done
	_lock.unlock()
	return count


## This drops the work that has not begun.
func close() -> void:
	_lock.lock()
	_queue.clear()
	_lock.unlock()
	_wake.post()
	_thread.wait_to_finish()


func _run(colors: Array) -> void:
	var decoder := KarstDecoder.new()
	decoder.begin(colors)
	while true:
		_wake.wait()
		_lock.lock()
		var next: Variant = _queue.pop_front()
		_lock.unlock()
		if next == null:
			return
		var work: Callable = next
		work.call(decoder)
		_lock.lock()
		_done += 1
		_lock.unlock()
