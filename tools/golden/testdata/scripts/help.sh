# docs/reference.md has the words; this has their layout, and what an editor or a shell is told.
show --help
fold help --format json
verbs=$(sharness-ai help --format json | sed -n 's/^ *"usage": "sharness-ai \([a-z ]*\).*/\1/p')
[ -n "$verbs" ]
echo "$verbs" | while read -r verb; do fold help $verb; done
show help contain
fold policy schema
for level in 5 4 3 2 1; do fold policy new --level $level; done
for flag in --db --model --sites --secrets --profile --agent; do show __complete contain $flag ''; done
show __complete policy translate --to ''
