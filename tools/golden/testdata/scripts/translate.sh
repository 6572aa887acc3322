for name in $policies; do
	fold policy translate $name.yaml --to kubernetes --image app --door-image doors --format json
	fold policy translate $name.yaml --to claude-code --format json
done
for name in all net kms db s3 llm files; do
	fold policy translate $name.yaml --to kubernetes --image 'r.example/a:1' --door-image doors --identity secret --namespace agents --trust-domain example.org
done
show policy translate kms.yaml --to kubernetes --image app --door-image doors
for name in s3 s3-endpoint s3-twin db; do show policy translate $name.yaml --to s3 --principal arn:aws:iam::111122223333:role/books; done
for name in db-postgres db net; do fold policy translate $name.yaml --to postgres; done

# What a person wrote stays text.
cat >odd.yaml <<'END'
{pbp: 1, level: 3, id: "No: #1 {{.}}", workspace: "/srv/a: b", files: {read: [/usr], write: ["/srv/a: b", "/srv/#"], exec: [/usr]},
 network: {sites: [a.example]}, home: {files: [{path: ~/.rc, text: "a\n  b: \"c\"\n---\n"}]},
 env: ["A=no", "B=1e3", "C=$(D) $$", "D=a\nb: c", "E=", "F= é\t'\"", "G=null", "H=0o7", "I=~/x", "J=2026-01-01", "K=<a>&", PASSED]}
END
show policy translate odd.yaml --to kubernetes --image 'true' --door-image '1.0'
show policy translate net.yaml --to kubernetes
show policy translate net.yaml --to kubernetes --image app
show policy translate net.yaml --to kubernetes --image app --door-image doors --namespace A_B
show policy translate net.yaml --to kubernetes --image app --door-image doors --identity other
show policy translate net.yaml --to s3
show policy translate net.yaml --to nowhere
