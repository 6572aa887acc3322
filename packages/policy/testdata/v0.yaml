# The same document as v0.json.
pbp: 1
id: hello
layer: 'app'
notes: "<a> & b"
files:
  read: [/usr, /etc]
  write:
    - /tmp/out
    - /var/log
  exec: [/usr/bin]
network:
  connect_tcp_ports: [443]
process:
  no_new_privs: true
  max_memory_mb: 64
  max_pids: 8
