package rig

import (
	"fmt"
	"net"
	"net/http/cgi"
	"path/filepath"
)

// GitHTTPS serves the bare repositories in a folder, for fetch and push.
func (w *World) GitHTTPS(name, folder string) *Site {
	w.t.Helper()
	// The handler runs as the tests do, so the repositories are shared with the user.
	config := w.Write(filepath.Join(w.Root, "server.gitconfig"), "[safe]\ndirectory = *\n[http]\nreceivepack = true\n[core]\nsharedRepository = 0666\n")
	return w.HTTPS(name, &cgi.Handler{
		Path: Need(w.t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + w.Path(folder), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_GLOBAL=" + config},
	})
}

// SSH runs OpenSSH's server as the user, who can log in with the key
// ~/.ssh/id_ed25519, and has the server in ~/.ssh/known_hosts.
func (w *World) SSH(name string) *Site {
	w.t.Helper()
	sshd, dir := Need(w.t, "sshd"), w.Mkdir(filepath.Join(w.Root, "sshd"))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	w.t.Cleanup(func() { listener.Close() })
	site := &Site{Name: name}
	site.locate("ssh", listener)
	site.URL = "ssh://ada@" + site.Address() // the host may know the user by another name

	server := w.WithAccount().In(dir)
	server.Sh(`mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f host; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519`).OK()
	w.Write("~/.ssh/known_hosts", fmt.Sprintf("[%s]:%d,[localhost]:%[2]d %s", name, site.Port, server.Read("host.pub")))
	config := server.Write("config", fmt.Sprintf("HostKey %s/host\nAuthorizedKeysFile %s/.ssh/id_ed25519.pub\nStrictModes no\nUsePAM no\n", dir, w.Home))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			cmd := server.Command(sshd, "-i", "-e", "-f", config)
			socket, _ := conn.(*net.TCPConn).File() // without it, the client sees the failure
			cmd.Stdin, cmd.Stdout = socket, socket
			conn.Close()
			go func() {
				defer socket.Close()
				_ = cmd.Run() // the client sees the failure
			}()
		}
	}()
	return site
}

// WithAccount returns the same world on a host whose /etc/passwd has the user, as "ada".
func (w *World) WithAccount() *World {
	w.t.Helper()
	passwd := w.Write(filepath.Join(w.Root, "passwd"), fmt.Sprintf("ada:*:%d:%d:Ada:%s:/bin/sh\n", w.UID, w.GID, w.Home))
	if w.Host == NoUserNamespaces {
		return w.On(bareWithAccount).With("PASSWD=" + passwd)
	}
	return w.On(withAccount).With("PASSWD=" + passwd)
}
