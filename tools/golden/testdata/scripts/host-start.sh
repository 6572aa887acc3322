# The start lines of real launches. The app does nothing, so no door has anything to send.
for name in GITHUB_TOKEN TOKEN WILD CLEAR GROUP GATEWAY_KEY ANTHROPIC_API_KEY PGPASSWORD; do export $name=made-up-$name; done
for name in $policies; do (
	[ $name != net-proxy ] || export HTTPS_PROXY=http://me:made-up@proxy.example:3128
	show run --no-undo --policy $name.yaml -- true
); done
for layer in $layers; do show run --no-undo --policy all.yaml --layer $layer.yaml -- true; done
rm -f ~/new.jsonl
while read -r flags; do show contain --no-undo $flags -- true; done <~/flags.txt
fold run --no-undo --verbose --policy all.yaml -- true
unset GITHUB_TOKEN GATEWAY_KEY
show run --policy kms.yaml -- true
show run --policy llm.yaml -- true
