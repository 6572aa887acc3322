#!/bin/sh -e
# Makes the samples, each a home at /tmp/sample: sh -e make.sh PROGRAM NAME >NAME.tar.gz, as root.
# The files that exist never change. Pending reviews are in tools/e2e/testdata/reviews.
exec unshare --mount --net sh -es "$(realpath "$1")" "$2" <<'OUTER'
exec 3<"$1"
mount -t tmpfs tmpfs /tmp
ip link set lo up
mkdir -p /tmp/bin /tmp/sample/work && cat <&3 >/tmp/bin/sharness-ai && chmod 755 /tmp/bin/sharness-ai && chown -R 4321:4321 /tmp/sample
setpriv --reuid 4321 --regid 4321 --clear-groups env -i HOME=/tmp/sample PATH=/tmp/bin:/usr/bin:/bin sh -es "$2" >&2 <<'END'
cd ~/work
s() { sharness-ai "$@" </dev/null; }
system='files: {read: [/usr, /etc], exec: [/usr]}'

first_release() {
	s log keep 36500
	s contain -- sh -c 'echo of the workspace >~/note'
	s contain --home shared -- sh -c 'echo shared >~/note'

	s kms init >~/public
	TOKEN=made-up-value s kms seal --to "$(cat ~/public)" --valid 500000h TOKEN >~/unused.sealed
	TOKEN=made-up-value s kms seal --to "$(cat ~/public)" --valid 500000h TOKEN >~/used.sealed
	s contain --secrets TOKEN@a.example --secret-envelope ~/used.sealed -- true

	mkdir ~/site && echo recorded >~/site/page
	python3 -m http.server -b 127.0.0.1 -d ~/site 8080 </dev/null &
	sleep 2
	s contain --sites http://a.example:8080 --resolve a.example=127.0.0.1 --record ~/tape.jsonl -- \
		curl -s http://a.example:8080/page http://other.example/ || true
	kill $!

	sqlite3 ~/shop.sqlite 'create table refunds (order_id integer, amount integer)'
	echo "{pbp: 1, level: 3, id: refunds, $system, database: {sqlite: ~/shop.sqlite, tables: [
		{name: refunds, allow: [insert], once_per: [order_id], at_most: {total: 100, of: amount}}]}}" >~/refunds.yaml
	s run --policy ~/refunds.yaml -- sharness-ai db call POST /v0/insert '{"table": "refunds", "values": {"order_id": 1, "amount": 60}}'
	sqlite3 ~/shop.sqlite 'delete from refunds' # now only the ledger knows

	mkdir ~/books
	echo "{pbp: 1, level: 3, id: doors, workspace: ., files: {read: [/usr, /etc, .], exec: [/usr], guard: [{path: ~/books, append_only: true}]},
		network: {sites: [a.example]}, secrets: [TOKEN@a.example], model: {twin: true}, commands: {profiles: [analyse]},
		database: {twin: true, tables: [{name: '*'}]}}" >~/doors.yaml
	echo '{pbp: 1, level: 3, id: org, network: {sites: [a.example]}, model: {tokens: {max: 9}}, commands: {never: [rm]}}' >~/org.yaml
	s policy hash ~/doors.yaml >~/doors.hash
	s manifest show --format json ~/doors.yaml >~/pinned.json
	s policy hash ~/pinned.json >~/pinned.hash
	s explain --format json --layer ~/org.yaml ~/doors.yaml >~/chain.json
	TOKEN=made-up-value s run --policy ~/doors.yaml -- true

	s contain -- ln -s /etc planted
}

checkpoints() {
	git init -q -b main --template=
	mkdir folder && for file in edited gone folder/file; do echo $file >$file; done
	chmod 700 gone && ln -s edited link
	git add -A && git -c user.name=Ada -c user.email=ada@example.com commit -qm first
	s contain -- sh -ec 'echo new >>edited; rm -r gone folder link; echo new >new; echo held >.envrc; git config core.pager less'
	mkdir ~/other
	s contain --workspace ~/other --model twin -- sh -c 'curl -s "$ANTHROPIC_BASE_URL/v1/messages" --json "$0"' \
		'{"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "postgres://me:madeup123@db.example"}]}'

	mkdir ~/policies
	echo '{pbp: 1, level: 3, id: own, files: {read: [/usr, /etc], write: [~/policies], exec: [/usr]}}' >~/policies/own.yaml
	cd ~/other && s run --policy ~/policies/own.yaml -- sh -c 'echo "# from the app" >>/tmp/sample/policies/own.yaml'
}

"$(echo "$1" | tr - _)"
END
tar -C /tmp/sample -cz --numeric-owner .
OUTER
