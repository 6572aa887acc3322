// Package llmcli is the llm door's part of the command line.
package llmcli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	llmhost "github.com/sharness-ai/sharness-go/packages/llm/host"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: llmrules.Vocabulary{}, Hook: llmhost.Hook{},
	Summary: "Serve or call the llm door: a model under rows", Flags: flags, Closing: closing,
	FlagInfo: map[string]frontend.FlagInfo{
		"model":        {Key: "model", Complete: func(string) []string { return []string{llmrules.ModelTwin, llmrules.ModelNone} }},
		"tokens":       {Key: "tokens", Replaceable: true},
		"model-script": {Key: "model/script"}, "reader": {Key: "reader"}, "schema": {Key: "schema"},
	},
	Face: remote.PlainFace{Face: policy.FaceAPI, Address: policy.ModelAddress},
}

func flags(set *pflag.FlagSet) func(*frontend.Draft) error {
	models := set.StringSlice("model", nil, "allow only these `MODELS`, through the llm door; twin is a scripted one, and none turns the door off")
	tokens := set.Int64("tokens", 0, "refuse calls of the model once this `NUMBER` of tokens is spent")
	script := set.String("model-script", "", "answer as the model from the turns in this JSON `FILE`, with no key")
	readers := set.StringSlice("reader", nil, "allow only these `MODELS` to read untrusted text, if the profile has a quarantine")
	schema := set.String("schema", "", "the reader's answers must fit the JSON Schema in this `FILE`")
	return func(d *frontend.Draft) error {
		llmrules.ModelBlank.Set(&d.Sentence.Keys, strings.Join(*models, ","))
		llmrules.ReaderBlank.Set(&d.Sentence.Keys, strings.Join(*readers, ","))
		if set.Changed("tokens") && *tokens == 0 {
			return errors.New("--tokens 0 would allow no call; leave it out for no budget")
		} else if *tokens != 0 {
			llmrules.TokensBlank.Set(&d.Budget().Keys, tokens)
		}
		return cmp.Or(addSchema(d, *schema), addScript(d, *script))
	}
}

func addSchema(d *frontend.Draft, file string) error {
	if file == "" {
		return nil
	}
	in, err := d.Read("schema", file)
	if err != nil {
		return err
	}
	text, err := in.Text(policy.MaxBytes)
	if err != nil {
		return err
	}
	schema, err := policy.Canonical(text.JSON)
	llmrules.SchemaBlank.Set(&d.Sentence.Keys, schema)
	return text.Locate(err)
}

func addScript(d *frontend.Draft, file string) error {
	if file == "" {
		return nil
	}
	in, err := d.Read("model script", file)
	if err != nil {
		return fmt.Errorf("--model-script: %w", err)
	}
	m := &llmrules.Model{Twin: true}
	if err := json.Unmarshal(in.Data[:min(len(in.Data), policy.MaxBytes)], &m.Script, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf(`--model-script: %q is not a JSON array of {"when","text","tool","arguments"}: %w`, file, err)
	}
	llmrules.ModelKey.Set(&d.Grants.Keys, m)
	return nil
}
