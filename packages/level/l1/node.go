package l1

import (
	"context"
	_ "embed"
	"errors"
	"net/http"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/l1.json
	vectors []byte
)

// Node serves [Translate], for the forms that are the same on every host.
func Node(doors policy.Vocabularies) door.Door {
	return door.Door{
		Name: "sharness.level.l1", Mode: policy.Live, Accepts: accepts, Emits: emits, Vectors: vectors, Unbound: true,
		Open: level.Open(map[policy.Op]door.Handler{"translate": func(_ context.Context, r *door.Request) (door.Reply, error) {
			t, err := translateRequest(doors, r)
			if err != nil {
				return level.Refuse("the document cannot be translated", err)
			}
			return door.JSON(http.StatusOK, t)
		}}),
	}
}

func translateRequest(doors policy.Vocabularies, r *door.Request) (Translation, error) {
	if slices.ContainsFunc(ownForms, func(f form) bool { return f.name == r.Path && f.local }) {
		return Translation{}, errors.New("that form depends on the host that it is for; run `sharness-ai policy translate` there")
	}
	doc, err := policy.Parse("", r.JSON, doors...)
	if err != nil {
		return Translation{}, err
	}
	r.Resource = string(doc.Hash())
	return Translate(chain.Chain{doc}, r.Path, Options{
		Host:        launcher.Host{Paths: inPod},
		Image:       r.Query.Get("image"),
		DoorImage:   r.Query.Get("door_image"),
		Namespace:   r.Query.Get("namespace"),
		TrustDomain: r.Query.Get("trust_domain"),
		Identity:    r.Query.Get("identity"),
		Principal:   r.Query.Get("principal"),
	})
}
