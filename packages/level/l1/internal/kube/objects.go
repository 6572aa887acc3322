package kube

import (
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAML returns the objects as one stream. The app's Pod comes last, after all that holds it.
func (d Deployment) YAML() (string, error) {
	var objects []*yaml.Node
	workloads := append([]Workload{d.App.Workload}, d.Doors...)
	for _, w := range workloads {
		objects = append(objects, w.networkPolicy(d.DoorPort))
		if w.Server != nil {
			objects = append(objects,
				fill(`{apiVersion: v1, kind: ServiceAccount, metadata: $, automountServiceAccountToken: false}`, w.metadata()),
				fill(`{apiVersion: v1, kind: ConfigMap, metadata: $, data: $}`, w.metadata(), w.Server.Config))
		}
	}
	if d.CertificateRole != nil {
		objects = append(objects, certificateRole(*d.CertificateRole, workloads)...)
	}
	for _, w := range d.Doors {
		objects = append(objects, w.door(d.DoorPort)...)
	}
	var text strings.Builder
	enc := yaml.NewEncoder(&text)
	enc.SetIndent(2)
	for _, object := range append(objects, d.App.pod()) {
		if err := enc.Encode(object); err != nil {
			return "", err
		}
	}
	err := enc.Close()
	return text.String(), err
}

func (m Metadata) metadata() *yaml.Node {
	return fill(`{name: $, namespace: $, labels: $, annotations: $}`, m.Name, when(m.Namespace != "", quoted(m.Namespace)), m.Labels, m.Annotations)
}

func tcp(port int) *yaml.Node { return fill(`{protocol: TCP, port: $}`, port) }

// networkPolicy closes both directions. Every rule has ports, since none would mean all.
func (w Workload) networkPolicy(doorPort int) *yaml.Node {
	ingress := each(w.Callers, func(m Metadata) *yaml.Node {
		return fill(`{from: [{podSelector: {matchLabels: $}}], ports: [$]}`, m.Labels, tcp(doorPort))
	})
	toDoors := each(w.Callees, func(m Metadata) *yaml.Node {
		return fill(`{to: [{podSelector: {matchLabels: $}}], ports: [$]}`, m.Labels, tcp(doorPort))
	})
	outside := when(len(w.OutsidePorts) > 0, fill(`{ports: [{protocol: UDP, port: 53}, $]}`, each(w.OutsidePorts, tcp)))
	resolver := when(w.Server != nil && (outside != nil || toDoors != nil), fill(`
to:
  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}
    podSelector: {matchLabels: {k8s-app: kube-dns}}
ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]`))
	return fill(`
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: $
spec: {podSelector: {matchLabels: $}, policyTypes: [Ingress, Egress], ingress: [$], egress: [$, $, $]}`,
		w.metadata(), w.Labels, ingress, outside, toDoors, resolver)
}

func certificateRole(role Metadata, workloads []Workload) []*yaml.Node {
	accounts := each(workloads, func(w Workload) *yaml.Node {
		return fill(`{kind: ServiceAccount, name: $, namespace: $}`, w.Name, quoted(w.Namespace))
	})
	return []*yaml.Node{fill(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: $
rules: [{apiGroups: [cert-manager.io], resources: [certificaterequests], verbs: [create]}]`, role.metadata()), fill(`
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: $
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: $}
subjects: [$]`, role.metadata(), role.Name, accounts)}
}

// door returns a door's claim, Service and Deployment. With Recreate, two Pods never share a count or a volume.
func (w Workload) door(port int) (objects []*yaml.Node) {
	if claim := w.Server.Claim; claim != nil {
		objects = append(objects, fill(`
apiVersion: v1
kind: PersistentVolumeClaim
metadata: $
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, claim.metadata()))
	}
	container, volumes := w.server("door", "")
	service := fill(`{apiVersion: v1, kind: Service, metadata: $, spec: {selector: $, ports: [$]}}`, w.metadata(), w.Labels, tcp(port))
	return append(objects, service, fill(`
apiVersion: apps/v1
kind: Deployment
metadata: $
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector: {matchLabels: $}
  template:
    metadata: {labels: $, annotations: $}
    spec:
      restartPolicy: Always
      automountServiceAccountToken: false
      enableServiceLinks: false
      serviceAccountName: $
      securityContext: {fsGroup: 65532}
      containers: [$]
      volumes: [$]`, w.metadata(), w.Labels, w.Labels, w.Annotations, w.Name, container, volumes))
}
