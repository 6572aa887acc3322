show log keep
show log verify
for log in $(ls ~/.local/state/sharness-ai/sessions); do show log show "$log"; done
fold log --format json

quiet() { verb=$1 && shift && show "$verb" --quiet --no-undo "$@"; }
quiet contain -- sh -c 'cat ~/note'
quiet contain --home shared -- sh -c 'cat ~/note'

sharness-ai kms public | cmp - ~/public
for envelope in used unused unused; do
	quiet contain --secrets TOKEN@a.example --secret-envelope ~/$envelope.sealed -- true
done
quiet contain --sites http://a.example:8080 --replay ~/tape.jsonl -- curl -s http://a.example:8080/page

for values in '1, "amount": 1' '2, "amount": 41' '2, "amount": 40'; do
	quiet run --policy ~/refunds.yaml -- sharness-ai db call POST /v0/insert "{\"table\": \"refunds\", \"values\": {\"order_id\": $values}}"
done

export TOKEN=made-up-value
quiet run --policy ~/doors.yaml --expect-hash "$(cat ~/doors.hash)" -- true
quiet run --policy ~/pinned.json --expect-hash "$(cat ~/pinned.hash)" -- true
quiet run --policy ~/chain.json -- true
chain ~/chain.json

# The state folder remembers what an app could write.
mkdir ~/other && cd ~/other
quiet contain --read ~/work/planted -- true
