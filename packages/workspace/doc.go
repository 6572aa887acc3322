// Package workspace makes a run's work on a folder undoable, and keeps what it
// planted there from the person's own tools.
//
//	run, err := keeper.Begin(plan) // a checkpoint
//	run.Watch(inside, stop)        // git's part is held while the app runs
//	outcome, err := run.End()      // the rest is held, and the changes are counted
//
// [Keeper.Settle] ends the runs whose launcher was killed. [Keeper.Open] gives a run
// that has ended, to list, undo or accept. Each step can be killed and repeated:
// content is saved, and its record written, before anything is replaced.
//
// All is kept in one folder, which no sandbox may see:
//
//	objects/                 contents and lists of files, by digest
//	runs/NAME.json           the record of a run that has ended, with its version
//	held/NAME                says that it still holds something
//	running/NAME/            one that has not; it is locked while its launcher lives
//	running/NAME/run.json    its record
//	running/NAME/modes       the true modes of what was opened up to be read
//	running/NAME/trusted/    what belongs at a path, where its checkpoint is wrong about that
//	running/NAME/inside/     the held settings and hooks, for the sandbox's git
//	latest/KEY.json          the last snapshot of some folders: the stat cache
//	locks/, pruned           locks, and when old runs were last looked for
//
// Every string in a record is quoted as Go does, since a name need not be UTF-8.
//
// It needs Linux.
package workspace
