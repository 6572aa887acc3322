package level

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Remote is a level's node, as its caller sees it.
type Remote struct {
	// Timeout bounds one call, from dialling to the last byte of the answer.
	Timeout time.Duration

	pin    policy.Pin
	client *wire.Client
}

// NewRemote returns the compiler of a level at https://HOST:PORT or unix:PATH. The
// folder trust has the ca.pem that must vouch for it, and the caller's cert.pem
// and key.pem. No connection is made yet.
func NewRemote(level int, url, trust string) (*Remote, error) {
	url = strings.TrimSuffix(url, "/")
	if rest, ok := strings.CutPrefix(url, "https://"); ok && strings.ContainsAny(rest, "@/?#") {
		return nil, errors.New("a compiler's URL is https://HOST:PORT, with no user name or path")
	}
	dial, err := wire.DialURL(url)
	if err != nil {
		return nil, err
	}
	self, err := identity.ReadDir(trust)
	if err != nil {
		return nil, err
	}
	client, err := wire.NewClient(self, "level/l"+strconv.Itoa(level), dial)
	authority, _ := pem.Decode([]byte(self.CA))
	if err != nil || authority == nil {
		return nil, fmt.Errorf("the identity in %s: %w", trust, cmp.Or(err, errors.New("it has no authority")))
	}
	return newRemote(level, url, authority.Bytes, client), nil
}

// NewIssuedRemote is [NewRemote] for a compiler with an outside identity, which must
// have that SPIFFE ID. The folder has the caller's own, and the bundle.
func NewIssuedRemote(level int, url, dir, spiffeID string) (*Remote, error) {
	if err := policy.CheckSPIFFEID(spiffeID); err != nil {
		return nil, fmt.Errorf("%q %w", spiffeID, err)
	}
	files, err := identity.FilesIn(dir)
	if err != nil {
		return nil, err
	}
	self := &identity.Issued{Files: files}
	svid, err := self.Current()
	if err != nil {
		return nil, err
	}
	way, err := remote.NewTransport(url, spiffeID, self, policy.RoleApp, remote.Binding{})
	if err != nil {
		return nil, err
	}
	return newRemote(level, url, svid.Authorities[0].Raw, way.Client()), nil
}

func newRemote(level int, url string, authority []byte, client *wire.Client) *Remote {
	pin := policy.Pin{Level: level, URL: strings.TrimSuffix(url, "/"), Authority: policy.Hash(fmt.Sprintf("sha256:%x", sha256.Sum256(authority)))}
	return &Remote{Timeout: 10 * time.Second, pin: pin, client: client}
}

// Pin returns the level, the URL and the hash of the authority's certificate.
func (r *Remote) Pin() policy.Pin { return r.pin }

// Compile asks for the document below doc. An error reads on from the compiler's name.
func (r *Remote) Compile(doc *policy.Document) (*policy.Document, error) {
	ctx, cancel := context.WithTimeout(context.Background(), r.Timeout)
	defer cancel()
	defer r.client.Close()
	status, body, err := r.post(ctx, doc.Canonical())
	if ctx.Err() != nil && err != nil {
		return nil, fmt.Errorf("did not answer within %v", r.Timeout)
	} else if err != nil {
		return nil, fmt.Errorf("did not answer: %w", err)
	}
	if status != http.StatusOK {
		var v wire.Verdict
		_ = json.Unmarshal(body, &v) // without a verdict, the status says enough
		return nil, fmt.Errorf("refused the policy: %.1000s", cmp.Or(v.Detail, v.Reason, "status "+strconv.Itoa(status)))
	}
	var link policy.Link
	if err := json.Unmarshal(body, &link); err != nil || link.Document.Kind() != '{' {
		return nil, errors.New(`answered with something other than {"level","hash","document"}`)
	}
	answer, err := policy.Parse("", link.Document, doc.Vocabularies()...)
	if err != nil {
		return nil, fmt.Errorf("answered with an invalid document: %w", err)
	} else if answer.Level() != link.Level || answer.Hash() != link.Hash {
		return nil, errors.New("answered with a document that is not of the level and hash beside it")
	}
	return answer, nil
}

func (r *Remote) post(ctx context.Context, document []byte) (status int, body []byte, err error) {
	resp, err := r.client.Do(ctx, http.MethodPost, "/v0/compile", bytes.NewReader(document))
	if err != nil {
		return 0, nil, err
	}
	defer resp.Body.Close()
	body, err = io.ReadAll(io.LimitReader(resp.Body, 2*policy.MaxBytes)) // one cut short does not parse
	return resp.StatusCode, body, err
}
