package l1

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// ways returns each rule of a stream's NetworkPolicies, as "app > net:8443" or "net < app:8443".
func ways(text string) (rules []string) {
	type selector struct {
		Labels map[string]string `yaml:"matchLabels"`
	}
	type traffic struct {
		From, To []struct {
			Pods selector `yaml:"podSelector"`
		}
		Ports []struct{ Port int }
	}
	part := func(s selector) string {
		name := s.Labels["app.kubernetes.io/instance"] + s.Labels["k8s-app"]
		return name[strings.LastIndexByte(name, '-')+1:]
	}
	for dec := yaml.NewDecoder(strings.NewReader(text)); ; {
		var o struct {
			Spec struct {
				Pods            selector `yaml:"podSelector"`
				Ingress, Egress []traffic
			}
		}
		if dec.Decode(&o) != nil {
			slices.Sort(rules)
			return slices.Compact(rules)
		}
		for arrow, list := range map[string][]traffic{"<": o.Spec.Ingress, ">": o.Spec.Egress} {
			for _, t := range list {
				other := "*"
				for _, peer := range append(t.From, t.To...) {
					other = part(peer.Pods)
				}
				for _, p := range t.Ports {
					rules = append(rules, fmt.Sprintf("%s %s %s:%d", part(o.Spec.Pods), arrow, other, p.Port))
				}
			}
		}
	}
}

func TestKubernetesNetworkPoliciesMirrorTheEdges(t *testing.T) {
	result := translate(t, "kubernetes", "a", policy.Grants{
		Network: &policy.Network{Sites: []string{"a.test", "http://b.test"}, ConnectTCPPorts: []int{22}},
		Secrets: []string{"TOKEN@http://b.test"},
	})
	wantFates(t, result, map[string]vocabulary.Fate{"tls a.test:443": vocabulary.Held, "tcp *:22": vocabulary.Held, "net/direct: unwrap /TOKEN": vocabulary.Held})
	want := []string{
		"app > dns:53", "app > net:8443", "kms < net:8443", "net < app:8443",
		"net > *:22", "net > *:443", "net > *:53", "net > *:80", "net > dns:53", "net > kms:8443",
	}
	if got := ways(result.Text); !slices.Equal(got, want) {
		t.Errorf("the rules are %q, want %q", got, want)
	}
}

func TestKubernetesSaysWhatIsPerReplicaOrClosed(t *testing.T) {
	g := policy.Grants{Network: &policy.Network{Sites: []string{"https://c.test/only"}}}
	llmrules.ModelKey.Set(&g.Keys, &llmrules.Model{Twin: true, Names: []string{"m"}, Calls: &policy.Count{Max: 3}})
	bashrules.CommandsKey.Set(&g.Keys, &bashrules.Commands{Profiles: []string{bashrules.ProfileAnalyse}})
	result := translate(t, "kubernetes", "a", g)
	wantFates(t, result, map[string]vocabulary.Fate{"tls c.test:443/only": vocabulary.Narrower, `models / where {"names":["m"]}`: vocabulary.Held})
	for _, row := range result.Rows {
		if counts := row.Op == llmrules.OpCalls; row.PerReplica != counts || counts && !strings.Contains(result.Text, "restarts\n#   "+row.Name) {
			t.Errorf("%s: per replica is %v in\n%s", row.Name, row.PerReplica, result.Summary())
		}
	}
	if strings.Contains(result.Text, "sharness-ai-bash") || !strings.Contains(result.Text, "the bash door makes sandboxes") {
		t.Errorf("the bash door is deployed, or left out in silence:\n%s", result.Text)
	}
}
