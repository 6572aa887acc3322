package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/contract"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// helloTimeout is how long a door has to start and to give its contract.
const helloTimeout = 20 * time.Second

// door is one that has given the contract that its hello names.
type door struct {
	// name is the vocabulary's short name, such as "fs".
	name     string
	client   *wire.Client
	contract *contract.Contract
	mode     policy.Mode
}

// findDoors leaves out, with a warning, each door that cannot be used. It fails
// if the session has doors and none is left.
func findDoors(ctx context.Context, dir string, warn func(error)) ([]*door, error) {
	names, err := doorNames(dir)
	if err != nil {
		return nil, fmt.Errorf("the session: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	opened, errs := make([]*door, len(names)), make([]error, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { opened[i], errs[i] = openDoor(ctx, dir, name) })
	}
	all.Wait()
	var doors []*door
	for i, err := range errs {
		if err != nil {
			warn(fmt.Errorf("the %s door has no tools: %w", names[i], err))
		} else {
			doors = append(doors, opened[i])
		}
	}
	if len(names) == 0 {
		warn(fmt.Errorf("the session in %s has no doors, so there are no tools", dir))
	} else if len(doors) == 0 {
		return nil, errors.New("no door of the session can be used")
	}
	return doors, nil
}

// doorNames lists a sandbox's sockets or, in the folder of a door that serves
// alone, its address file. The socket beside that one is for approvals.
func doorNames(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var alone, sockets []string
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".url"); ok {
			alone = append(alone, name)
		} else if name, ok := strings.CutSuffix(entry.Name(), ".sock"); ok {
			sockets = append(sockets, name)
		}
	}
	if alone != nil {
		return alone, err
	}
	return sockets, err
}

func openDoor(ctx context.Context, dir, name string) (*door, error) {
	client, err := wire.Open(dir, name)
	if err != nil {
		return nil, err
	}
	d := &door{name: name, client: client}
	hello, err := client.Hello(ctx)
	if err == nil {
		d.mode = hello.Mode
		d.contract, err = contractOf(ctx, client, hello.Accepts)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return d, nil
}

// contractOf asks a node for its ACCEPTS.json, and believes only one with the hash want.
func contractOf(ctx context.Context, client *wire.Client, want policy.Hash) (*contract.Contract, error) {
	text, err := client.Accepts(ctx)
	if err != nil {
		return nil, err
	}
	if got, err := policy.HashJSON(text); err != nil {
		return nil, fmt.Errorf("its contract: %w", err)
	} else if got != want {
		return nil, fmt.Errorf("its contract has the hash %s, and its hello says %q", got, want)
	}
	return contract.Parse(text)
}
