//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// worker is this program, run in some way and waiting for jobs.
type worker struct {
	way
	cmd   *exec.Cmd
	jobs  io.WriteCloser
	times *bufio.Reader
}

// withWorkers calls use with a worker for each way.
func (b *bench) withWorkers(ways []way, use func([]worker) error) (err error) {
	workers := make([]worker, len(ways))
	for i, way := range ways {
		w := worker{way: way, cmd: b.command(way.with(b.path("tools/bench"), "-worker")...)}
		w.cmd.Stderr = os.Stderr
		if w.jobs, err = w.cmd.StdinPipe(); err != nil {
			return err
		}
		times, err := w.cmd.StdoutPipe()
		if err != nil {
			return err
		}
		if err := w.cmd.Start(); err != nil {
			return err
		}
		defer func() { _, _ = w.jobs.Close(), w.cmd.Wait() }() // a failure has shown in a job
		w.times = bufio.NewReader(times)
		workers[i] = w
	}
	return use(workers)
}

func (w worker) do(j job) (took time.Duration, err error) {
	if err = json.NewEncoder(w.jobs).Encode(j); err == nil {
		_, err = fmt.Fscanln(w.times, &took)
	}
	return took, err
}

// trials gives each worker its job.
func trials(workers []worker, jobFor func(way) job) (all []trial) {
	for _, w := range workers {
		all = append(all, trial{w.name, func() (time.Duration, error) { return w.do(jobFor(w.way)) }})
	}
	return all
}
