package netdoor

import (
	"bytes"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door"
)

// streamHeader, among a fetch's headers, asks for the reply as it comes. It is not sent on.
const streamHeader = "Sharness-Stream"

// stream answers a fetch with a line of JSON that has the status and headers, and
// then the raw body. It lasts for as long as the caller stays.
func (g *gate) stream(c *call, request *http.Request) (_ door.Reply, siteStatus int, _ error) {
	request.Header.Del(streamHeader)
	response, err := g.streams.send(c, request)
	if err != nil {
		return door.Reply{}, 0, g.streams.refusalOf(err, c).verdict()
	}
	line, err := json.Marshal(fetchReply{Status: response.StatusCode, Headers: validUTF8(response.Header)})
	if err != nil {
		response.Body.Close()
		return door.Reply{}, response.StatusCode, err
	}
	return door.Reply{Status: http.StatusOK, ContentType: "application/octet-stream", Size: -1, Body: struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(append(line, '\n')), response.Body), response.Body}}, response.StatusCode, nil
}
