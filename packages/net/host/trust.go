package nethost

import (
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/roots"
)

// The files in the app's session folder.
const (
	bundleFile   = "trust.pem"
	keystoreFile = "trust.jks"
	wgetFile     = "wgetrc"
)

// trustFiles returns a store in the forms that programs read, for a session folder.
func trustFiles(s *roots.Store, folder string) map[string][]byte {
	return map[string][]byte{
		bundleFile: s.PEM(), keystoreFile: keystore(s.DER()),
		wgetFile: []byte("ca_certificate = " + folder + "/" + bundleFile + "\n"), // with GnuTLS, wget reads no variable
	}
}

// npmCAFile returns the cafile of a project's .npmrc, which trustEnv overrides, or "".
func npmCAFile(project string) (file string) {
	for line := range strings.Lines(string(roots.ReadRegular(filepath.Join(project, ".npmrc")))) {
		if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "cafile" {
			file = strings.Trim(value, " \t\r\n\"'")
		}
	}
	if file == "" || filepath.IsAbs(file) || strings.HasPrefix(file, "~/") {
		return file
	}
	return filepath.Join(project, file)
}

// trustEnv returns the variables that lead programs to trustFiles in a folder. getenv
// gives what they would otherwise be.
func trustEnv(folder string, getenv func(string) string) (env []string) {
	for _, name := range roots.Variables {
		env = append(env, name+"="+folder+"/"+bundleFile)
	}
	if getenv("WGETRC") == "" {
		env = append(env, "WGETRC="+folder+"/"+wgetFile)
	}
	javaOptions := getenv("JAVA_TOOL_OPTIONS")
	if javaOptions != "" {
		javaOptions += " "
	}
	return append(env, "JAVA_TOOL_OPTIONS="+javaOptions+`-Djavax.net.ssl.trustStore="`+folder+"/"+keystoreFile+`"`)
}
