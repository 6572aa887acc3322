package policy

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Network is the text "none", or an object.
type Network struct {
	None bool `json:"-"`
	// ConnectTCPPorts alone means the host's network under Landlock's port rule.
	// Beside Sites it means any public host on those ports, through the door that carries sites.
	ConnectTCPPorts []int    `json:"connect_tcp_ports,omitzero"`
	Sites           []string `json:"sites,omitzero"`
	// Requests are sites with conditions on each HTTP request.
	Requests []Requests `json:"requests,omitzero"`
	Keys     Keys       `json:",embed"`
	// Publish lists ports of the app that the host's loopback can reach.
	Publish []int `json:"publish,omitzero"`
}

// ListsSites reports whether the keys say what may be reached, which in a layer bounds that.
func (n *Network) ListsSites() bool {
	return n != nil && (n.None || n.Sites != nil || n.Requests != nil || n.ConnectTCPPorts != nil)
}

// networkObject is Network without its methods.
type networkObject Network

// MarshalJSONTo writes "none" or the object.
func (n Network) MarshalJSONTo(enc *jsontext.Encoder) error {
	if n.None {
		return enc.WriteToken(jsontext.String("none"))
	}
	return json.MarshalEncode(enc, networkObject(n))
}

// UnmarshalJSONFrom reads "none" or the object.
func (n *Network) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '{' {
		return json.UnmarshalDecode(dec, (*networkObject)(n))
	}
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	n.None = string(value) == `"none"`
	if !n.None {
		return errors.New(`not "none"`)
	}
	return nil
}

func (n *Network) check(c *Checker, at string) {
	Each(c, at+"/connect_tcp_ports", n.ConnectTCPPorts, checkPort)
	Each(c, at+"/sites", n.Sites, c.Site)
	for i, r := range n.Requests {
		at := Index(at+"/requests", i)
		c.Add(at+"/site", c.Site(r.Site))
		c.Where(at, r.Where())
		c.Require(r.Total == nil || r.Total.Field == "", at+"/total/field", "has no meaning here: the total is of bytes")
	}
	Each(c, at+"/publish", n.Publish, checkPort)
	c.keys(at, n.Keys, InNetwork)
}

// Requests allows HTTP requests to a site, or beneath a URL's path, on conditions.
type Requests struct {
	Site    string   `json:"site"`
	Methods []string `json:"methods,omitzero"`
	// MaxBytes bounds one request's body, and Total those of all requests.
	MaxBytes *int64 `json:"max_bytes,omitzero"`
	Count    *Count `json:"count,omitzero"`
	Total    *Total `json:"total,omitzero"`
}

// Where returns the conditions as a row has them, or nil if there are none.
func (r Requests) Where() *Where {
	if r.Methods == nil && r.MaxBytes == nil && r.Count == nil && r.Total == nil {
		return nil
	}
	return &Where{Methods: r.Methods, MaxBytes: r.MaxBytes, Count: r.Count, Total: r.Total}
}

func checkMethod(method string) error {
	if !ConsistsOf(method, "-") || method != strings.ToUpper(method) {
		return errors.New("a method is written in capitals, as GET is")
	}
	return nil
}
