package fsdoor

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// FaceProvider is a [Target] that can show its files to programs that do not speak the door's protocol.
type FaceProvider interface {
	Faces(Plain) map[policy.Face]door.Face
}

// Plain makes the app's requests on behalf of a plain face. They pass through the
// routes' own handlers, so rows, counts and locks are shared, and each has its audit line.
// A refusal is a [door.Verdict].
type Plain struct {
	service *service
	routes  map[policy.Op]door.Handler
	audit   func(audit.Entry)
}

func request(op policy.Op, path string) *door.Request {
	return &door.Request{Subject: policy.RoleApp, Op: op, Path: path, Resource: "/" + path}
}

func (p Plain) call(ctx context.Context, r *door.Request) error {
	reply, err := p.routes[r.Op](ctx, r)
	if body, ok := reply.Body.(io.Closer); ok {
		_ = body.Close()
	}
	if err == nil {
		p.audit(audit.Entry{Subject: r.Subject, Op: r.Op, Resource: r.Resource, Allowed: true, Status: reply.Status, Bytes: reply.Size})
	}
	return p.Refuse(r.Op, r.Path, err)
}

// Refuse logs an error, unless it is nil, and returns it.
func (p Plain) Refuse(op policy.Op, path string, err error) error {
	if err == nil {
		return nil
	}
	v, ok := errors.AsType[door.Verdict](err)
	if !ok {
		v = door.Verdict{Allowed: true, Status: http.StatusBadGateway, Reason: "the target failed: " + err.Error()}
	}
	p.audit(audit.Entry{Subject: policy.RoleApp, Op: op, Resource: "/" + path, Allowed: v.Allowed, Status: v.Status, Reason: v.Reason, Row: v.Row, Hint: v.Hint})
	return err
}

// Shows reports whether a listing would have the path.
func (p Plain) Shows(path string) bool {
	return checkPath(path) == nil && p.service.rows.Leads(policy.RoleApp, policy.OpRead, "/"+path)
}

// Read asks for a file, which the face then reads from the target.
func (p Plain) Read(ctx context.Context, path string) error {
	return p.call(ctx, request(policy.OpRead, path))
}

// Write creates or replaces a file.
func (p Plain) Write(ctx context.Context, path string, content *io.SectionReader, executable bool) error {
	r := request(policy.OpWrite, path)
	r.Body, r.Length, r.Query = content, content.Size(), url.Values{"executable": {strconv.FormatBool(executable)}}
	return p.call(ctx, r)
}

// Append adds to a file, or creates it.
func (p Plain) Append(ctx context.Context, path string, content *io.SectionReader) error {
	r := request(opAppend, path)
	r.Body, r.Length = content, content.Size()
	return p.call(ctx, r)
}

// Delete removes a file or an empty folder.
func (p Plain) Delete(ctx context.Context, path string) error {
	return p.call(ctx, request(opDelete, path))
}

// Mkdir makes a folder.
func (p Plain) Mkdir(ctx context.Context, path string) (err error) {
	r := request(opMkdir, path)
	if r.JSON, err = json.Marshal(map[string]string{"path": path}); err != nil {
		return p.Refuse(opMkdir, path, checkPath(path))
	}
	return p.call(ctx, r)
}

// Precheck refuses a write, an append or a delete that no content could make pass.
func (p Plain) Precheck(ctx context.Context, op policy.Op, path string) error {
	_, err := withVerdicts(func(_ context.Context, r *door.Request) (door.Reply, error) {
		m, err := p.service.admit(r)
		if err != nil {
			return door.Reply{}, err
		}
		var file view
		defer file.close()
		facts, err := file.look(p.service.target, path)
		if err = unlessMissing(err); err != nil {
			return door.Reply{}, err
		}
		return door.Reply{}, m.Precheck(checkWithoutBody, facts)
	})(ctx, request(op, path))
	return p.Refuse(op, path, err)
}

// Screen refuses a write whose content has grown to size, and has this piece in it.
func (p Plain) Screen(path string, size int64, piece []byte) error {
	m, err := p.service.admit(request(policy.OpWrite, path))
	if err == nil {
		err = screen(m, size, secrets.Find(piece))
	}
	return p.Refuse(policy.OpWrite, path, err)
}
