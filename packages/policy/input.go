package policy

// MaxInputBytes bounds the largest kind of input, a saved chain. It leaves room
// for five documents, their report and indentation.
const MaxInputBytes = 32 * MaxBytes

// InputKind is what a message calls an [Input].
type InputKind string

// The kinds of file that a policy is made from.
const (
	InputPolicy  InputKind = "policy" // or saved chain
	InputLayer   InputKind = "layer"
	InputProfile InputKind = "profile"
	InputGrants  InputKind = "file of grants"
)

// Input is a file that a policy is made from. It is read once, so that the bytes
// which are parsed are those whose digest the launcher checks.
type Input struct {
	Kind InputKind
	Path string
	Data []byte
}

// ReadInput reads a file. The method that parses it refuses one that is too large.
func ReadInput(kind InputKind, path string) (Input, error) {
	data, err := readLimited(path, MaxInputBytes)
	return Input{Kind: kind, Path: path, Data: data}, err
}

// Digest is the hash of the bytes as they are, unlike a document's own hash.
func (in Input) Digest() Hash { return sum(in.Data) }

// Text takes the bytes as JSON or YAML, unless there are more than limit.
func (in Input) Text(limit int) (Text, error) {
	if len(in.Data) > limit {
		return Text{}, Text{file: in.Path}.Locate(errTooLarge())
	}
	return newText(in.Path, in.Data)
}
