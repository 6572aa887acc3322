# printed ARG... records the document that a command writes, and the chain beneath it.
printed() {
	fold "$@"
	if sharness-ai "$@" >~/printed 2>/dev/null; then
		sed "s|$ROOT|/w|g" ~/printed >printed.json
		chain printed.json
	fi
}
mkdir ~/bin
for agent in app aider claude codex gemini opencode; do cp /usr/bin/true ~/bin/$agent; done
PATH=~/bin:$PATH

while read -r flags; do
	printed contain --print $flags -- app
done <~/flags.txt
printed profile coding-agent --id claude --sites @npm --db shop.sqlite --model a --tokens 5 --secrets NPM_TOKEN --ask
printed profile newsroom-agent --output out --sites a.example --model twin --reader twin --schema schema.json

for variable in NONE=1 ANTHROPIC_API_KEY=made-up CLAUDE_CODE_OAUTH_TOKEN=made-up OPENAI_API_KEY=made-up GEMINI_API_KEY=made-up \
	ANTHROPIC_BASE_URL=https://gateway.example OPENAI_BASE_URL=https://gateway.example/v1 HTTPS_PROXY=http://me:made-up@proxy.example:3128; do
	echo "# $variable"
	for agent in aider claude codex gemini opencode; do (export "${variable?}" && printed contain --print -- $agent); done
done
