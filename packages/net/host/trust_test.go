package nethost

import (
	"strings"
	"testing"
)

func TestTheAppsOwnJavaOptionsStay(t *testing.T) {
	if got := strings.Join(trustEnv("/a b", func(string) string { return "-Xmx1g" }), "\n"); !strings.HasSuffix(got, `JAVA_TOOL_OPTIONS=-Xmx1g -Djavax.net.ssl.trustStore="/a b/trust.jks"`) {
		t.Errorf("got %s", got)
	}
}
