// Package autorun finds the changes that a person's own tools would run or obey
// without being asked to: git, an editor, an agent, direnv, the shell's PATH.
//
// It judges two trees, and changes nothing. What it knows of each tool is data:
// list.txt has the files, and harmless.txt the git settings that run no program.
// Makefiles, tests and the like are absent on purpose, since those run when asked.
//
// It needs Linux.
package autorun
