show profile
for profile in coding-agent hello-world newsroom-agent orchestrator tool-server vault-cli web-fetch; do
	show profile $profile
	# The order of an object's keys means nothing.
	{ echo '<<<'; sharness-ai profile $profile --format json | tr -d , | LC_ALL=C sort; echo '>>>'; }
done

# sentence NAME KEYS records a level-5 policy, alone and under a layer.
sentence() {
	echo "{pbp: 1, level: 5, contain: {workspace: ., $2}}" >"$1.yaml"
	chain "$1.yaml"
	chain "$1.yaml" --layer l-sites.yaml --layer l-model.yaml
}
for agent in aider claude codex gemini opencode other; do
	sentence $agent "agent: $agent"
	sentence $agent-doors "agent: $agent, sites: [github.com], secrets: [GITHUB_TOKEN], model: 'a,b', database: scratch, budget: {tokens: 5, seconds: 9}"
	sentence $agent-orchestrator "agent: $agent, profile: orchestrator, sites: [a.example], model: twin"
done
sentence no-model 'agent: claude, model: none'
sentence hello 'agent: a, profile: hello-world'
sentence tools 'agent: a, profile: tool-server, sites: [a.example], database: ./shop.sqlite'
sentence news 'agent: a, profile: newsroom-agent, sites: [a.example], output: ./out, model: a, reader: b'
sentence fetch 'agent: a, profile: web-fetch, sites: [a.example], output: ./out'
for verb in status commit push clone pull other; do
	sentence vault-$verb "agent: a, profile: vault-cli, sites: [a.example], secrets: [KEY@a.example], subcommand: $verb"
done
