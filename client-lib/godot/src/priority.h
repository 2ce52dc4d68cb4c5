/* A game's frames come before the making and decoding of tiles. */
#ifndef KARST_GODOT_PRIORITY_H
#define KARST_GODOT_PRIORITY_H

/* This lowers the calling thread's priority, for good. On Linux the threads that it then starts
 * have the same. Godot's own Thread.PRIORITY_LOW does nothing there. */
void gd_lower_priority(void);

#endif
