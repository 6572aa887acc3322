# These come before any launch, which would remove what is 30 days old.
show changes --list
show changes
fold changes --format json
show accept --yes .envrc
show accept --yes --discard
cat .envrc
show undo --yes
find . -name .git -prune -o -printf '%p %y %m %l\n' | sort
cat edited gone folder/file
git status --short
git fsck

cd ~/other
show run --policy ~/policies/own.yaml -- true
key=$(cksum ~/.local/state/sharness-ai/v1/llm/key)
show contain --quiet --model twin -- true
[ "$key" = "$(cksum ~/.local/state/sharness-ai/v1/llm/key)" ]
