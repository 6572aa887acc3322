package netsite

import (
	"errors"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// OpAsk is the op of a net door's row that lets the person approve a connection
// that no other row allows. The resource is [AskAnywhere], or a site's op and
// resource, as in "tls *.example.com:443".
const OpAsk policy.Op = "ask"

// AskAnywhere is the resource of an [OpAsk] row for every public host and port.
const AskAnywhere = "*"

// AskRow returns the row that lets the person approve connections within s.
func (s Site) AskRow() policy.Row {
	return policy.Row{Resource: string(s.Op) + " " + s.Row().Resource, Op: OpAsk}
}

// Asked returns what an [OpAsk] row is about. For [AskAnywhere] the port is 0.
func Asked(r policy.Row) (Site, error) {
	if r.Op != OpAsk || r.Where != nil {
		return Site{}, errors.New("a row that asks has the op ask, and no condition")
	} else if r.Resource == AskAnywhere {
		return Site{Host: "*", Op: OpTCP}, nil
	}
	op, resource, _ := strings.Cut(r.Resource, " ")
	site, err := Of(policy.Row{Resource: resource, Op: policy.Op(op)})
	if err == nil && site.Path != "" {
		return Site{}, errors.New("the person is asked about connections, so the row has no path")
	}
	return site, err
}
