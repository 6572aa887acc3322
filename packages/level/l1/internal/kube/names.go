package kube

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Metadata names an object.
type Metadata struct {
	Name, Namespace     string
	Labels, Annotations map[string]string
}

// ForPolicy returns the metadata of a policy's objects. Whatever the id holds, the name
// is a DNS label; the hash keeps two policies' Pods apart.
func ForPolicy(id, hash, namespace string) Metadata {
	meta := named(label("sharness-"+id, 49)+"-"+hash[len("sha256:"):][:12], namespace)
	meta.Annotations = map[string]string{"sharness-policy-hash": hash}
	return meta
}

// ForWorkload is like [ForPolicy] for one workload of a manifest.
func ForWorkload(id, manifest, part, namespace string) Metadata {
	meta := named(label("sharness-"+id, 29)+"-"+manifest[len("sha256:"):][:12]+"-"+label(part, 20), namespace)
	meta.Annotations = map[string]string{"sharness-manifest-hash": manifest}
	return meta
}

// Persistent is like [ForWorkload], but depends on nothing of the policy but its id.
func Persistent(id, part, namespace string) Metadata {
	sum := sha256.Sum256([]byte(id))
	return named(label("sharness-"+id, 29)+"-"+hex.EncodeToString(sum[:4])+"-"+label(part, 20), namespace)
}

func named(name, namespace string) Metadata {
	name = strings.TrimRight(name, "-")
	return Metadata{Name: name, Namespace: namespace, Labels: map[string]string{"app.kubernetes.io/instance": name}}
}

func label(words string, most int) string {
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '-'
	}, strings.ToLower(words))
	return strings.TrimRight(readable[:min(len(readable), most)], "-")
}
