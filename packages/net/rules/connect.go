package netrules

import (
	"net/netip"
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	dnsAddress = "127.0.0.1:53"
	// proxyPort is outside the ranges that development servers and the kernel pick from.
	proxyPort = 1021
	maxPorts  = 256
)

// Connect implements [vocabulary.Connector].
func (Vocabulary) Connect(app *policy.Confinement, door policy.Door, all policy.Vocabularies, at string) error {
	n := &app.Network
	listen := func(face policy.Face, network, address string) {
		n.Listeners = append(n.Listeners, policy.Listener{Door: door.Role(), Face: face, Network: network, Address: address})
	}
	if n.Kind != policy.NetnsPrivate {
		return policy.Errorf(at, "the app's connect rows put it on the host's network, where it could go around this door")
	}
	if door.IsRemote() { // only its proxy face is carried here
		listen(policy.FaceProxy, "tcp", policy.ProxyAddress)
		app.Env = append(app.Env, netsite.ProxyVariables()...)
		return nil
	}
	ports, addresses, err := sitePorts(door.Rows, all, at)
	if err != nil {
		return err
	}
	n.Addresses = addresses
	listen(policy.FaceDNS, "udp", dnsAddress)
	listen(policy.FaceDNS, "tcp", dnsAddress)
	listen(policy.FaceProxy, "tcp", policy.ProxyAddress)
	for _, port := range ports {
		if slices.Contains(n.Publish, port) {
			return policy.Errorf(at, "port %d is both published and a site's, and inside it can be only one of them", port)
		}
		listen(policy.FaceSites, "tcp", ":"+strconv.Itoa(port))
	}
	for _, address := range askAddresses(door.Rows, slices.Concat(ports, n.Publish)) {
		listen(policy.FaceSites, "tcp", address)
	}
	app.Mounts = append(app.Mounts, policy.Mount{Kind: policy.MountText, Path: "/etc/resolv.conf", Text: "nameserver 127.0.0.1\n"})
	return nil
}

// sitePorts returns the ports to listen on, and the sites that are addresses.
func sitePorts(rows []policy.Row, all policy.Vocabularies, at string) (ports []int, addresses []string, err error) {
	for i, row := range rows {
		if netsite.IsSetting(row.Op) || all.Definition(policy.VocabularyOf(row.Subject)).PrivateSites {
			continue
		}
		if row.Op == netsite.OpAsk {
			if _, err := netsite.Asked(row); err != nil {
				return nil, nil, policy.Errorf(at+"/rows/"+strconv.Itoa(i), "%v", err)
			}
			continue
		}
		site, err := netsite.Of(row)
		if err != nil {
			return nil, nil, policy.Errorf(at+"/rows/"+strconv.Itoa(i), "%v", err)
		}
		if site.Port == 53 || site.Port == proxyPort {
			return nil, nil, policy.Errorf(at+"/rows/"+strconv.Itoa(i), "port %d is the door's own inside the sandbox, so no site can have it", site.Port)
		}
		ports = append(ports, int(site.Port))
		if addr, err := netip.ParseAddr(site.Host); err == nil && !addr.IsLoopback() {
			if addr.IsUnspecified() || addr.IsMulticast() {
				return nil, nil, policy.Errorf(at+"/rows/"+strconv.Itoa(i), "%s is not the address of a host; for this machine write localhost:%d", addr, site.Port)
			}
			addresses = append(addresses, site.Host)
		}
	}
	slices.Sort(ports)
	slices.Sort(addresses)
	ports = slices.Compact(ports)
	if len(ports) > maxPorts {
		return nil, nil, policy.Errorf(at+"/rows", "the sites use more than %d different ports", maxPorts)
	}
	return ports, slices.Compact(addresses), nil
}

// askAddresses returns where to listen for the connections that the person is asked
// about. The web's ports have listeners of their own, which serve even a process
// whose calls the sandbox cannot read.
func askAddresses(rows []policy.Row, taken []int) (addresses []string) {
	if !slices.ContainsFunc(rows, func(r policy.Row) bool { return r.Op == netsite.OpAsk }) {
		return nil
	}
	for _, port := range []int{80, 443} {
		if !slices.Contains(taken, port) {
			addresses = append(addresses, ":"+strconv.Itoa(port))
		}
	}
	return append(addresses, policy.AnyPort)
}
