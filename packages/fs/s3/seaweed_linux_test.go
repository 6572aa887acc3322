//go:build slow

package s3

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/fs/s3/s3test"
)

func TestOnSeaweedFS(t *testing.T) {
	server := s3test.Start(t)
	server.MakeBucket(t, "books")
	b := fsrules.Bucket{Name: "books", Endpoint: server.URL}
	onServer(t, b)

	wrong := keys()
	wrong["AWS_SECRET_ACCESS_KEY"] = "another"
	start(t, b, doortest.Options{Secrets: wrong}).expect(502, "GET", "/f", "", "403 SignatureDoesNotMatch")
	start(t, b, doortest.Options{}).expect(404, "GET", "/f", "")
	b.Name = "missing"
	start(t, b, doortest.Options{}).expect(502, "PUT", "/f", "x", "404 NoSuchBucket")
}
