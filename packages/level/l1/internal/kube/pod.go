package kube

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

const restricted = `
runAsNonRoot: true
runAsUser: 65532
runAsGroup: 65532
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}`

// literal is an argument or a variable's value, in which the kubelet would expand "$(NAME)".
func literal(text string) *yaml.Node { return quoted(strings.ReplaceAll(text, "$", "$$")) }

func mount(name, at string, readOnly bool) *yaml.Node {
	return fill(`{name: $, mountPath: $, readOnly: $}`, name, quoted(at), readOnly)
}

// secretVolume has files that only the Pod's group can read.
func secretVolume(name, secret string) *yaml.Node {
	return fill(`{name: $, secret: {secretName: $, defaultMode: $}}`, name, secret, 0o440)
}

// server returns the container of a workload's [Server]. It has five minutes to become ready for the first time.
func (w Workload) server(name, restartPolicy string) (container *yaml.Node, volumes []*yaml.Node) {
	s := w.Server
	identity := secretVolume("identity", w.Name)
	if !s.IdentityFromSecret {
		identity = fill(`
name: identity
csi: {driver: spiffe.csi.cert-manager.io, readOnly: true, volumeAttributes: {spiffe.csi.cert-manager.io/fs-group: "65532"}}`)
	}
	volumes = []*yaml.Node{fill(`{name: config, configMap: {name: $}}`, w.Name), identity, fill(`{name: session, emptyDir: {medium: Memory, sizeLimit: 16Mi}}`)}
	mounts := []*yaml.Node{mount("config", ConfigFolder, true), mount("identity", IdentityFolder, true), mount("session", SessionFolder, false)}
	if s.Claim != nil {
		volumes = append(volumes, fill(`{name: data, persistentVolumeClaim: {claimName: $}}`, s.Claim.Name))
		mounts = append(mounts, mount("data", DataFolder, false))
	}
	if s.Secret != "" {
		volumes = append(volumes, secretVolume("secrets", s.Secret))
		mounts = append(mounts, mount("secrets", s.SecretFolder, true))
	}
	return fill(`
name: $
image: $
restartPolicy: $
command: [$]
args: [$]
resources: {requests: {cpu: 50m, memory: 64Mi}, limits: {cpu: 1000m, memory: 512Mi}}
startupProbe: {httpGet: {path: /readyz, port: $}, periodSeconds: 2, timeoutSeconds: 3, failureThreshold: 150}
readinessProbe: {httpGet: {path: /readyz, port: $}, periodSeconds: 5, timeoutSeconds: 3, failureThreshold: 1}
livenessProbe: {httpGet: {path: /livez, port: $}, periodSeconds: 10, timeoutSeconds: 3, failureThreshold: 3}
securityContext: $
volumeMounts: [$]`, name, s.Image, restartPolicy, quoted(s.Command), each(s.Args, literal), s.ProbePort, s.ProbePort, s.ProbePort, fill(restricted), mounts), volumes
}

// pod has the relay as a sidecar, which starts before the app and ends after it.
func (a App) pod() *yaml.Node {
	var account string
	var security, relay *yaml.Node
	var mounts, volumes, relayVolumes []*yaml.Node
	for i, folder := range a.Folders {
		name := fmt.Sprint("folder-", i)
		mounts = append(mounts, mount(name, folder, false))
		volumes = append(volumes, fill(`{name: $, emptyDir: {}}`, name))
	}
	if a.Server != nil {
		account = a.Name
		security = fill(`{fsGroup: 65532, sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: $}]}`, quoted(fmt.Sprint(a.LowestPort)))
		relay, relayVolumes = a.server("relay", "Always")
		mounts = append(mounts, mount("session", SessionFolder, true))
	}
	env := each(a.Env, func(v Variable) *yaml.Node { return fill(`{name: $, value: $}`, quoted(v.Name), literal(v.Value)) })
	resources := when(a.MemoryMB > 0, fill(`{limits: {memory: $}}`, fmt.Sprint(a.MemoryMB, "Mi")))
	app := fill(`{name: app, image: $, workingDir: $, env: [$], resources: $, securityContext: $, volumeMounts: [$]}`,
		a.Image, a.WorkingDir, env, resources, fill(restricted), mounts)
	return fill(`
apiVersion: v1
kind: Pod
metadata: $
spec:
  restartPolicy: Never
  hostname: $
  activeDeadlineSeconds: $
  automountServiceAccountToken: false
  enableServiceLinks: false
  serviceAccountName: $
  securityContext: $
  initContainers: [$]
  containers: [$]
  volumes: [$, $]`, a.metadata(), a.Hostname, a.Seconds, account, security, relay, app, volumes, relayVolumes)
}
